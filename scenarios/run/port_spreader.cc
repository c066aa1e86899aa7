#include "scenarios/run/port_spreader.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "scenarios/run/idle_path.h"

namespace rdmasim::scenarios {

std::vector<fabric::Hop> PortSpreader::hops_between(const QpEnd& from, const QpEnd& to) const {
  const FlowHeaders headers = headers_between(world_, from, to);
  return world_.backend.hops_for(*headers.from, headers.packet);
}

void PortSpreader::choose(const FlowShape& shape, QpEnd& requester, QpEnd& responder) {
  const fabric::Config& network = world_.scenario.network;
  const std::uint32_t own_ports = network.topology.port_count(requester.host);
  if (shape.settings.has(verbs::attr::kPort) || own_ports + network.topology.port_count(responder.host) <= 2)
    return;
  if (!network.spreads_flows && !hops_between(requester, responder).empty()) return;
  const bool is_read = shape.verb == PostStep::Verb::kRead;
  const auto bytes_at = [&](const QpEnd& end, bool sends_data) -> double& {
    return (sends_data ? bytes_out_ : bytes_in_)[fabric::endpoint_of(end.host, end.port)];
  };
  // Candidates are compared by hops, then by the lack of speed, then by bytes, and then by the port numbers.
  std::optional<std::tuple<std::size_t, std::uint64_t, double, std::uint8_t, std::uint8_t>> best;
  QpEnd from = requester;
  QpEnd to = responder;
  for (from.port = 1; from.port <= own_ports; ++from.port) {
    for (to.port = 1; to.port <= network.topology.port_count(to.host); ++to.port) {
      // TCP leaves by the port with the number of the peer's, where the host has one.
      if (network.iwarp && from.port != std::min<std::uint32_t>(to.port, own_ports)) continue;
      const std::vector<fabric::Hop> hops = hops_between(from, to);
      if (hops.empty()) continue;
      const std::uint64_t rate = world_.scenario.has_scale_up_links ? hops.front().cable.bits_per_second : 0;
      const std::tuple candidate(hops.size(), UINT64_MAX - rate,
                                 bytes_at(from, !is_read) + bytes_at(to, is_read), from.port, to.port);
      if (!best || candidate < *best) best = candidate;
    }
  }
  if (!best) return;
  std::tie(std::ignore, std::ignore, std::ignore, requester.port, responder.port) = *best;
  const double bytes = std::max(shape.bytes(), static_cast<double>(shape.count));
  bytes_at(requester, !is_read) += bytes;
  bytes_at(responder, is_read) += bytes;
}

}  // namespace rdmasim::scenarios
