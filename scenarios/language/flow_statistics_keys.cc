#include "scenarios/language/flow_statistics_keys.h"

#include <fmt/core.h>

#include "scenarios/language/scalars.h"
#include "scenarios/size_bins.h"

namespace rdmasim::scenarios {
namespace {

// Each bin may take a few hundred kilobytes.
constexpr std::size_t kMostBinEdges = 200;
// Sizes are compared as doubles, which are exact up to here.
constexpr std::uint64_t kLargestBinEdge = std::uint64_t{1} << 53;

std::vector<std::uint64_t> checked_edges(std::vector<std::uint64_t> edges, const Node& node) {
  if (edges.size() > kMostBinEdges)
    node.fail(fmt::format("{} sizes, but the limit is {}", edges.size(), kMostBinEdges));
  for (std::size_t i = 1; i < edges.size(); ++i) {
    if (edges[i] <= edges[i - 1]) node.items[i]->fail("each size must be above the one before it");
  }
  return edges;
}

}  // namespace

Type<FlowStatistics> flow_statistics_keys() {
  return Record<FlowStatistics>("statistics")
      .key("warm_up", &FlowStatistics::warm_up, duration(),
           "Flows that start earlier than this count in no statistic of flows")
      .by_default("0")
      .key("size_bins", &FlowStatistics::size_bins, one_or_more(size(1, kLargestBinEdge)).then(checked_edges),
           "Slowdown is given for the flows up to each of these sizes, and for those above the last; by "
           "default 1KB, 3KB, 10KB and so on to 1GB")
      .type();
}

Type<std::vector<Expectations::Slowdown>> expected_slowdowns() {
  using Slowdown = Expectations::Slowdown;
  Record<Slowdown> record("expected slowdown");
  record.key("size", &Slowdown::size, size(0, kLargestBinEdge), "Any size in the bin that is meant")
      .required();
  for (const BinFigure& figure : kBinFigures) {
    record.key(
        figure.name,
        [&figure](Slowdown& bin, Bounds<double> bounds) { bin.figures.emplace_back(&figure, bounds); },
        bounds_of(real()),
        figure.percentile == 0 ? "The mean slowdown of the bin's flows"
                               : fmt::format("Its {}th percentile", figure.percentile));
  }
  record.finally([](Slowdown& bin, const Node& node, const Scope& /*scope*/) {
    bin.where = node.where;
    if (bin.figures.empty()) node.fail("this bounds nothing; give 'mean', 'p50', 'p95' or 'p99'");
  });
  return list_of(record.type());
}

Type<std::vector<Expectations::JobBounds>> expected_jobs() {
  using JobBounds = Expectations::JobBounds;
  const Type<JobBounds> bounds =
      Record<JobBounds>("expected job")
          .key("time", &JobBounds::time, bounds_of(duration()), "From its start to its end")
          .key("bus_bandwidth_gbps", &JobBounds::bus_bandwidth, bounds_of(real()), "Of a collective")
          .type();
  return map_of(name(), bounds).then([](const auto& entries, const Node& /*node*/) {
    std::vector<JobBounds> all;
    for (const auto& entry : entries) all.emplace_back(entry.value).name = entry.key;
    return all;
  });
}

}  // namespace rdmasim::scenarios
