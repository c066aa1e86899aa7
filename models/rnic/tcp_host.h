#pragma once

#include <array>
#include <boost/intrusive/list.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "models/fabric/fabric.h"
#include "models/iwarp/tcp_connection.h"
#include "sim/lookup.h"
#include "sim/random.h"
#include "sim/timer.h"

namespace rdmasim::rnic {

// A host's TCP on the simulated fabric: its ports, listeners and connections, which take turns on the wire.
class TcpHost : sim::Pinned {
 public:
  // A connection shares ownership of its user, which keeps the user alive for as long as it is needed.
  using User = std::shared_ptr<iwarp::StreamUser>;
  struct Caller {
    const fabric::PortAddress& address;
    std::uint16_t its_port = 0;
    std::uint16_t called_port = 0;
  };
  // An acceptor returns null to drop the SYN, as a full backlog does.
  using Acceptor = std::function<User(const Caller&)>;
  // The peer's MAC address and port, and the local port.
  using Key = std::tuple<std::uint64_t, std::uint16_t, std::uint16_t>;

  // `network` and `settings` must outlive the host.
  TcpHost(sim::EventQueue& queue, fabric::Fabric& fabric, const fabric::Config& network, fabric::NodeId host,
          const iwarp::TcpSettings& settings, sim::Random random);

  const fabric::HostPort& link(unsigned port) const { return ports_[port - 1].link; }
  const fabric::Directory& directory() const { return directory_; }
  void on_link_change(std::function<void(std::uint8_t port, bool up)> handler) {
    link_handler_ = std::move(handler);
  }

  // False if something listens on one of those ports.
  bool listen(std::uint16_t first_port, std::uint16_t last_port, Acceptor acceptor);
  void stop_listening(std::uint16_t first_port) { listeners_.erase(first_port); }
  // Returns the local port, or nothing if every local port already has a connection to that peer and port.
  std::optional<std::uint16_t> connect(User user, const fabric::PortAddress& peer, std::uint16_t port,
                                       std::uint8_t priority, bool is_instant = false);

  static Key key_for(const fabric::PortAddress& peer, std::uint16_t its_port, std::uint16_t own_port) {
    return {base::from_little_endian(peer.mac), its_port, own_port};
  }
  // Whether the connection has nothing left to send, to acknowledge or to wait for.
  bool is_idle(const Key& key) const;

  // An instant connection hands its segments to this handler and not to its link, until end_instant().
  void on_instant_segment(std::function<void(const fabric::HostPort&, wire::Packet)> handler) {
    instant_handler_ = std::move(handler);
  }
  void make_instant(const Key& key);
  // A connection that this opens is instant too. Returns why the segment was discarded, or nothing.
  std::string_view receive_instantly(const wire::Packet& packet);
  void end_instant();

  // A host that is switched off forgets every connection without telling anyone, and answers nothing.
  void set_power(bool on);
  std::uint64_t retransmits() const { return retransmits_; }

 private:
  using AutoUnlink = boost::intrusive::link_mode<boost::intrusive::auto_unlink>;
  class Port;

  struct Socket : boost::intrusive::list_base_hook<AutoUnlink> {
    Socket(TcpHost& host, Port& its_port, const Key& its_key, const wire::Route& its_route, User its_user,
           const wire::TcpHeader* peer_syn);

    Port& port;
    Key key;
    wire::Route route;
    User user;
    iwarp::TcpConnection tcp;
    sim::Timer timer;
    sim::Time forgotten_at = sim::kNever;  // set in TIME-WAIT
    bool is_instant = false;
  };
  using Turns = boost::intrusive::list<Socket, boost::intrusive::constant_time_size<false>>;

  class Port final : public fabric::Endpoint {
   public:
    Port(TcpHost& host, fabric::HostPort& its_link) : link(its_link), host_(host) { link.attach(*this); }

    void give_turn(Socket& socket);
    void send_reset(wire::Packet packet);
    void drop_resets() { resets_.clear(); }

    fabric::HostPort& link;

   private:
    bool has_packet(fabric::LaneSet open) const override;
    bool next_packet(fabric::LaneSet open, wire::Packet& packet) override;
    std::string_view receive(const wire::Packet& packet) override {
      return host_.receive(*this, packet, false);
    }
    void link_changed(bool up) override;
    fabric::LaneSet waiting_lanes() const;

    TcpHost& host_;
    std::array<Turns, fabric::kLanes> turns_;
    sim::Fifo<wire::Packet> resets_;
    std::uint8_t last_lane_ = 0;
    bool is_pulling_ = false;
  };

  struct Listener {
    std::uint16_t last_port = 0;
    Acceptor acceptor;
  };

  void add_socket(Port& port, const Key& key, const wire::Route& route, User user,
                  const wire::TcpHeader* peer_syn, bool is_instant);
  std::string_view receive(Port& port, const wire::Packet& packet, bool is_instant);
  std::string_view receive_stray(Port& port, const Key& key, const wire::Packet& packet, bool is_instant);
  void give_turn(Socket& socket);
  void send_instant_segments();
  bool take_turn(Socket& socket, wire::Packet& packet);
  void attend_to(Socket& socket);
  void retire(Socket& socket);
  void tidy_up();

  sim::EventQueue& queue_;
  const fabric::Config& network_;
  const fabric::Directory& directory_;
  const iwarp::TcpSettings& settings_;
  sim::Random random_;
  std::function<void(std::uint8_t, bool)> link_handler_;
  std::deque<Port> ports_;
  std::map<std::uint16_t, Listener> listeners_;  // by first port
  sim::Lookup<Key, std::unique_ptr<Socket>> sockets_;
  // TIME-WAIT has no timer, so that it does not prolong a run.
  sim::Fifo<std::pair<sim::Time, Key>> time_waits_;
  // A socket may be retired from within its own timer, so it is freed later.
  std::vector<std::unique_ptr<Socket>> retired_;
  std::function<void(const fabric::HostPort&, wire::Packet)> instant_handler_;
  std::vector<Key> instant_keys_;
  Turns instant_turns_;
  sim::Timer instant_sending_{queue_, [this] { send_instant_segments(); }};
  std::uint64_t ports_tried_;
  std::uint64_t retransmits_ = 0;
  bool is_on_ = true;
};

}  // namespace rdmasim::rnic
