#include "models/driver/cm_subnet.h"

#include "models/driver/cm_service.h"

namespace rdmasim::driver {

// Linux numbers its queries from a random start, under the number of its MAD agent.
CmSubnet::CmSubnet(CmService& service, const fabric::Config& network)
    : service_(service),
      administrators_host_(*network.subnet_administrator),
      client_(service.queue(), service.config(), std::uint64_t{3} << 32 | service.random().below(1U << 31),
              [this](std::uint8_t port, const wire::Mad& mad) { send(port, mad); }) {
  if (service.link(1).node() != administrators_host_) return;
  administrator_.emplace(service.adapter().platform().directory, network.topology);
}

// The administrator is at its host's first port. A port that is cabled straight to that host reaches only the
// port at the cable's other end.
void CmSubnet::send(std::uint8_t port, const wire::Mad& mad) {
  const fabric::Port* const neighbour = service_.link(port).peer();
  if (neighbour == nullptr) return;
  unsigned their_port = administrator_ ? port : 1;
  if (neighbour->node() == administrators_host_) their_port = neighbour->place().port;
  const fabric::PortAddress& target =
      service_.adapter().platform().directory.address(administrators_host_, their_port);
  const std::uint16_t pkey_index = service_.pkey_index_for(wire::kDefaultPkey).value_or(0);
  service_.send_mad(service_.peer_at(address_towards(target, {}), port, pkey_index), mad);
}

std::optional<std::string_view> CmSubnet::receive(const cm::Peer& sender, const wire::Mad& mad) {
  const auto header = wire::decode<wire::MadHeader>(mad);
  if (header.management_class != wire::kSaClass) return std::nullopt;
  if (header.method == wire::MadHeader::kGetResponse) return client_.receive(mad);
  const std::optional<wire::Mad> response = administrator_ ? administrator_->answer(mad) : std::nullopt;
  if (!response) return std::nullopt;
  service_.send_mad(sender, *response);
  return "";
}

void CmSubnet::port_changed(std::uint8_t port, bool is_up) {
  client_.forget_paths();
  if (is_up) client_.register_again(port);
}

void CmSubnet::administrator_restarted() {
  for (std::uint8_t port = 1; port <= fabric::kPortsPerHost; ++port) {
    if (service_.link(port).is_up()) port_changed(port, true);
  }
}

}  // namespace rdmasim::driver
