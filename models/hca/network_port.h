#pragma once

#include <array>
#include <boost/intrusive/list.hpp>
#include <cstdint>

#include <string_view>

#include "models/fabric/host_port.h"
#include "models/hca/qp_context.h"
#include "models/wire/mad.h"
#include "sim/fifo.h"

namespace rdmasim::hca {

class QueuePair;
class Resources;

// The half of a QP that has something to send.
enum class Half : std::uint8_t { kRequester, kResponder };

// A half's place in a port's queue. It leaves the queue when it is destroyed.
struct Turn : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
  Turn(QueuePair& owner, Half its_half) : qp(owner), half(its_half) {}

  QueuePair& qp;
  Half half;
};

// One port of the device: it shares the wire among QPs, and hands each arriving packet to its QP.
// Lanes take turns. Within one, acknowledgements go first, then management datagrams and CNPs, and then the
// QPs with data take turns packet by packet.
class NetworkPort final : public fabric::Endpoint, sim::Pinned {
 public:
  NetworkPort(std::uint8_t number, fabric::HostPort& link, const fabric::Config& network);

  // With null, the port is closed: it sends nothing and drops what comes.
  void open(Resources* resources);
  bool is_open() const { return resources_ != nullptr; }

  std::uint8_t number() const { return number_; }
  const fabric::HostPort& link() const { return link_; }

  wire::Route route_for(const Path& path, std::uint16_t entropy) const;

  void enqueue(Turn& turn, unsigned lane, bool urgent);
  void send_mad(const wire::Route& route, std::uint16_t pkey, const wire::Mad& mad);
  void send(wire::Packet packet);

 private:
  using Turns = boost::intrusive::list<Turn, boost::intrusive::constant_time_size<false>>;

  struct Lane {
    Turns acknowledgements;
    Turns data;
    sim::Fifo<wire::Packet> ready;

    bool empty() const { return acknowledgements.empty() && data.empty() && ready.empty(); }
  };

  bool has_packet(fabric::LaneSet open) const override { return (waiting_ & open) != 0 && is_open(); }
  bool next_packet(fabric::LaneSet open, wire::Packet& packet) override;
  std::string_view receive(const wire::Packet& packet) override;
  void link_changed(bool up) override;
  void anticipate_receiving(const wire::Packet& packet) const override;
  void anticipate_sending() const override;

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
  std::array<Lane, fabric::kLanes> lanes_;
};

}  // namespace rdmasim::hca
