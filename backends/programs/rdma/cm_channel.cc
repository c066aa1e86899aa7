#include "backends/programs/rdma/cm_channel.h"

#include <fmt/core.h>

#include "backends/programs/kernel/process.h"
#include "backends/programs/rdma/conversions.h"
#include "backends/programs/rdma/queues.h"

namespace rdmasim::programs {

CmId::CmId(RdmaStack& stack, CmChannel& its_channel, verbs::CmId its_number, verbs::QpType its_type)
    : channel(&its_channel), number(its_number), type(its_type), stack_(stack) {
  stack.ids[number] = this;
}

CmId::~CmId() {
  stack_.ids.erase(number);
  if (stack_.is_on()) stack_.cm.destroy(number);
}

void CmId::on_event(const verbs::CmEvent& event) {
  using enum verbs::CmEventType;
  const verbs::CmEventType kind = event.type;
  has_route = has_route || kind == kRouteResolved;
  is_over = is_over || kind == kAddrError || kind == kRouteError || kind == kConnectError ||
            kind == kUnreachable || kind == kRejected || kind == kDisconnected || kind == kDeviceRemoval;
  if (is_over && stack_.qps.contains(qpn)) stack_.qps.at(qpn)->note_disconnected();
  // As in Linux, a request that fails before it is accepted has no event, and the accept fails.
  if (user_handle != 0) channel->add_event(*this, event);
}

void CmChannel::add_event(CmId& counted_by, const verbs::CmEvent& event) {
  if (event.type == verbs::CmEventType::kConnectRequest) {
    auto request = std::make_unique<CmId>(stack_, *this, event.id, counted_by.type);
    request->own_name.family = request->peer_name.family = wire::is_ipv4(event.peer_ip) ? AF_INET : AF_INET6;
    request->has_route = true;
    ids_[event.id] = std::move(request);
  }
  waiting_.push_back({counted_by.number, event});
  changes.announce();
}

Awaited CmChannel::awaited() const {
  const auto any_id = [this](const auto& holds) {
    return std::ranges::any_of(ids_, [&holds](const auto& entry) { return holds(*entry.second); });
  };
  std::vector<Awaited> alternatives;
  if (any_id([](const CmId& one) { return one.is_listening && !one.is_over; }))
    alternatives.push_back({Prospect::kNewClient, "a connection request"});
  for (const auto& [number, one] : ids_) {
    if (one->qpn == 0 || one->is_over) continue;
    // The CM is not told when a QP fails, so a program that waits only here does not learn of it.
    const std::string failure = stack_.qps.contains(one->qpn) ? stack_.qps.at(one->qpn)->why_dead() : "";
    alternatives.push_back({Prospect::kPeer,
                            "news of its connection" + (failure.empty() ? "" : "; " + failure),
                            !failure.empty()});
  }
  if (!alternatives.empty()) return any_of(alternatives);
  return {Prospect::kOwnProcess, "an rdma_cm event, though it has no connection and does not listen"};
}

const CommandKind<CmChannel>* CmChannel::kind_of(std::uint32_t number) {
  static constexpr CommandKind<CmChannel> kKinds[] = {
      {RDMA_USER_CM_CMD_GET_EVENT, "rdma_get_cm_event", &CmChannel::get_event},
      {RDMA_USER_CM_CMD_CREATE_ID, "rdma_create_id", &CmChannel::create_id},
      {RDMA_USER_CM_CMD_DESTROY_ID, "rdma_destroy_id", &CmChannel::destroy_id},
      {RDMA_USER_CM_CMD_MIGRATE_ID, "rdma_migrate_id", &CmChannel::migrate_id},
      {RDMA_USER_CM_CMD_SET_OPTION, "rdma_set_option", &CmChannel::set_option},
      {RDMA_USER_CM_CMD_BIND_IP, "rdma_bind_addr", &CmChannel::bind_ip},
      {RDMA_USER_CM_CMD_BIND, "rdma_bind_addr", &CmChannel::refuse_infiniband_address},
      {RDMA_USER_CM_CMD_RESOLVE_IP, "rdma_resolve_addr", &CmChannel::resolve_ip},
      {RDMA_USER_CM_CMD_RESOLVE_ROUTE, "rdma_resolve_route", &CmChannel::resolve_route},
      {RDMA_USER_CM_CMD_QUERY_ROUTE, "rdma_query_route", &CmChannel::query_route},
      {RDMA_USER_CM_CMD_LISTEN, "rdma_listen", &CmChannel::listen},
      {RDMA_USER_CM_CMD_CONNECT, "rdma_connect", &CmChannel::connect},
      {RDMA_USER_CM_CMD_ACCEPT, "rdma_accept", nullptr, &CmChannel::accept},
      {RDMA_USER_CM_CMD_REJECT, "rdma_reject", &CmChannel::reject},
      {RDMA_USER_CM_CMD_DISCONNECT, "rdma_disconnect", nullptr, &CmChannel::disconnect},
      {RDMA_USER_CM_CMD_INIT_QP_ATTR, "rdma_init_qp_attr", &CmChannel::init_qp_attr},
      {RDMA_USER_CM_CMD_NOTIFY, "rdma_notify", &CmChannel::notify},
      {RDMA_USER_CM_CMD_JOIN_IP_MCAST, "rdma_join_multicast"},
      {RDMA_USER_CM_CMD_LEAVE_MCAST, "rdma_leave_multicast"}};
  return base::row_with(kKinds, number);
}

sim::Task<long> CmChannel::write_slowly(Thread& thread, base::ByteView bytes) {
  const auto header = object_in<rdma_ucm_cmd_hdr>(bytes);
  const CommandKind<CmChannel>* const kind = kind_of(header.cmd);
  if (kind == nullptr || bytes.size() < sizeof(header)) co_return -EINVAL;
  thread.library_call = kind->name;
  if (header.cmd == RDMA_USER_CM_CMD_GET_EVENT && waiting_.empty()) co_return -EAGAIN;
  const Command command{thread, bytes.subspan(sizeof(header)), header.out};
  co_await kind->run(*this, command);
  co_return static_cast<long>(bytes.size());
}

CmId& CmChannel::id(std::uint32_t handle) const {
  if (!ids_.contains(handle)) throw Errno{ENOENT};
  return *ids_.at(handle);
}

void CmChannel::create_id(const Command& command) {
  const auto& given = command.as<rdma_ucm_create_id>();
  const verbs::QpType type = given.ps == RDMA_PS_TCP  ? verbs::QpType::kRc
                             : given.ps == RDMA_PS_IB ? qp_type_from(given.qp_type)
                                                      : verbs::QpType::kUd;
  const verbs::CmId number = cm_.create_id(type);
  (ids_[number] = std::make_unique<CmId>(stack_, *this, number, type))->user_handle = given.uid;
  command.respond(given.response, number);
}

void CmChannel::destroy_id(const Command& command) {
  const auto& given = command.as<rdma_ucm_destroy_id>();
  const CmId& destroyed = id(given.id);
  const std::uint32_t events = destroyed.events_read;
  command.thread.just_destroyed = {
      destroyed.user_handle,
      fmt::format("rdma_destroy_id: it has taken {} of the ID", base::counted(events, "event"))};
  ids_.erase(given.id);
  // The requests that the program has not heard of go with their listener.
  for (const Event& waiting : std::exchange(waiting_, {})) {
    if (waiting.counted_by == given.id) {
      ids_.erase(waiting.event.id);
    } else {
      waiting_.push_back(waiting);
    }
  }
  command.respond(given.response, events);
}

void CmChannel::migrate_id(const Command& command) {
  const auto& given = command.as<rdma_ucm_migrate_id>();
  const auto source =
      std::dynamic_pointer_cast<CmChannel>(command.thread.process.find_file(static_cast<int>(given.fd)));
  if (!source) throw Errno{EBADF};
  const std::uint32_t events = source->id(given.id).events_read;
  const auto take = [this, &source](verbs::CmId number) {
    auto moved = source->ids_.extract(number);
    if (moved) ids_.insert(std::move(moved)).position->second->channel = this;
  };
  take(given.id);
  for (const Event& waiting : std::exchange(source->waiting_, {})) {
    if (waiting.counted_by == given.id) take(waiting.event.id);
    (waiting.counted_by == given.id ? waiting_ : source->waiting_).push_back(waiting);
  }
  changes.announce();
  command.respond(given.response, events);
}

rdma_ucm_event_resp CmChannel::user_event(const Event& waiting) const {
  const verbs::CmEvent& event = waiting.event;
  const CmId& counted_by = id(waiting.counted_by);
  rdma_ucm_event_resp made{.uid = counted_by.user_handle,
                           .id = event.id,
                           .event = static_cast<std::uint32_t>(event.type),
                           .status = static_cast<std::uint32_t>(event.status)};
  const auto put_data = [&event](auto& parameters) {
    // rdma_cm does not pass on the private data of a DREQ or DREP.
    if (event.type == verbs::CmEventType::kDisconnected) return;
    parameters.private_data_len =
        static_cast<std::uint8_t>(std::min<std::size_t>(event.private_data.size(), UINT8_MAX));
    std::copy_n(event.private_data.begin(), parameters.private_data_len, parameters.private_data);
  };
  if (counted_by.type != verbs::QpType::kUd) {
    made.param.conn = {.qp_num = event.peer_qpn,
                       .responder_resources = event.responder_resources,
                       .initiator_depth = event.initiator_depth,
                       .retry_count = event.retry_count,
                       .rnr_retry_count = event.rnr_retry_count};
    put_data(made.param.conn);
    return made;
  }
  made.param.ud = {};
  if (const std::optional<verbs::UdDestination>& peer = event.datagram_peer)
    made.param.ud = {peer->qpn, peer->qkey, user_address(peer->ah, cm_.ends_of(event.id).own->port)};
  put_data(made.param.ud);
  return made;
}

void CmChannel::get_event(const Command& command) {
  const Event first = waiting_.front();
  command.respond(command.as<std::uint64_t>(), user_event(first));
  waiting_.pop_front();
  ++id(first.counted_by).events_read;
  if (first.event.type == verbs::CmEventType::kConnectRequest) cm_.claim(first.event.id);
}

}  // namespace rdmasim::programs
