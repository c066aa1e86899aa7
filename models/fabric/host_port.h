#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "models/fabric/port.h"

namespace rdmasim::fabric {

// The adapter behind a host's port. The port pulls each packet when the wire is free, so nothing queues
// between the two.
class Endpoint {
 public:
  virtual ~Endpoint() = default;

  virtual bool has_packet(LaneSet open) const = 0;
  // False if there turns out to be nothing to send.
  virtual bool next_packet(LaneSet open, wire::Packet& packet) = 0;
  // Returns why the packet was discarded, or nothing.
  virtual std::string_view receive(const wire::Packet& packet) = 0;
  virtual void link_changed(bool up) = 0;
};

class HostPort final : public Port, private Inlet {
 public:
  HostPort(Medium& medium, LinkEnd place, Cable cable);

  void attach(Endpoint& adapter) { adapter_ = &adapter; }
  void set_up(bool up) override;
  // For the packet that the endpoint is handing over.
  void forge(const wire::Forgery& forgery) { forgery_ = std::make_unique<wire::Forgery>(forgery); }

  const PortAddress& address() const { return medium().directory.address(place().node, place().port); }

  // The largest path MTU that the port carries.
  std::uint32_t active_mtu() const;

 private:
  bool has_packet(LaneSet open) const override { return adapter_ != nullptr && adapter_->has_packet(open); }
  void send_packet(LaneSet open) override;
  Inlet& inlet() override { return *this; }
  void receive_packet(Frame frame) override;
  std::uint32_t path_of(EndpointId destination, std::uint32_t flow_hash);
  bool exceeds_mtu(const wire::Packet& packet) const;
  std::string_view read_forged(Cargo& cargo) const;

  Endpoint* adapter_ = nullptr;
  std::unique_ptr<wire::Forgery> forgery_;
  std::uint32_t link_mtu_;
  std::uint16_t next_ip_id_ = 0;
  using Flow = std::pair<EndpointId, std::uint32_t>;
  Flow last_flow_;
  std::optional<std::uint32_t> last_path_;
  std::map<Flow, std::uint32_t> paths_;  // where each starts in Medium::paths
};

}  // namespace rdmasim::fabric
