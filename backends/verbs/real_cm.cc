#include "backends/verbs/real_cm.h"

#include <algorithm>

#include "backends/verbs/real_queues.h"
#include "models/base/environment_error.h"

namespace rdmasim::backends {
namespace {

using verbs::CmEvent;
using verbs::CmEventType;
using verbs::CmId;
using verbs::Outcome;

Outcome too_much_private_data() {
  return verbs::invalid("librdmacm takes at most 255 bytes of private data");
}

rdma_port_space space_of(verbs::QpType type) {
  return type == verbs::QpType::kUd ? RDMA_PS_UDP : RDMA_PS_TCP;
}

int in_milliseconds(sim::Time time) {
  return static_cast<int>(std::clamp<sim::Time>(time / sim::kMillisecond, 1, INT32_MAX));
}

base::Bytes private_data_of(const auto& param) {
  const auto* const start = static_cast<const std::uint8_t*>(param.private_data);
  return start == nullptr ? base::Bytes() : base::Bytes(start, start + param.private_data_len);
}

}  // namespace

RealCm::RealCm(Site& site, RealProvider& provider, fabric::NodeId host)
    : site_(site),
      provider_(provider),
      host_(host),
      channel_(rdma_create_event_channel()),
      background_(site.queue) {
  if (!channel_)
    throw base::EnvironmentError(failure_of_call("rdma_create_event_channel").why +
                                 "; 'ulimit -n' may be too low");
  make_nonblocking(channel_->fd);
}

RealCm::~RealCm() {
  // IDs are destroyed newest first, so that requests go before their listeners.
  while (!entries_.empty()) destroy(entries_.rbegin()->first);
}

RealCm::Entry* RealCm::find(CmId id) {
  const auto found = entries_.find(id);
  return found == entries_.end() || found->second.ids.empty() ? nullptr : &found->second;
}

Outcome RealCm::add_real_id(CmId id) {
  Entry& entry = entries_.at(id);
  rdma_cm_id* real = nullptr;
  if (rdma_create_id(channel_.get(), &real, nullptr, entry.space) != 0)
    return failure_of_call("rdma_create_id");
  entry.ids.emplace_back(real);
  numbers_[real] = id;
  return {};
}

CmId RealCm::create_id(verbs::QpType type) {
  entries_[++last_id_].space = space_of(type);
  return last_id_;
}

Outcome RealCm::bind(CmId id, const verbs::BindParam& param) {
  if (!entries_.contains(id)) return verbs::no_such_id();
  Entry& entry = entries_.at(id);
  Outcome outcome;
  for (unsigned next = param.first_port; next <= param.last_port && outcome.ok(); ++next) {
    const auto port = static_cast<std::uint16_t>(next);
    SocketAddress address = site_.socket_of(host_, entry.space, port);
    site_.release_port(host_, entry.space, port);
    outcome = add_real_id(id);
    if (outcome.ok())
      outcome = outcome_of_call(rdma_bind_addr(entry.ids.back().get(), address.get()), "rdma_bind_addr");
  }
  return outcome;
}

Outcome RealCm::start_listening(CmId id, std::uint32_t backlog) {
  const Entry* const entry = find(id);
  if (entry == nullptr) return verbs::no_such_id();
  for (const CmIdHandle& real : entry->ids) {
    if (rdma_listen(real.get(), static_cast<int>(std::min<std::uint32_t>(backlog, INT32_MAX))) != 0)
      return failure_of_call("rdma_listen");
  }
  return {};
}

void RealCm::resolve_address(CmId id, const verbs::ResolveParam& param) {
  if (!entries_.contains(id)) return;
  Entry& entry = entries_.at(id);
  SocketAddress from = site_.socket_of(host_, entry.space, 0);
  SocketAddress to = site_.socket_of(site_.directory.find(param.address)->host, entry.space, param.port);
  entry.target = param;
  Outcome outcome = add_real_id(id);
  if (outcome.ok())
    outcome =
        outcome_of_call(rdma_resolve_addr(entry.real(), from.get(), to.get(), in_milliseconds(param.timeout)),
                        "rdma_resolve_addr");
  if (!outcome.ok()) own_events_.push({CmEventType::kAddrError, -outcome.error, id});
}

void RealCm::take_back_qp(rdma_cm_id* id) {
  if (id->qp != nullptr) provider_.find_qp(id->qp->qp_num)->lend_to(nullptr);
}

void RealCm::detach_qp(CmId id) {
  Entry* const entry = find(id);
  if (entry == nullptr) return;
  take_back_qp(entry->real());
  entry->qpn.reset();
}

Outcome RealCm::move_qp(rdma_cm_id* id, ibv_qp* qp, ibv_qp_state state) {
  ibv_qp_attr attributes{.qp_state = state};
  int mask = IBV_QP_STATE;
  // For a datagram QP, rdma_cm has attributes only for the first step.
  if (qp->qp_type == IBV_QPT_UD && state != IBV_QPS_INIT) {
    mask |= state == IBV_QPS_RTS ? IBV_QP_SQ_PSN : 0;
  } else if (rdma_init_qp_attr(id, &attributes, &mask) != 0) {
    return failure_of_call("rdma_init_qp_attr");
  }
  return outcome_of_call(ibv_modify_qp(qp, &attributes, mask), "ibv_modify_qp");
}

sim::Task<Outcome> RealCm::attach_qp(CmId id, std::uint32_t qpn, bool /*uses_srq*/) {
  Entry* const entry = find(id);
  if (entry == nullptr) co_return verbs::no_such_id();
  rdma_cm_id* const real = entry->real();
  RealQp* const qp = provider_.find_qp(qpn);
  if (qp == nullptr) co_return verbs::invalid("there is no such QP");
  entry->qpn = qpn;
  qp->lend_to(real);
  Outcome outcome = move_qp(real, real->qp, IBV_QPS_INIT);
  for (const ibv_qp_state state : {IBV_QPS_RTR, IBV_QPS_RTS}) {
    if (outcome.ok() && real->qp->qp_type == IBV_QPT_UD) outcome = move_qp(real, real->qp, state);
  }
  co_return outcome;
}

// The result points into the entry.
verbs::Result<rdma_conn_param> RealCm::prepare(Entry& entry, const verbs::ConnParam& param) const {
  if (param.private_data.size() > UINT8_MAX) return too_much_private_data();
  entry.param = param;
  if (std::uint8_t timeout = param.ack_timeout.value_or(0); param.ack_timeout && !site_.is_iwarp())
    rdma_set_option(entry.real(), RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, sizeof(timeout));
  const ibv_qp* const qp = entry.real()->qp;
  return rdma_conn_param{.private_data = entry.param.private_data.data(),
                         .private_data_len = static_cast<std::uint8_t>(param.private_data.size()),
                         .responder_resources = param.responder_resources,
                         .initiator_depth = param.initiator_depth,
                         .flow_control = param.flow_control,
                         .retry_count = param.retry_count,
                         .rnr_retry_count = param.rnr_retry_count,
                         .srq = qp != nullptr && qp->srq != nullptr,
                         .qp_num = entry.qpn.value_or(param.qp_num)};
}

// The RNR timer is set on the QP directly, because rdma_cm has no option for it.
void RealCm::set_rnr_timer(const Entry& entry) {
  ibv_qp_attr attributes{.min_rnr_timer = entry.param.min_rnr_timer};
  if (attributes.min_rnr_timer != 0 && entry.real()->qp != nullptr)
    ibv_modify_qp(entry.real()->qp, &attributes, IBV_QP_MIN_RNR_TIMER);
}

Outcome RealCm::connect(CmId id, const verbs::ConnParam& param) {
  Entry* const entry = find(id);
  if (entry == nullptr) return verbs::no_such_id();
  verbs::Result<rdma_conn_param> real = prepare(*entry, param);
  if (!real.ok()) return real;
  site_.note_caller(entry->real(), host_);
  // Without a QP, the library reports the REP and leaves the RTU to its caller.
  if (param.delay_before_rtu > 0 && !site_.is_iwarp()) take_back_qp(entry->real());
  return outcome_of_call(rdma_connect(entry->real(), &real.value()), "rdma_connect");
}

sim::Task<> RealCm::establish_later(CmEvent reply) {
  co_await sim::Sleep(site_.queue, find(reply.id)->param.delay_before_rtu);
  Entry* const entry = find(reply.id);
  RealQp* const own = entry != nullptr && entry->qpn ? provider_.find_qp(*entry->qpn) : nullptr;
  if (own == nullptr) co_return;
  rdma_cm_id* const real = entry->real();
  own->lend_to(real);
  ibv_qp* const qp = std::exchange(real->qp, nullptr);
  Outcome outcome;
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) {
    if (outcome.ok()) outcome = move_qp(real, qp, state);
  }
  if (outcome.ok()) outcome = outcome_of_call(rdma_establish(real), "rdma_establish");
  real->qp = qp;
  reply.type = outcome.ok() ? CmEventType::kEstablished : CmEventType::kConnectError;
  reply.status = -outcome.error;
  own_events_.push(std::move(reply));
}

// librdmacm puts the QP of a rejected connection in error, unless the QP was kept from it to delay the RTU.
void RealCm::fail_withheld_qp(Entry& entry) {
  RealQp* const qp = entry.qpn ? provider_.find_qp(*entry.qpn) : nullptr;
  if (qp == nullptr) return;
  qp->lend_to(entry.real());
  ibv_qp_attr attributes{.qp_state = IBV_QPS_ERR};
  ibv_modify_qp(entry.real()->qp, &attributes, IBV_QP_STATE);
  // No RTU may follow now.
  entry.qpn.reset();
}

sim::Task<Outcome> RealCm::accept(CmId id, const verbs::ConnParam& param) {
  Entry* const entry = find(id);
  if (entry == nullptr) co_return verbs::no_such_id();
  verbs::Result<rdma_conn_param> real = prepare(*entry, param);
  if (!real.ok()) co_return Outcome(real);
  // librdmacm passes on any depths that it is given, so they are lowered here to those of the request.
  if (!site_.is_iwarp()) {
    real.value().responder_resources =
        std::min(param.responder_resources, entry->offered_responder_resources);
    real.value().initiator_depth = std::min(param.initiator_depth, entry->offered_initiator_depth);
  }
  const Outcome outcome = outcome_of_call(rdma_accept(entry->real(), &real.value()), "rdma_accept");
  if (outcome.ok()) set_rnr_timer(*entry);
  co_return outcome;
}

Outcome RealCm::reject(CmId id, const verbs::RejectParam& param) {
  const Entry* const entry = find(id);
  if (entry == nullptr) return verbs::no_such_id();
  if (param.private_data.size() > UINT8_MAX) return too_much_private_data();
  return outcome_of_call(rdma_reject(entry->real(), param.private_data.data(),
                                     static_cast<std::uint8_t>(param.private_data.size())),
                         "rdma_reject");
}

sim::Task<Outcome> RealCm::disconnect(CmId id) {
  const Entry* const entry = find(id);
  if (entry == nullptr) co_return verbs::no_such_id();
  const Outcome outcome = outcome_of_call(rdma_disconnect(entry->real()), "rdma_disconnect");
  // The call fails if the peer has disconnected first. That is not an error, and the peer's event reports it.
  co_return entry->was_established ? Outcome() : outcome;
}

sim::Task<verbs::Result<wire::AprStatus>> RealCm::load_alternate_path(CmId /*id*/,
                                                                      verbs::AlternatePorts /*ports*/) {
  co_return Outcome{EOPNOTSUPP, "librdmacm has no alternate paths"};
}

void RealCm::destroy(CmId id) {
  const auto entry = entries_.extract(id);
  if (!entry) return;
  for (const CmIdHandle& real : entry.mapped().ids) {
    take_back_qp(real.get());
    numbers_.erase(real.get());
  }
}

void RealCm::on_request(const rdma_cm_event& real, CmEvent& event) {
  event.listener = numbers_.at(real.listen_id);
  event.id = numbers_[real.id] = ++last_id_;
  Entry& entry = entries_[event.id];
  entry.ids.emplace_back(real.id);
  entry.offered_responder_resources = event.responder_resources;
  entry.offered_initiator_depth = event.initiator_depth;
  if (const std::optional<fabric::NodeId> caller = site_.caller_of(real.id))
    event.peer_ip = site_.directory.address(*caller, 1).ip;
}

std::optional<CmEvent> RealCm::translate(const rdma_cm_event& real) {
  CmEvent event{static_cast<CmEventType>(real.event), real.status};
  const bool is_datagram = real.id->ps == RDMA_PS_UDP;
  event.private_data = is_datagram ? private_data_of(real.param.ud) : private_data_of(real.param.conn);
  event.responder_resources = is_datagram ? 0 : real.param.conn.responder_resources;
  event.initiator_depth = is_datagram ? 0 : real.param.conn.initiator_depth;
  if (real.event == RDMA_CM_EVENT_CONNECT_REQUEST) {
    on_request(real, event);
    return event;
  }
  event.id = numbers_.at(real.id);
  Entry& entry = entries_.at(event.id);
  if (real.event == RDMA_CM_EVENT_CONNECT_RESPONSE) {
    background_.add(establish_later(event));
    return std::nullopt;
  }
  if (real.event == RDMA_CM_EVENT_REJECTED && real.id->qp == nullptr) fail_withheld_qp(entry);
  if (real.event == RDMA_CM_EVENT_ADDR_RESOLVED &&
      rdma_resolve_route(real.id, in_milliseconds(entry.target.timeout)) != 0) {
    own_events_.push({CmEventType::kRouteError, -errno, event.id});
  } else if (real.event == RDMA_CM_EVENT_ESTABLISHED && is_datagram) {
    const verbs::AhAttr path{.dgid = site_.directory.find(entry.target.address)->gid,
                             .is_global = real.param.ud.ah_attr.is_global != 0};
    event.datagram_peer = {path, real.param.ud.qp_num, real.param.ud.qkey};
  }
  return base::has_name(verbs::kCmEvents, event.type) ? std::optional(event) : std::nullopt;
}

void RealCm::deliver(const CmEvent& event) {
  const auto entry = entries_.find(event.id);
  if (entry == entries_.end()) return;
  if (event.type == CmEventType::kEstablished) {
    entry->second.was_established = true;
    set_rnr_timer(entry->second);
    RealQp* const qp = entry->second.qpn ? provider_.find_qp(*entry->second.qpn) : nullptr;
    if (qp != nullptr && entry->second.param.lets_peer_send_first) qp->write_nothing();
  }
  if (handler_) handler_(event);
}

std::uint64_t RealCm::spin() {
  std::uint64_t count = 0;
  for (rdma_cm_event* real = nullptr; rdma_get_cm_event(channel_.get(), &real) == 0; ++count) {
    const std::optional<CmEvent> event = translate(*real);
    // The ID cannot be destroyed until its event is acknowledged.
    rdma_ack_cm_event(real);
    if (event) deliver(*event);
  }
  for (; !own_events_.empty(); ++count) deliver(own_events_.pop());
  return count;
}

}  // namespace rdmasim::backends
