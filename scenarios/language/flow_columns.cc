#include "scenarios/language/flow_columns.h"

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "models/base/text.h"
#include "scenarios/language/csv_rows.h"

namespace rdmasim::scenarios {
namespace {

constexpr FlowColumn kColumns[] = {{"from", "from"},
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
                                   {"plus_ps", "plus_ps", "ps"},
                                   {"qp_attributes", "qp"},
                                   {"id", "id"},
                                   {"follows", "follows"},
                                   {"goes_first", "goes_first"},
                                   {"outcome", ""},
                                   {"fct_ns", ""},
                                   {"slowdown", ""},
                                   {"goodput_gbps", ""},
                                   {"ideal_ns", ""},
                                   {"path", ""},
                                   {"retransmits", ""},
                                   {"name", ""}};

// Other tools' names for our columns. Ignoring such a column as a remark would run the wrong traffic.
constexpr std::pair<std::string_view, std::string_view> kOtherColumnNames[] = {
    {"src", "from"},       {"source", "from"}, {"sender", "from"}, {"dst", "to"},       {"dest", "to"},
    {"destination", "to"}, {"receiver", "to"}, {"bytes", "size"},  {"length", "size"},  {"time", "start"},
    {"operation", "op"},   {"opcode", "op"},   {"verb", "op"},     {"prio", "priority"}};

bool is_slip_for(const std::string& word, std::string_view name) {
  // Names of two letters need a stricter test, because one edit turns them into common words such as "No".
  if (name.size() <= 2)
    return word.find_first_not_of(std::string(name) + "s") == std::string::npos &&
           edits_between(word, name) <= 1;
  return word.starts_with(name) || edits_between(word, name) <= (name.size() >= 7 ? 2U : 1U);
}

}  // namespace

const FlowColumn* column_named(const std::string& heading) {
  // People write `start_us` as "Start us" or "Start (us)".
  std::string name = base::lower_case(heading);
  std::erase_if(name, boost::is_any_of("()[]"));
  std::ranges::replace(name, ' ', '_');
  const FlowColumn* const column = std::ranges::find(kColumns, name, &FlowColumn::name);
  return column == std::end(kColumns) ? nullptr : column;
}

std::string_view name_meant_by(const std::string& heading) {
  std::vector<std::string> words;
  boost::split(words, base::lower_case(heading), boost::is_any_of(" _-./()[]:"), boost::token_compress_on);
  words.push_back(base::lower_case(heading));
  for (const std::string& word : words) {
    for (const FlowColumn& column : kColumns) {
      // A near miss of `id` is not reported. IDs are only labels, so ignoring that column changes no traffic.
      if (!column.key.empty() && column.key != "id" && is_slip_for(word, column.name)) return column.name;
    }
    for (const auto& [other, name] : kOtherColumnNames) {
      if (word == other) return name;
    }
  }
  return {};
}

HeaderLine find_header(SourceText& source) {
  std::optional<HeaderLine> with_one_name;
  for (int index = 0; index < source.line_count(); ++index) {
    if (source.line(index).starts_with('#')) continue;
    for (const char separator : {',', ';', '\t'}) {
      std::vector<std::string> cells;
      boost::split(cells, source.line(index), [separator](char letter) { return letter == separator; });
      const auto names = std::ranges::count_if(cells, [](const std::string& cell) {
        return column_named(trimmed_cell(boost::trim_copy_if(trimmed_cell(cell), boost::is_any_of("\"")))) !=
               nullptr;
      });
      if (names >= 2) return {index, separator};
      if (names == 1 && !with_one_name) with_one_name = {index, separator};
    }
  }
  if (with_one_name) return *with_one_name;
  throw InputError(source.locate(0, 0),
                   "no line names the columns; write one such as 'from,to,size' above the flows");
}

}  // namespace rdmasim::scenarios
