#include "scenarios/run/port_spreader.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "scenarios/run/idle_path.h"

namespace rdmasim::scenarios {

void PortSpreader::choose(const FlowShape& shape, QpEnd& requester, QpEnd& responder) {
  const fabric::Config& network = world_.scenario.network;
  const bool is_read = shape.verb == PostStep::Verb::kRead;
  const auto bytes_at = [&](const QpEnd& end, bool sends_data) -> double& {
    return (sends_data ? bytes_out_ : bytes_in_)[fabric::endpoint_of(end.host, end.port)];
  };
  const std::uint32_t own_ports = network.topology.port_count(requester.host);
  // Candidates are compared by hops, then by bytes, and then by the two port numbers.
  std::optional<std::tuple<std::size_t, double, std::uint8_t, std::uint8_t>> best;
  QpEnd from = requester;
  QpEnd to = responder;
  for (from.port = 1; from.port <= own_ports; ++from.port) {
    for (to.port = 1; to.port <= network.topology.port_count(to.host); ++to.port) {
      // TCP leaves by the port with the number of the peer's, where the host has one.
      if (network.iwarp && from.port != std::min<std::uint32_t>(to.port, own_ports)) continue;
      const FlowHeaders headers = headers_between(world_, from, to);
      const std::size_t hops = world_.backend.hops_for(*headers.from, headers.packet).size();
      const std::tuple candidate(hops, bytes_at(from, !is_read) + bytes_at(to, is_read), from.port, to.port);
      if (hops > 0 && (!best || candidate < *best)) best = candidate;
    }
  }
  if (!best) return;
  std::tie(std::ignore, std::ignore, requester.port, responder.port) = *best;
  const double bytes = static_cast<double>(shape.count) * std::max(shape.size, 1U);
  bytes_at(requester, !is_read) += bytes;
  bytes_at(responder, is_read) += bytes;
}

}  // namespace rdmasim::scenarios
