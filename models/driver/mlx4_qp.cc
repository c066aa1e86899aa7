#include "models/driver/mlx4_qp.h"

#include <fmt/core.h>

#include "models/driver/mlx4_keys.h"

namespace rdmasim::driver {
namespace {

Outcome in_wrong_state(QpState state) {
  return invalid(fmt::format("the QP is in {}", base::name_of(kQpStates, state)));
}

}  // namespace

std::uint16_t Mlx4Qp::WorkQueue::add(std::uint64_t wr_id) {
  wr_ids.push(wr_id);
  return static_cast<std::uint16_t>(oldest + wr_ids.size() - 1);
}

std::optional<std::uint64_t> Mlx4Qp::WorkQueue::retire(std::uint16_t counter) {
  if (static_cast<std::uint16_t>(counter - oldest) >= wr_ids.size()) return std::nullopt;
  while (oldest++ != counter) wr_ids.pop();
  return wr_ids.pop();
}

Mlx4Qp::Mlx4Qp(Mlx4Provider& provider, const QpInitAttr& init, const Provider::QpParts& parts,
               const hca::QpContext& fixed)
    : OnDevice(provider, fixed.local_qpn),
      send_cq_(static_cast<Mlx4Cq&>(parts.send_cq)),
      recv_cq_(static_cast<Mlx4Cq&>(parts.recv_cq)),
      srq_(static_cast<Mlx4Srq*>(parts.srq)),
      sends_{init.max_send_wr},
      receives_{init.max_recv_wr},
      shadow_{.type = init.type, .context = fixed},
      changing_(adapter().device().board().queue, 1) {
  provider.qps[number()] = this;
}

QpState Mlx4Qp::true_state() const {
  if (is_lost()) return QpState::kErr;
  const std::optional<hca::QpContext> context = adapter().device().peek_qp(number());
  return context ? verbs_state(context->state) : QpState::kReset;
}

sim::Task<Outcome> Mlx4Qp::carry_out(const std::vector<TransitionCommand>& commands) {
  using hca::Opcode;
  for (const TransitionCommand& command : commands) {
    Request transition = provider().request(command.opcode, number() | command.modifier_flags);
    transition.opcode_modifier = command.opcode_modifier;
    if (command.mailbox) transition.put(*command.mailbox);
    const Outcome outcome = co_await adapter().execute(transition);
    if (outcome.ok()) continue;
    const bool half_way_from_reset = &command != commands.data() && commands[0].opcode == Opcode::kRst2Init;
    Request undo = provider().request(Opcode::kToRst, number());
    undo.opcode_modifier = hca::kDirectToReset;
    if (half_way_from_reset && !is_lost()) co_await adapter().execute(undo);
    co_return outcome;
  }
  co_return Outcome();
}

sim::Task<Outcome> Mlx4Qp::modify(QpAttr attributes, AttrMask mask) {
  sim::Semaphore::Turn turn(changing_);
  co_await turn;
  if (is_lost()) co_return lost_in_reset();
  const Result<ModifyPlan> planned = plan_modify(adapter().platform(), shadow_, attributes, mask);
  if (!planned.ok()) co_return Outcome(planned);
  const ModifyPlan& plan = planned.value();

  // The drained event can come before the command's own completion.
  if (!plan.commands.empty() && plan.commands[0].opcode == hca::Opcode::kRts2Sqd) {
    shadow_.draining = true;
    reports_drained_ = plan.reports_drained;
  }
  requested_state_ = plan.after.state;
  const Outcome outcome = co_await carry_out(plan.commands);
  requested_state_.reset();
  if (!outcome.ok()) co_return outcome;
  const bool draining = shadow_.draining;
  shadow_ = plan.after;
  shadow_.draining = draining;
  if (shadow_.state == QpState::kRts) has_reached_rts_ = true;
  if (shadow_.state != QpState::kReset) {
    if (early_) hand_over_early_posts();
    co_return Outcome();
  }

  // While a CQ is being resized, its entries lie in two rings.
  for (Mlx4Cq* const cq : {&recv_cq_, &send_cq_}) {
    sim::Semaphore::Turn cleaning(cq->changing());
    co_await cleaning;
    for (const hca::Cqe& cqe : cq->ring().remove_entries_of(number())) {
      if (!cqe.is_send && srq_ != nullptr) srq_->retire(cqe.wqe_counter);
    }
  }
  forget_requests();
  co_return Outcome();
}

void Mlx4Qp::forget_requests() {
  sends_ = {sends_.depth};
  receives_ = {receives_.depth};
  has_reached_rts_ = false;
  early_.reset();
}

Mlx4Qp::EarlyPosts& Mlx4Qp::early_posts() {
  if (!early_) early_ = std::make_unique<EarlyPosts>();
  return *early_;
}

// On the way from RESET to INIT, libmlx4 marks every entry of the send queue as empty, but keeps its count of
// them. The device then waits at the first entry for ever.
bool Mlx4Qp::holds_back(transport::SendRequest& request) {
  if (shadow_.state == QpState::kReset) early_posts().has_wiped_send = true;
  if (has_stalled_send_queue()) return true;
  if (shadow_.state != QpState::kInit) return false;
  early_posts().sends.push_back(std::move(request));
  return true;
}

void Mlx4Qp::hand_over_early_posts() {
  for (transport::ReceiveRequest& request : std::exchange(early_->receives, {}))
    adapter().device().post_receive(number(), std::move(request));
  if (shadow_.state == QpState::kInit) return;
  for (transport::SendRequest& request : std::exchange(early_->sends, {}))
    adapter().device().post_send(number(), std::move(request));
}

sim::Task<Result<QpAttr>> Mlx4Qp::query() {
  // With the device gone, the driver answers from what it has done to the QP's requests.
  if (is_lost()) co_return attributes_of(adapter().platform(), {.state = hca::QpState::kError});
  Request command = provider().request(hca::Opcode::kQueryQp, number());
  command.outbox.resize(hca::QpMailbox::kSize);
  const Outcome outcome = co_await adapter().execute(command);
  if (!outcome.ok()) co_return outcome;
  QpAttr attributes =
      attributes_of(adapter().platform(), wire::decode<hca::QpMailbox>(command.outbox).context);
  shadow_.state = attributes.qp_state;
  // A port chosen in Init reaches the device only with the next transition.
  if (attributes.qp_state == QpState::kInit) attributes.port_num = shadow_.port;
  co_return attributes;
}

sim::Task<Outcome> Mlx4Qp::release() {
  const QpAttr reset{.qp_state = QpState::kReset};
  const Outcome outcome = co_await modify(reset, attr::kState);
  if (!outcome.ok() && !is_lost()) co_return outcome;
  provider().qps.erase(number());
  adapter().numbers().qps.give_back(number());
  co_return Outcome();
}

Outcome Mlx4Qp::address_datagram(const UdDestination& to, transport::SendRequest& request) const {
  Outcome outcome = check_address(adapter().platform(), to.ah);
  if (!outcome.ok()) return outcome;
  const hca::Path path = path_for(adapter().platform(), to.ah, shadow_.port);
  const wire::Route route =
      adapter().device().port(shadow_.port).route_for(path, entropy_for(to.ah, number(), to.qpn));
  request.destination = std::make_shared<const transport::DatagramDestination>(
      transport::DatagramDestination{route, to.qpn, to.qkey});
  return {};
}

Outcome Mlx4Qp::check_may_send() const {
  const Behaviour& behaviour = adapter().platform().behaviour;
  if (behaviour.has_no_send_room_before_rts && !has_reached_rts_)
    return {ENOMEM, "the QP has not reached RTS, and until then libmlx5 gives its send queue no room"};
  return shadow_.state < QpState::kRts && !behaviour.accepts_early_posts ? in_wrong_state(shadow_.state)
                                                                         : Outcome();
}

Outcome Mlx4Qp::post_send(SendWr&& wr) {
  if (is_lost()) return lost_in_reset();
  if (shadow_.state != QpState::kRts) {
    if (Outcome outcome = check_may_send(); !outcome.ok()) return outcome;
  }
  if (sends_.wr_ids.size() >= sends_.depth)
    return check_room("send queue", sends_.wr_ids.size(), sends_.depth);
  if (transport::is_atomic(wr.opcode) && wr.remote_addr % transport::kAtomicSize != 0 &&
      adapter().platform().behaviour.refuses_misaligned_atomic)
    return invalid("the atomic's address is not a multiple of 8");
  if (wr.registration) {
    const auto key = provider().changing_keys.find(hca::mpt_index_of(wr.rkey));
    if (key != provider().changing_keys.end()) key->second->note_new_key(wr.rkey);
  }

  const std::uint64_t wr_id = wr.wr_id;
  const std::optional<UdDestination> destination = wr.ud;
  Result<transport::SendRequest> made = request_for(std::move(wr), adapter().device().board().memory);
  if (!made.ok()) return made;
  transport::SendRequest& request = made.value();
  if (shadow_.type == QpType::kUd) {
    if (Outcome outcome = address_datagram(*destination, request); !outcome.ok()) return outcome;
  }
  request.index = sends_.add(wr_id);
  if ((shadow_.state < QpState::kRtr || early_) && holds_back(request)) return {};
  adapter().device().post_send(number(), std::move(request));
  return {};
}

Outcome Mlx4Qp::post_recv(RecvWr wr) {
  if (is_lost()) return lost_in_reset();
  const bool is_early = shadow_.state == QpState::kReset;
  if (is_early && !adapter().platform().behaviour.accepts_early_posts) return in_wrong_state(shadow_.state);
  if (receives_.wr_ids.size() >= receives_.depth)
    return check_room("receive queue", receives_.wr_ids.size(), receives_.depth);
  transport::ReceiveRequest request{.index = receives_.add(wr.wr_id), .sges = std::move(wr.sg_list)};
  if (is_early) {
    early_posts().receives.push_back(std::move(request));
  } else {
    adapter().device().post_receive(number(), std::move(request));
  }
  return {};
}

std::optional<std::uint64_t> Mlx4Qp::retire(const ParsedCqe& cqe) {
  if (!cqe.is_send && srq_ != nullptr) return srq_->retire(cqe.wqe_counter);
  return (cqe.is_send ? sends_ : receives_).retire(cqe.wqe_counter);
}

std::optional<std::uint64_t> Mlx4Qp::retire_oldest_on(const Mlx4Cq& cq) {
  if (&cq == &send_cq_ && !sends_.wr_ids.empty()) return sends_.retire(sends_.oldest);
  return &cq == &recv_cq_ ? receives_.retire(receives_.oldest) : std::nullopt;
}

}  // namespace rdmasim::driver
