#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "models/fabric/ingress.h"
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
  // These may prefetch what the coming receive() or next_packet() will touch.
  virtual void anticipate_receiving(const wire::Packet& /*packet*/) const {}
  virtual void anticipate_sending() const {}
};

// Models the time that an adapter spends on each packet.
class Pace {
 public:
  virtual ~Pace() = default;

  // How long the wire stays idle after a packet that starts now and takes `wire_time`.
  virtual sim::Time idle_after(const wire::Packet& packet, sim::Time wire_time) = 0;
  // When the adapter is done with a packet that has arrived now. Packets keep their order.
  virtual sim::Time done_with(const wire::Packet& packet) = 0;
};

class HostPort final : public Port {
 public:
  HostPort(Medium& medium, LinkEnd place, Cable cable);

  void attach(Endpoint& adapter) {
    adapter_ = &adapter;
    start_anticipating();
  }
  // With a pace, arriving packets wait for the adapter in a buffer of that size, under flow control.
  void set_pace(Pace& pace, std::uint64_t buffer);
  void set_up(bool up) override;
  // Applies the forgery to the packet that the endpoint is handing over now.
  void forge(const wire::Forgery& forgery) { forgery_ = std::make_unique<wire::Forgery>(forgery); }

  const PortAddress& address() const { return medium().directory.address(place().node, place().port); }

  // The links that a packet with these headers would cross; none if it would not reach its destination.
  std::vector<Hop> hops_for(const wire::Packet& packet) const;
  // The largest path MTU that the port carries.
  std::uint32_t active_mtu() const;
  std::uint32_t link_mtu() const { return link_mtu_; }

 private:
  struct Intake {
    struct Waiting {
      Frame frame;
      sim::Time until = 0;
    };

    Intake(HostPort& port, Pace& adapter, std::uint64_t size);

    Pace& pace;
    SharedBuffer buffer;
    Ingress ingress;
    sim::Fifo<Waiting> waiting;
    sim::Timer timer;
  };

  void send_packet() override;
  void plan_next_packet() override;
  void take(const sim::Parcel& parcel) override;
  void anticipate(const sim::Parcel& parcel) const override;
  void anticipate_turn() const override { adapter_->anticipate_sending(); }

  Heading heading_for(EndpointId destination, const wire::Packet& packet) const;
  [[gnu::noinline]] void take_in(const Frame& frame);
  [[gnu::noinline]] void loop_back(const Frame& frame);
  void release_oldest();
  void deliver(const Frame& frame);
  bool exceeds_mtu(const wire::Packet& packet) const;
  [[gnu::noinline]] std::string_view read_forged(Cargo& cargo) const;

  Endpoint* adapter_ = nullptr;
  std::unique_ptr<Intake> intake_;
  std::unique_ptr<HostPort> loopback_;  // plugged into itself, once a packet needs it
  std::unique_ptr<wire::Forgery> forgery_;
  std::uint32_t link_mtu_;
  EndpointId endpoint_;
  std::uint16_t next_ip_id_ = 0;
};

}  // namespace rdmasim::fabric
