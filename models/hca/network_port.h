#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "models/fabric/host_port.h"
#include "models/hca/qp_context.h"
#include "models/wire/mad.h"
#include "sim/fifo.h"

namespace rdmasim::hca {

class Resources;

// The half of a QP that has something to send.
enum class Half : std::uint8_t { kRequester, kResponder };

// One port of the device: it shares the wire among QPs, and hands each arriving packet to its QP.
// Lanes take turns. Within one, acknowledgements go first, then management datagrams, and then the QPs with
// data take turns packet by packet.
class NetworkPort final : public fabric::Endpoint, sim::Pinned {
 public:
  NetworkPort(std::uint8_t number, fabric::HostPort& link, const fabric::Config& network);

  // With null, the port is closed: it sends nothing and drops what comes.
  void open(Resources* resources);
  bool is_open() const { return resources_ != nullptr; }

  std::uint8_t number() const { return number_; }
  const fabric::HostPort& link() const { return link_; }

  // The headers of packets that leave this port along a path.
  wire::Route route_for(const Path& path, std::uint16_t entropy) const;

  void enqueue(std::uint32_t qpn, Half half, unsigned lane, bool urgent);
  void send_mad(const wire::Route& route, std::uint16_t pkey, const wire::Mad& mad);

 private:
  struct Turn {
    std::uint32_t qpn = 0;
    Half half = Half::kRequester;
  };

  struct Lane {
    sim::Fifo<Turn> acknowledgements;
    sim::Fifo<Turn> data;
    sim::Fifo<wire::Packet> mads;

    bool empty() const { return acknowledgements.empty() && data.empty() && mads.empty(); }
  };

  bool has_packet(fabric::LaneSet open) const override { return (waiting_ & open) != 0 && is_open(); }
  bool next_packet(fabric::LaneSet open, wire::Packet& packet) override;
  std::string_view receive(const wire::Packet& packet) override;
  void link_changed(bool up) override;

  Lane& busy_lane(unsigned lane);
  bool take_turn(unsigned lane, wire::Packet& packet);

  Resources* resources_ = nullptr;
  fabric::HostPort& link_;
  const fabric::Config& network_;
  std::uint8_t number_;
  fabric::LaneSet waiting_ = 0;
  std::uint8_t last_lane_ = 0;
  bool pulling_ = false;
  std::uint32_t mad_psn_ = 0;
  std::array<std::unique_ptr<Lane>, fabric::kLanes> lanes_;
};

}  // namespace rdmasim::hca
