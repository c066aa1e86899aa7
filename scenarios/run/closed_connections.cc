// The part of HostState that frees closed connections. Steps never have to destroy what `connect` and
// `accept` make, so a loop of them would otherwise keep every QP, CQ and ID until the run ends.
#include <algorithm>

#include "scenarios/run/host_state.h"

namespace rdmasim::scenarios {

// The steps are looked through once, since a host may have as many steps as connections.
const HostState::WhatStepsSee& HostState::what_steps_see() {
  if (what_steps_see_) return *what_steps_see_;
  WhatStepsSee& seen = what_steps_see_.emplace(WhatStepsSee{});
  seen.closed_connections = !config().catastrophes.empty() || !config().device.command_faults.empty();
  for_each_step(*config().steps, [&seen](const Step& step) {
    seen.closed_connections = seen.closed_connections || std::holds_alternative<FwStep>(step.action) ||
                              std::holds_alternative<DestroyStep>(step.action);
    seen.unread_events = seen.unread_events || std::holds_alternative<WaitStep>(step.action);
  });
  return seen;
}

// Only `qps_` holds a QP that has no name, is no strand's latest and is in no running step's hands.
bool HostState::is_out_of_use(const HostQpPtr& qp) {
  if (qp.use_count() > 1 || !qp->connection || qp->init.srq || !events.end_of(*qp->connection)) return false;
  // The driver sees the error state only once rdma_cm has finished its last command on the QP.
  if (app().verbs.qp_state(qp->qpn) != verbs::QpState::kErr) return false;
  const bool shares_cq = qp->init.send_cq != qp->own_cq || qp->init.recv_cq != qp->own_cq;
  // A step may yet poll its completions from a CQ that has a name.
  if (shares_cq && completions.has({false, qp->qpn}, std::nullopt)) return false;
  while (!shares_cq && poll_once(*qp->own_cq)) continue;
  return transfers().is_idle(qp->qpn);
}

// An ID outlives its QP, since it still has TIMEWAIT_EXIT to report.
void HostState::free_ids_after_time_wait() {
  // Looking at twice as many IDs as a sweep adds keeps the cost per ID constant.
  for (std::size_t left = std::min(ids_without_qp_.size(), 2 * next_sweep_); left > 0; --left) {
    const verbs::CmId oldest = ids_without_qp_.pop();
    if (events.is_over(oldest)) {
      app().cm.destroy(oldest);
      events.forget(oldest, what_steps_see().unread_events);
    } else {
      ids_without_qp_.push(oldest);
    }
  }
}

sim::Task<> HostState::free_closed_connections() {
  std::vector<HostQpPtr> closed;
  if (world.backend.has_instant_commands() && !what_steps_see().closed_connections) {
    for (const auto& [qpn, qp] : qps_) {
      if (is_out_of_use(qp)) closed.push_back(qp);
    }
  }
  // Sweeping again only when the QPs have doubled keeps the cost per QP constant.
  next_sweep_ = std::max(kQpsBeforeFirstSweep, 2 * (qps_.size() - closed.size()));
  if (closed.empty()) co_return;

  const InstantCommands instant(world.backend, id);
  verbs::Verbs& verbs = app().verbs;
  for (const HostQpPtr& qp : closed) {
    app().cm.detach_qp(*qp->connection);
    ids_without_qp_.push(*qp->connection);
    verbs.ack_events(verbs::EventSubject::kQp, qp->qpn, std::nullopt);
    if (verbs.true_qp_state(qp->qpn) != verbs::QpState::kReset) world.backend.note_qp_freed(id);
    co_await verbs.destroy_qp(qp->qpn);
    transfers().remove_idle_qp(qp->qpn);
    completions.forget({false, qp->qpn});
    qps_.erase(qp->qpn);
    freed_qp_indexes_.push_back(qp->index);
    if (!qp->own_cq) continue;
    verbs.ack_events(verbs::EventSubject::kCq, *qp->own_cq, std::nullopt);
    co_await verbs.destroy_cq(*qp->own_cq);
    forget_cq(*qp->own_cq);
  }
  free_ids_after_time_wait();
}

}  // namespace rdmasim::scenarios
