#pragma once

#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

#include "models/base/nth.h"
#include "models/base/payload.h"
#include "scenarios/language/record.h"
#include "scenarios/language/shape.h"
#include "scenarios/scenario.h"

// The types of the language's plain values.
namespace rdmasim::scenarios {

// Sums of a few times must fit the clock.
inline constexpr sim::Time kLongestTime = sim::kMinute * 60 * 24 * 20;
inline constexpr std::uint64_t kLargestMessage = std::uint64_t{1} << 31;
inline constexpr std::uint64_t kMostRepeats = 1'000'000'000'000;

Type<NodePtr> anything();
Type<std::string> text();
Type<Name> name();
Type<bool> boolean();
Type<std::uint64_t> integer(std::uint64_t min, std::uint64_t max);
Type<std::uint64_t> bits(unsigned width);
Type<std::int64_t> signed_integer();
Type<double> real();
Type<double> probability();
Type<sim::Time> duration(sim::Time max = kLongestTime);
Type<std::uint64_t> size(std::uint64_t min, std::uint64_t max);
// If `least` is 0, the key that uses the type says what a rate of 0 means.
Type<std::uint64_t> rate(std::uint64_t least = 1'000'000);
Type<std::uint64_t> port_number();
Type<base::Nth> nth();
Type<std::uint64_t> link_mtu();

// With `any_size`, a size that is not a valid MTU is accepted, so that a driver can refuse it.
Type<std::uint64_t> path_mtu(bool any_size = false);

// Text, or {hex: ...}.
Type<base::Bytes> data(std::size_t most);

Type<fabric::NodeId> host();
Type<fabric::NodeId> host_or_switch();
Type<RegionName> region();

// The index of one of some names, in any letter case, with or without a C prefix.
Type<std::size_t> name_among(std::string what, std::vector<std::string> names,
                             std::vector<std::string> prefixes = {});

// A row of a table whose rows have a `name`. The table must outlive the type.
template <class Table>
auto row_of(std::string what, const Table& table, std::vector<std::string> prefixes = {}) {
  std::vector<std::string> names;
  names.reserve(std::size(table));
  for (const auto& row : table) names.emplace_back(row.name);
  return name_among(std::move(what), std::move(names), std::move(prefixes))
      .then([rows = std::data(table)](std::size_t index, const Node& /*node*/) { return rows + index; });
}

template <class Table>
auto value_of(std::string what, const Table& table, std::vector<std::string> prefixes = {}) {
  return row_of(std::move(what), table, std::move(prefixes)).then([](auto* row, const Node& /*node*/) {
    return row->value;
  });
}

template <class T>
Type<std::uint64_t> as_number(const Type<T>& type) {
  return type.then([](T value, const Node& /*node*/) { return static_cast<std::uint64_t>(value); });
}

// A name, or else a number for the codes that have none.
template <class Code>
Type<Code> named_or_number(Type<Code> named, unsigned width) {
  const Type<std::uint64_t> number = bits(width);
  return {choice_of({named.shape, number.shape}), [named, number](const Node& node, const Scope& scope) {
            const bool numeric = !node.text.empty() && node.text[0] >= '0' && node.text[0] <= '9';
            return numeric ? static_cast<Code>(number.read(node, scope)) : named.read(node, scope);
          }};
}

// The name of an outcome, from any of the tables, or `any`.
class Outcomes {
 public:
  template <class Table>
  Outcomes& add(const Table& table) {
    for (const auto& row : table) names_.push_back(row.name);
    return *this;
  }

  Type<std::string_view> type(std::string what, std::vector<std::string> prefixes = {}) const;
  Type<Expected> expected(std::string what, std::vector<std::string> prefixes = {}) const;

 private:
  std::vector<std::string_view> names_;
};

// One value, or {min, max}.
template <class T>
Type<Bounds<T>> bounds_of(const Type<T>& value) {
  const auto exactly = [](T only, const Node& /*node*/) { return Bounds<T>{only, only}; };
  return scalar_or(value.then(exactly),
                   Record<Bounds<T>>("range")
                       .key("min", &Bounds<T>::min, value, "")
                       .key("max", &Bounds<T>::max, value, "")
                       .finally([](const Bounds<T>& bounds, const Node& node, const Scope& /*scope*/) {
                         if (!bounds.min && !bounds.max) node.fail("a range needs 'min' or 'max'");
                         if (bounds.min && bounds.max && *bounds.min > *bounds.max)
                           node.fail("'min' is above 'max'");
                       })
                       .type());
}

}  // namespace rdmasim::scenarios
