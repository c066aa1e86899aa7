#include "models/rnic/tcp_host.h"

#include "models/rnic/tcp_route.h"

namespace rdmasim::rnic {
namespace {

using wire::TcpHeader;

// Linux's figures.
constexpr sim::Time kTimeWait = 60 * sim::kSecond;

std::uint32_t mss_of(const fabric::HostPort& link, const wire::Route& route) {
  return link.link_mtu() - wire::Packet{.route = route}.ip_size();
}

bool is_opening(const TcpHeader& header) {
  return (header.flags & (TcpHeader::kSyn | TcpHeader::kAck | TcpHeader::kRst)) == TcpHeader::kSyn;
}

}  // namespace

TcpHost::Socket::Socket(TcpHost& host, Port& its_port, const Key& its_key, const wire::Route& its_route,
                        User its_user, const TcpHeader* peer_syn)
    : port(its_port),
      key(its_key),
      route(its_route),
      user(std::move(its_user)),
      tcp(host.settings_, *user, host.settings_.initial_sequence.value_or(host.random_.next()),
          mss_of(port.link, route), peer_syn),
      timer(host.queue_, [this, &host] {
        tcp.expire(host.queue_.now());
        host.attend_to(*this);
      }) {}

TcpHost::TcpHost(sim::EventQueue& queue, fabric::Fabric& fabric, const fabric::Config& network,
                 fabric::NodeId host, const iwarp::TcpSettings& settings, sim::Random random)
    : queue_(queue),
      network_(network),
      directory_(fabric.directory()),
      settings_(settings),
      random_(random),
      ports_tried_(random_.below(wire::kEphemeralPorts)) {
  for (unsigned port = 1; port <= fabric::kPortsPerHost; ++port)
    ports_.emplace_back(*this, fabric.port(host, port));
}

bool TcpHost::listen(std::uint16_t first_port, std::uint16_t last_port, Acceptor acceptor) {
  const auto above = listeners_.upper_bound(last_port);
  if (above != listeners_.begin() && std::prev(above)->second.last_port >= first_port) return false;
  listeners_[first_port] = {last_port, std::move(acceptor)};
  return true;
}

std::optional<std::uint16_t> TcpHost::connect(User user, const fabric::PortAddress& peer, std::uint16_t port,
                                              std::uint8_t priority, bool is_instant) {
  tidy_up();
  // Two hosts may be cabled port to port, so the local port gets the peer's port number if it is cabled.
  Port& exit = ports_[peer.port - 1U].link.peer() != nullptr ? ports_[peer.port - 1U] : ports_.front();
  for (unsigned tries = 0; tries < wire::kEphemeralPorts; ++tries) {
    const auto own_port =
        static_cast<std::uint16_t>(wire::kFirstEphemeralPort + ports_tried_++ % wire::kEphemeralPorts);
    const Key key = key_for(peer, port, own_port);
    if (const auto used = sockets_.find(key); used != sockets_.end()) {
      if (!used->second->tcp.is_in_time_wait()) continue;
      retire(*used->second);
    }
    add_socket(exit, key, route_for(network_, exit.link.address(), peer, priority), std::move(user), nullptr,
               is_instant);
    return own_port;
  }
  return std::nullopt;
}

void TcpHost::add_socket(Port& port, const Key& key, const wire::Route& route, User user,
                         const TcpHeader* peer_syn, bool is_instant) {
  Socket& socket =
      *(sockets_[key] = std::make_unique<Socket>(*this, port, key, route, std::move(user), peer_syn));
  socket.user->on_wake([this, &socket] { attend_to(socket); });
  if (is_instant) make_instant(key);
  attend_to(socket);
}

bool TcpHost::is_idle(const Key& key) const {
  const auto socket = sockets_.find(key);
  return socket != sockets_.end() && !socket->second->tcp.has_segment() &&
         socket->second->tcp.deadline() == sim::kNever;
}

void TcpHost::make_instant(const Key& key) {
  const auto socket = sockets_.find(key);
  if (socket == sockets_.end()) return;
  socket->second->is_instant = true;
  // It may still have a turn on its port, though nothing to send there.
  socket->second->unlink();
  instant_keys_.push_back(key);
}

void TcpHost::end_instant() {
  for (const Key& key : instant_keys_) {
    const auto socket = sockets_.find(key);
    if (socket == sockets_.end()) continue;
    socket->second->is_instant = false;
    // None of its segments can still be in the network.
    if (socket->second->tcp.is_in_time_wait()) retire(*socket->second);
  }
  instant_keys_.clear();
  tidy_up();
}

void TcpHost::give_turn(Socket& socket) {
  if (!socket.is_instant) return socket.port.give_turn(socket);
  instant_turns_.push_back(socket);
  instant_sending_.set_after(0);
}

void TcpHost::send_instant_segments() {
  while (!instant_turns_.empty()) {
    Socket& socket = instant_turns_.front();
    socket.unlink();
    wire::Packet packet;
    if (take_turn(socket, packet)) instant_handler_(socket.port.link, std::move(packet));
  }
}

std::string_view TcpHost::receive_instantly(const wire::Packet& packet) {
  Port& port = ports_[directory_.find(packet.route.destination)->port - 1U];
  const std::string_view refusal = receive(port, packet, true);
  // Both ends of a connection are reset at once, so their RSTs may cross.
  return is_on_ && packet.tcp.has(TcpHeader::kRst) ? "" : refusal;
}

void TcpHost::set_power(bool on) {
  is_on_ = on;
  if (on) return;
  while (!sockets_.empty()) retire(*sockets_.begin()->second);
  listeners_.clear();
  for (Port& port : ports_) port.drop_resets();
}

// Retires the socket, or sets its timer and queues it on its port. Call it after anything that may change the
// connection.
void TcpHost::attend_to(Socket& socket) {
  if (socket.tcp.is_closed()) return retire(socket);
  socket.timer.set(socket.tcp.deadline());
  if (!socket.is_linked() && socket.tcp.has_segment()) give_turn(socket);
  if (!socket.tcp.is_in_time_wait() || socket.forgotten_at != sim::kNever) return;
  socket.forgotten_at = queue_.now() + kTimeWait;
  time_waits_.push({socket.forgotten_at, socket.key});
}

void TcpHost::retire(Socket& socket) {
  socket.unlink();
  socket.timer.stop();
  socket.user->on_wake(nullptr);
  retired_.push_back(std::move(sockets_.extract(socket.key).mapped()));
}

void TcpHost::tidy_up() {
  while (!time_waits_.empty() && time_waits_.front().first <= queue_.now()) {
    const auto socket = sockets_.find(time_waits_.pop().second);
    if (socket != sockets_.end() && socket->second->forgotten_at <= queue_.now()) retire(*socket->second);
  }
  retired_.clear();
}

std::string_view TcpHost::receive(Port& port, const wire::Packet& packet, bool is_instant) {
  if (!is_on_) return "the host is down";
  tidy_up();
  const Key key{base::from_little_endian(packet.route.source_mac), packet.tcp.source_port,
                packet.tcp.destination_port};
  const auto found = sockets_.find(key);
  if (found == sockets_.end()) return receive_stray(port, key, packet, is_instant);
  Socket& socket = *found->second;
  if (socket.tcp.is_in_time_wait() && is_opening(packet.tcp)) {
    retire(socket);
    return receive_stray(port, key, packet, is_instant);
  }
  const std::string_view refusal = socket.tcp.receive(queue_.now(), packet);
  attend_to(socket);
  return refusal;
}

std::string_view TcpHost::receive_stray(Port& port, const Key& key, const wire::Packet& packet,
                                        bool is_instant) {
  const TcpHeader& header = packet.tcp;
  if (header.has(TcpHeader::kRst)) return "no such connection";
  const fabric::PortAddress& peer = *directory_.find(packet.route.source);
  const wire::Route route = route_for(network_, port.link.address(), peer, packet.route.sl);
  const auto above = listeners_.upper_bound(header.destination_port);
  const bool listens =
      above != listeners_.begin() && std::prev(above)->second.last_port >= header.destination_port;
  if (!listens || !is_opening(header)) {
    wire::Packet reset{.route = route, .tcp = iwarp::reset_for(packet)};
    if (is_instant) {
      instant_handler_(port.link, std::move(reset));
    } else {
      port.send_reset(std::move(reset));
    }
    return is_opening(header) ? "" : "no such connection";
  }
  User user = std::prev(above)->second.acceptor({peer, header.source_port, header.destination_port});
  if (!user) return "the listener's backlog is full";
  add_socket(port, key, route, std::move(user), &header, is_instant);
  return {};
}

bool TcpHost::take_turn(Socket& socket, wire::Packet& packet) {
  const bool sends = socket.tcp.next_segment(queue_.now(), packet);
  packet.route = socket.route;
  packet.tcp.destination_port = std::get<1>(socket.key);
  packet.tcp.source_port = std::get<2>(socket.key);
  if (sends && packet.tag.is_resent) {
    ++retransmits_;
    socket.user->retransmitted();
  }
  attend_to(socket);
  return sends;
}

void TcpHost::Port::give_turn(Socket& socket) {
  turns_[socket.route.lane()].push_back(socket);
  // The link needs no wake while it is pulling a packet, because it asks again afterwards.
  if (!is_pulling_) link.wake();
}

void TcpHost::Port::send_reset(wire::Packet packet) {
  resets_.push(std::move(packet));
  link.wake();
}

fabric::LaneSet TcpHost::Port::waiting_lanes() const {
  fabric::LaneSet lanes = resets_.empty() ? 0 : fabric::lane_bit(resets_.front().route.lane());
  for (unsigned lane = 0; lane < fabric::kLanes; ++lane) {
    if (!turns_[lane].empty()) lanes |= fabric::lane_bit(lane);
  }
  return lanes;
}

bool TcpHost::Port::has_packet(fabric::LaneSet open) const {
  return (waiting_lanes() & open) != 0;
}

bool TcpHost::Port::next_packet(fabric::LaneSet open, wire::Packet& packet) {
  bool found = false;
  is_pulling_ = true;
  while (!found && has_packet(open)) {
    last_lane_ = fabric::next_lane(waiting_lanes() & open, last_lane_);
    if (!resets_.empty() && resets_.front().route.lane() == last_lane_) {
      packet = resets_.pop();
      found = true;
    } else {
      Socket& socket = turns_[last_lane_].front();
      socket.unlink();
      found = host_.take_turn(socket, packet);
    }
  }
  is_pulling_ = false;
  return found;
}

void TcpHost::Port::link_changed(bool up) {
  if (host_.is_on_ && host_.link_handler_) host_.link_handler_(link.address().port, up);
}

}  // namespace rdmasim::rnic
