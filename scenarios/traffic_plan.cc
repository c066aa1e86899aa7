#include "scenarios/traffic_plan.h"

#include <algorithm>

namespace rdmasim::scenarios {

double FlowSizes::mean() const {
  // The sum is kept in whole thousandths of a byte, so that no compiler turns it into a fused multiply-add.
  std::uint64_t sum = 0;
  Point before{points.front().size, 0};
  for (const Point& point : points) {
    sum += static_cast<std::uint64_t>(500 * (point.share - before.share) *
                                      static_cast<double>(std::uint64_t{before.size} + point.size));
    before = point;
  }
  return std::max(1.0, static_cast<double>(sum) / 1000);
}

std::uint32_t FlowSizes::at(double share) const {
  const auto above = std::ranges::upper_bound(points, share, {}, &Point::share);
  if (above == points.begin()) return std::max(above->size, 1U);
  const Point& below = *(above - 1);
  const double way = (share - below.share) / (above->share - below.share);
  return std::max(below.size + static_cast<std::uint32_t>(way * (above->size - below.size)), 1U);
}

double expected_count(const Arrivals& arrivals) {
  double count = 0;
  for (const Arrivals::Source& source : arrivals.sources)
    count += static_cast<double>(arrivals.duration) / source.mean_gap;
  return count;
}

double expected_bytes(const std::vector<Flow>& listed, const std::vector<Arrivals>& drawn) {
  double bytes = 0;
  for (const Flow& flow : listed) bytes += flow.shape->bytes();
  for (const Arrivals& arrivals : drawn)
    bytes += expected_count(arrivals) * arrivals.sizes.mean() * static_cast<double>(arrivals.shape.count);
  return bytes;
}

}  // namespace rdmasim::scenarios
