#include "scenarios/language/csv_flows.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "models/base/text.h"

namespace rdmasim::scenarios {
namespace {

using Cells = std::vector<std::string>;

struct Column {
  std::string_view name;
  std::string_view key;  // empty for the results that `run --flows` writes
  std::string_view unit = {};
};

constexpr Column kColumns[] = {{"from", "from"},
                               {"to", "to"},
                               {"size", "size"},
                               {"op", "op"},
                               {"count", "count"},
                               {"depth", "depth"},
                               {"priority", "priority"},
                               {"start", "start"},
                               {"start_ns", "start", "ns"},
                               {"start_us", "start", "us"},
                               {"start_ms", "start", "ms"},
                               {"start_s", "start", "s"},
                               {"outcome", ""},
                               {"fct_ns", ""},
                               {"slowdown", ""},
                               {"goodput_gbps", ""}};

std::string trimmed(std::string text) {
  boost::replace_all(text, "\u00a0", " ");
  boost::trim_if(text, [](char letter) { return letter == ' ' || letter == '\t'; });
  return text;
}

Cells split_cells(std::string_view line, char separator, const Location& where) {
  Cells cells;
  const auto take = [](void* text, std::size_t size, void* into) {
    static_cast<Cells*>(into)->push_back(trimmed(std::string(static_cast<const char*>(text), size)));
  };
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  const bool is_sound = csv_parse(&parser, line.data(), line.size(), take, nullptr, &cells) == line.size() &&
                        csv_fini(&parser, take, nullptr, &cells) == 0;
  csv_free(&parser);
  if (!is_sound) throw InputError(where, "a quotation mark in this line is out of place");
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

// Spreadsheets use a semicolon where the comma is the decimal mark.
char separator_of(std::string_view header) {
  const std::size_t first = header.find_first_of(",;\t");
  return first == std::string_view::npos ? ',' : header[first];
}

std::vector<const Column*> read_header(const Cells& cells, const Location& where) {
  std::vector<const Column*> columns;
  for (const std::string& cell : cells) {
    const Column* const column = std::ranges::find(kColumns, base::lower_case(cell), &Column::name);
    if (column == std::end(kColumns)) {
      std::vector<std::string> known;
      for (const Column& one : kColumns) {
        if (!one.key.empty()) known.emplace_back(one.name);
      }
      throw InputError(where, "the first line names the columns: " + unknown_name("column", cell, known));
    }
    if (!column->key.empty() && std::ranges::count(columns, column->key, &Column::key) > 0)
      throw InputError(where, fmt::format("two columns give '{}'", column->key));
    columns.push_back(column);
  }
  return columns;
}

// Where commas are decimal marks, 1.500 may well be 1500.
bool may_group_thousands(std::string_view cell) {
  const std::string_view number = cell.substr(0, cell.find_first_not_of("0123456789."));
  const std::size_t point = number.find('.');
  return point >= 1 && point <= 3 && number[0] != '0' && number.size() == point + 4;
}

NodePtr read_row(const Cells& cells, const std::vector<const Column*>& columns, char separator,
                 const Location& where) {
  if (cells.size() > columns.size())
    throw InputError(
        where, fmt::format("this row has {} cells, but the first has {}", cells.size(), columns.size()));
  Node row{.kind = Node::Kind::kMap, .where = where};
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Column& column = *columns[i];
    if (column.key.empty() || cells[i].empty()) continue;
    if (separator == ';' && may_group_thousands(cells[i]))
      throw InputError(where,
                       fmt::format("{}: the point in {} may group thousands; write it without grouping, "
                                   "or with a decimal comma",
                                   column.key, quoted(cells[i])));
    std::string value = cells[i] + std::string(column.unit);
    if (separator == ';' && (column.key == "start" || column.key == "size"))
      std::ranges::replace(value, ',', '.');
    row.entries.push_back(
        {make_scalar(std::string(column.key), where), make_scalar(std::move(value), where)});
  }
  return make_node(std::move(row));
}

}  // namespace

std::vector<NodePtr> csv_flows(const IncludedFile& file) {
  SourceText source = file.lines();
  std::vector<const Column*> columns;
  std::vector<NodePtr> rows;
  char separator = ',';
  for (int index = 0; index < source.line_count(); ++index) {
    const std::string_view line = source.line(index);
    if (line.starts_with('#') || (columns.empty() && line.starts_with("sep="))) continue;
    if (columns.empty()) separator = separator_of(line);
    const Location where = source.locate(index, 0);
    const Cells cells = split_cells(line, separator, where);
    if (cells.empty()) continue;
    if (columns.empty()) {
      columns = read_header(cells, where);
    } else {
      rows.push_back(read_row(cells, columns, separator, where));
    }
  }
  if (rows.empty()) throw InputError(Location::whole(file.name), "it has no flows");
  return rows;
}

}  // namespace rdmasim::scenarios
