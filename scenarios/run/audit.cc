// Checks that calls and requests have ended once no event is left. That must hold whatever the steps and
// faults were.

#include <fmt/format.h>

#include <variant>

#include "scenarios/run/execution.h"
#include "scenarios/run/nvme_programs.h"
#include "scenarios/run/strand.h"

namespace rdmasim::scenarios {
namespace {

// Far beyond NVMe's own timeouts.
constexpr sim::Time kLongestNvmeStep = sim::kSecond * 60 * 30;
// Each try of a REQ may wait as long as an MRA has asked.
constexpr int kMostCmTries = 16;

template <class... Kinds>
bool is_one_of(const Step& step) {
  return (std::holds_alternative<Kinds>(step.action) || ...);
}

bool is_overdue(const Strand& strand, sim::Time now, sim::Time mra_wait, bool is_at_rest) {
  const Step& step = *strand.step;
  // Keep-alives keep a run from ever being at rest, so NVMe steps have a time limit too.
  // A host may go on reconnecting, so that limit starts again with each attempt.
  if (is_one_of<NvmeConnectStep, NvmeIoStep, NvmeDiscoverStep, NvmeDisconnectStep>(step)) {
    const sim::Time since = std::max(strand.step_began, strand.host.nvme().latest_attempt_time());
    return is_at_rest || now - since > kLongestNvmeStep + kMostCmTries * mra_wait;
  }
  // Other steps wait for something that a peer is free never to do.
  const bool has_timeout = is_one_of<ConnectStep, DisconnectStep, AltPathStep, MrStep, DeregMrStep, QpStep,
                                     QueryQpStep, ArmSrqStep, CqStep, ResizeCqStep, KeyStep, FwStep>(step);
  return is_at_rest &&
         (has_timeout || is_one_of<RegisterServiceStep, FindServiceStep>(step) || strand.has_answered);
}

}  // namespace

void Execution::audit_calls(bool is_at_rest) {
  const sim::Time mra_wait = world_.journal.judge().cm().longest_mra_wait();
  for (const std::unique_ptr<HostState>& host : hosts_) {
    if (!host) continue;
    for (const Strand* strand : host->strands) {
      if (strand->step == nullptr || !is_overdue(*strand, world_.queue.now(), mra_wait, is_at_rest)) continue;
      world_.journal.violate(traces::Rule::kNoOutcome, host->id,
                             fmt::format("its {} waits for ever (line {}), for {}", strand->step->keyword,
                                         strand->step->where.line, strand->what_it_waits_for()));
    }
  }
  for (std::size_t i = 0; i < storms_.size() && is_at_rest; ++i) {
    if (const std::optional<Waiting> rest = storms_[i].unfinished())
      world_.journal.violate(traces::Rule::kNoOutcome, world_.scenario.storms[i].clients.front(), rest->what);
  }
}

void Execution::audit_requests() {
  for (const std::unique_ptr<HostState>& host : hosts_) {
    if (host && host->is_alive()) host->transfers().audit();
  }
  traffic_.audit_requests();
}

void Traffic::audit_requests() {
  for (const std::unique_ptr<FlowHost>& host : hosts_) {
    if (host && world_.scenario.hosts[host->id()].crashes.empty()) host->audit();
  }
}

bool Transfers::is_owed_completions(std::uint32_t qpn, const Qp& qp) const {
  // The application is to blame for a send that it posted in RESET.
  if (verbs_.has_stalled_send_queue(qpn)) return false;
  const verbs::QpState state = verbs_.true_qp_state(qpn);
  if (state == verbs::QpState::kErr)
    return verbs_.query_device().flushes_requests_posted_in_error &&
           (!qp.sends.empty() || !qp.receives.empty());
  if (state != verbs::QpState::kRts || world_.backend.may_wait_for_ever(host_, qpn)) return false;
  bool has_signaled = false;
  for (std::size_t i = 0; i < qp.sends.size(); ++i) {
    const PostStep& step = *requests_.at(qp.sends[i]).step;
    if (step.verb == PostStep::Verb::kRead && !world_.transport.times_out_reads) break;
    if (!qp.has_completed_any && !world_.transport.passive_side_may_send_first) break;
    has_signaled = has_signaled || step.signaled;
  }
  return has_signaled;
}

void Transfers::audit() {
  if (world_.requests_may_vanish) return;
  std::set<std::uint32_t> qpns;
  for (const auto& [qpn, qp] : qps_) qpns.insert(qpn);
  for (const std::uint32_t qpn : qpns) {
    while (poll(qps_.at(qpn).init.send_cq) || poll(qps_.at(qpn).init.recv_cq)) continue;
  }
  for (const std::uint32_t qpn : qpns) {
    Qp& qp = qps_.at(qpn);
    // Unsignaled sends that succeeded are still listed, so they are released first.
    while (!qp.sends.empty() && !requests_.at(qp.sends.front()).step->signaled) release(qp.sends.pop());
    if (!is_owed_completions(qpn, qp)) continue;
    world_.journal.violate(traces::Rule::kNeverCompleted, host_,
                           fmt::format("its QP in {} still has requests ({:#x}: {})",
                                       base::name_of(verbs::kQpStates, verbs_.true_qp_state(qpn)), qpn,
                                       describe_outstanding(qpn)));
  }
}

}  // namespace rdmasim::scenarios
