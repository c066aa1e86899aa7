#pragma once

#include <algorithm>
#include <iterator>
#include <string_view>

namespace rdmasim::base {

// A row of a table that gives a code its public name. Loader, output, `explain` and docs share the tables.
template <class Value>
struct Named {
  Value value;
  std::string_view name;
  std::string_view meaning = {};
};

// Null if the table has no such row.
template <class Table, class Value>
constexpr const auto* row_with(const Table& table, Value value) {
  const auto row = std::find_if(std::begin(table), std::end(table),
                                [value](const auto& each) { return each.value == value; });
  return row == std::end(table) ? nullptr : &*row;
}

template <class Table, class Value>
constexpr std::string_view name_of(const Table& table, Value value) {
  const auto* const row = row_with(table, value);
  return row != nullptr ? row->name : "UNKNOWN";
}

template <class Table, class Value>
constexpr bool has_name(const Table& table, Value value) {
  return row_with(table, value) != nullptr;
}

}  // namespace rdmasim::base
