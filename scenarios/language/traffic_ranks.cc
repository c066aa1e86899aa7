#include "scenarios/language/traffic_ranks.h"

#include <fmt/core.h>

#include <optional>

#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

struct HostRange {
  fabric::NodeId first = 0;
  std::optional<fabric::NodeId> last;
  std::uint64_t step = 1;
  std::optional<std::uint64_t> count;
  Location where;
};

void complete_range(HostRange& range, const Node& node, const Scope& scope) {
  range.where = node.where;
  if (range.last && range.count) node.fail("a range has 'last' or 'count', but not both");
  const fabric::NodeId last = range.last.value_or(scope.network->topology.host_count() - 1);
  if (last < range.first) node.at_or_self("last").fail("'last' comes before 'first'");
  const std::uint64_t available = (last - range.first) / range.step + 1;
  if (range.count > available) {
    node.at_or_self("count").fail(
        fmt::format("{} hosts, but the network has only {} in this range", *range.count, available));
  }
  range.count = range.count.value_or(available);
}

Type<HostRange> host_range() {
  const auto single = [](fabric::NodeId only, const Node& node) {
    return HostRange{.first = only, .count = 1, .where = node.where};
  };
  return scalar_or(
      host().then(single),
      Record<HostRange>("range of hosts")
          .key("first", &HostRange::first, host(), "By default the network's first host")
          .key("last", &HostRange::last, host(), "The range goes no further; by default the network's last")
          .key("step", &HostRange::step, integer(1, UINT32_MAX), "With 8, it has every eighth host")
          .by_default("1")
          .key("count", &HostRange::count, integer(1, UINT32_MAX),
               "In place of `last`, how many hosts it has")
          .finally(complete_range)
          .type());
}

std::vector<fabric::NodeId> hosts_in(const std::vector<HostRange>& ranges, const Node& node,
                                     const Scope& scope) {
  const fabric::Topology& topology = scope.network->topology;
  std::vector<fabric::NodeId> ranks;
  std::vector<bool> is_taken(topology.host_count());
  for (const HostRange& range : ranges) {
    for (std::uint64_t i = 0; i < range.count; ++i) {
      const auto rank = static_cast<fabric::NodeId>(range.first + i * range.step);
      if (is_taken[rank]) throw InputError(range.where, quoted(topology.name(rank)) + " is given twice");
      is_taken[rank] = true;
      ranks.push_back(rank);
    }
  }
  if (ranks.size() < 2) node.fail("there must be at least two");
  return ranks;
}

}  // namespace

Type<std::vector<fabric::NodeId>> rank_list() {
  return one_or_more(host_range()).then(hosts_in);
}

}  // namespace rdmasim::scenarios
