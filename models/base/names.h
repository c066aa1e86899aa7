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

template <class Table, class Value>
constexpr std::string_view name_of(const Table& table, Value value) {
  for (const auto& row : table) {
    if (row.value == value) return row.name;
  }
  return "UNKNOWN";
}

template <class Table, class Value>
constexpr bool has_name(const Table& table, Value value) {
  return std::any_of(std::begin(table), std::end(table),
                     [value](const auto& row) { return row.value == value; });
}

}  // namespace rdmasim::base
