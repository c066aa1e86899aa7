#include "analysis/sweep/axis.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "scenarios/language/quantity.h"
#include "scenarios/language/scalars.h"
#include "scenarios/yaml/document.h"
#include "scenarios/yaml/writer.h"

namespace rdmasim::analysis {
namespace {

using scenarios::Dimension;
using scenarios::InputError;
using scenarios::Node;

// Quantities of one kind. Without a dimension they are fractions, which may be written as percentages.
struct Numbers {
  const Dimension* dimension = nullptr;
  std::vector<double> values;
};

double number_in(const std::string& text, const Dimension* dimension) {
  const Node node{.kind = Node::Kind::kScalar, .text = text};
  if (dimension != nullptr) return static_cast<double>(scenarios::read_quantity(node, *dimension));
  return (text.ends_with('%') ? scenarios::probability() : scenarios::real()).read(node, {});
}

std::optional<Numbers> numbers_in(const std::vector<std::string>& texts) {
  for (const Dimension* dimension :
       {&scenarios::kPlainNumber, &scenarios::kSizeInBytes, &scenarios::kTimeInPicoseconds,
        &scenarios::kRateInBitsPerSecond, static_cast<const Dimension*>(nullptr)}) {
    try {
      Numbers numbers{dimension};
      for (const std::string& text : texts) numbers.values.push_back(number_in(text, dimension));
      return numbers;
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

bool is_range(const Node& item) {
  return item.is_scalar() && item.text.find_first_of("0123456789") == 0 &&
         item.text.find("..") != std::string::npos;
}

std::vector<std::string> values_of_range(const Node& item) {
  const std::string& text = item.text;
  const std::size_t dots = text.find("..");
  const std::size_t sign = std::min(text.find_first_of("+*", dots), text.size());
  const bool multiplies = text[sign] == '*';
  std::vector<std::string> parts{text.substr(0, dots), text.substr(dots + 2, sign - dots - 2)};
  const std::string stride = sign == text.size() ? "1" : text.substr(sign + 1);
  if (!multiplies) parts.push_back(stride);
  const std::optional<Numbers> numbers = numbers_in(parts);
  const std::optional<Numbers> factor = numbers_in({stride, "1.5"});
  constexpr double kLargestExact = 0x1p53;
  if (!numbers || (multiplies && !factor) ||
      (sign == text.size() && numbers->dimension != &scenarios::kPlainNumber))
    item.fail(scenarios::quoted(text) + " is no range; write 1..8, 10us..50us+10us or 1KiB..1MiB*2");
  const double first = numbers->values[0];
  const double last = numbers->values[1];
  const double step = multiplies ? factor->values[0] : numbers->values[2];
  if (last < first || (multiplies ? first * step : first + step) <= first || last > kLargestExact)
    item.fail(fmt::format("the range {} does not rise from its start to its end", scenarios::quoted(text)));

  std::vector<std::string> values;
  // The margin lets a fraction that has been rounded reach the end.
  const double end = numbers->dimension == nullptr ? last * (1 + 1e-9) : last;
  for (double value = first; value <= end; value = multiplies ? value * step : value + step) {
    if (values.size() == kMostSweepRuns)
      item.fail(fmt::format("the range has more than {} values", kMostSweepRuns));
    if (numbers->dimension != nullptr) {
      values.push_back(scenarios::format_quantity(static_cast<std::uint64_t>(value), *numbers->dimension));
      std::erase(values.back(), ' ');
    } else {
      values.push_back(parts[1].ends_with('%') ? fmt::format("{:.10g}%", 100 * value)
                                               : fmt::format("{:.10g}", value));
    }
  }
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

Grid::Axis read_axis(const std::string& given) {
  const scenarios::Location where = scenarios::Location::whole("--vary " + given);
  const std::size_t equals = given.find('=');
  if (equals == std::string::npos || equals == 0) throw InputError(where, "expected KEY=A,B,C");
  Grid::Axis axis{given.substr(0, equals)};
  const scenarios::NodePtr list =
      scenarios::parse_yaml("[" + given.substr(equals + 1) + "]", where.file(), false);
  for (const scenarios::NodePtr& item : list->items) {
    if (item->is_null()) item->fail("one of the values is empty");
    if (is_range(*item)) {
      std::ranges::move(values_of_range(*item), std::back_inserter(axis.values));
    } else {
      axis.values.push_back(scenarios::write_value(*item));
    }
  }
  if (axis.values.empty()) throw InputError(where, "it needs at least one value");
  std::set<std::string> seen;
  for (const std::string& value : axis.values) {
    if (!seen.insert(value).second) throw InputError(where, scenarios::quoted(value) + " is given twice");
  }
  return axis;
}

}  // namespace

std::vector<Grid::Axis> read_axes(const std::vector<std::string>& given) {
  std::vector<Grid::Axis> axes;
  for (const std::string& one : given) {
    Grid::Axis axis = read_axis(one);
    if (std::ranges::count(axes, axis.key, &Grid::Axis::key) > 0)
      throw InputError(scenarios::Location::whole("--vary " + one),
                       scenarios::quoted(axis.key) + " is varied twice");
    axes.push_back(std::move(axis));
  }
  return axes;
}

std::uint64_t point_count(const Grid& grid) {
  std::uint64_t count = 1;
  for (const Grid::Axis& axis : grid.axes) count = std::min(count * axis.values.size(), kMostSweepRuns + 1);
  return count;
}

std::vector<std::size_t> coordinates_of(const Grid& grid, std::uint64_t point) {
  std::vector<std::size_t> coordinates(grid.axes.size());
  for (std::size_t i = grid.axes.size(); i-- > 0; point /= grid.axes[i].values.size())
    coordinates[i] = point % grid.axes[i].values.size();
  return coordinates;
}

std::string label_of(const std::string& value) {
  return value.starts_with('"') ? scenarios::parse_yaml(value, "--vary", false)->text : value;
}

std::optional<std::vector<double>> positions_of(const Grid::Axis& axis) {
  const std::optional<Numbers> numbers = numbers_in(axis.values);
  return numbers ? std::optional(numbers->values) : std::nullopt;
}

}  // namespace rdmasim::analysis
