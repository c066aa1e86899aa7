#include "scenarios/language/file_formats.h"
#include "scenarios/language/hpcc_files.h"
#include "scenarios/language/keys.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

using Point = FlowSizes::Point;

// The DCTCP paper's web search workload (Alizadeh and others, SIGCOMM 2010), at the points that HPCC uses.
constexpr Point kWebSearch[] = {{0, 0},           {10'000, 0.15},   {20'000, 0.2},      {30'000, 0.3},
                                {50'000, 0.4},    {80'000, 0.53},   {200'000, 0.6},     {1'000'000, 0.7},
                                {2'000'000, 0.8}, {5'000'000, 0.9}, {10'000'000, 0.97}, {30'000'000, 1}};

FlowSizes read_points(const Node& list) {
  FlowSizes sizes;
  if (!list.is_list()) list.fail("expected a list of [size, share] pairs, but this is " + list.described());
  for (const NodePtr& pair : list.items) {
    if (pair->items.size() != 2)
      pair->fail("expected a size and the share of flows up to it, as in [10KB, 0.15]");
    const Node& share = *pair->items[1];
    const Point point{static_cast<std::uint32_t>(size(0, kLargestMessage).read(*pair->items[0], {})),
                      (share.text.ends_with('%') ? probability() : real()).read(share, {})};
    const Point before = sizes.points.empty() ? Point() : sizes.points.back();
    if (point.size < before.size || point.share < before.share)
      pair->fail("sizes and shares are cumulative, so neither may fall or be negative");
    sizes.points.push_back(point);
  }
  const double whole = sizes.points.empty() ? 0 : sizes.points.back().share;
  if (whole != 1 && whole != 100) list.fail("the last share must be 1, or 100 if they are percentages");
  for (Point& point : sizes.points) point.share /= whole;
  return sizes;
}

FlowSizes read_file_of_points(const IncludedFile& file) {
  return read_as(FileFormat::kSizes, file, [&file] { return read_points(*hpcc_flow_sizes(file)); });
}

}  // namespace

Type<FlowSizes> flow_sizes() {
  const Type<std::size_t> named = name_among("distribution", {"web_search"});
  const Type<IncludedFile> file = included_file();
  const ShapePtr pairs = list_of(list_of(anything())).shape;
  return {choice_of({named.shape, pairs, file.shape}), [named, file](const Node& node, const Scope& scope) {
            if (node.is_map()) return read_file_of_points(file.read(node, scope));
            if (!node.is_scalar()) return read_points(node);
            named.read(node, scope);
            return FlowSizes{{std::begin(kWebSearch), std::end(kWebSearch)}};
          }};
}

}  // namespace rdmasim::scenarios
