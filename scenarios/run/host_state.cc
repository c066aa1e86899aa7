#include "scenarios/run/host_state.h"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/run/listeners.h"
#include "scenarios/run/nvme_programs.h"
#include "scenarios/run/script.h"

namespace rdmasim::scenarios {

HostState::HostState(World& shared, const Hosts& all_hosts, fabric::NodeId node)
    : world(shared),
      hosts(all_hosts),
      id(node),
      events(world.journal, world.queue, id, world.transport.has_time_wait),
      completions(world.queue),
      psns(world.random(id, "step PSNs")),
      new_qp(world.queue),
      new_region(world.queue),
      offer_news(world.queue),
      listeners_(std::make_unique<Listeners>(*this)),
      script_(config().scripted && world.backend.is_local(id) ? std::make_unique<Script>(world, id)
                                                              : nullptr),
      background_(world.queue) {}

HostState::~HostState() = default;

void HostState::begin_life() {
  if (config().nvme_target) nvme_target_ = std::make_unique<NvmeTarget>(world, id);
  app_.emplace(world.backend.new_application(id, Owner::kSteps));
  transfers_.emplace_back(world, id, app().verbs, "step data " + std::to_string(transfers_.size()));
  if (!config().steps) return;
  app().verbs.on_event([this](const verbs::AsyncEvent& event) { on_event(event); });
  app().cm.on_event([this](const verbs::CmEvent& event) { on_event(event); });
}

void HostState::end_life() {
  drain_completions();
  world.verifier.note_lost_completions();
  background_.cancel();
  if (is_alive()) app().verbs.on_event(nullptr);
  programs.clear();
  world.backend.power_off(id);
  app_.reset();
  nvme_.reset();
  nvme_target_.reset();
  listeners_->close_all();
  events.clear();
  latest_ = nullptr;
  qps_.clear();
  freed_qp_indexes_.clear();
  ids_without_qp_ = {};
  named_qps_.clear();
  offered_to_itself.reset();
  for (auto& [name, region] : regions) region.has_key = false;
  objects = {};
  completions.clear();
  cqs_.clear();
}

NvmeHost& HostState::nvme() {
  if (!nvme_) nvme_ = std::make_unique<NvmeHost>(world, id, events);
  return *nvme_;
}

void HostState::set_periodic_timers(bool running) {
  if (nvme_) nvme_->set_periodic_timers(running);
  if (nvme_target_) nvme_target_->set_periodic_timers(running);
}

void HostState::on_event(const verbs::CmEvent& event) {
  if (event.type == verbs::CmEventType::kConnectRequest) listeners_->on_request(event);
  if (event.type == verbs::CmEventType::kDisconnected && config().auto_disconnect)
    background_.add(answer_disconnect(event.id));
  // The event is added last, so that a step that it wakes runs after the answer.
  events.add(event);
}

sim::Task<> HostState::answer_disconnect(verbs::CmId connection) {
  co_await sim::Sleep(world.queue, 0);
  co_await app().cm.disconnect(connection);
}

void HostState::on_event(const verbs::AsyncEvent& event) {
  events.add(event);
  if (event.type == verbs::AsyncEventType::kCqErr) {
    world.verifier.note_lost_completions();
    world.requests_may_vanish = true;
  }
  if (event.type == verbs::AsyncEventType::kDeviceFatal) objects.note_queues_lost();
}

sim::Task<verbs::Result<std::uint32_t>> HostState::create_cq(const Name& name, std::uint32_t depth,
                                                             std::uint32_t channel) {
  verbs::Result<std::uint32_t> cq = co_await app().verbs.create_cq(depth, channel);
  if (cq.ok()) cqs_.insert(cq.value());
  if (cq.ok() && !name.empty()) objects.add(ObjectKind::kCq, name, cq.value());
  co_return cq;
}

void HostState::forget_cq(std::uint32_t cq) {
  cqs_.erase(cq);
  completions.forget({true, cq});
}

sim::Task<verbs::Outcome> HostState::find_queues(const QpShape& shape, HostQp& qp) {
  // Depths that are too large are for create_qp to refuse.
  const std::uint32_t deepest = app().verbs.query_device().max_qp_wr;
  const std::uint32_t both = std::min(shape.sq_depth, deepest) + std::min(shape.rq_depth, deepest);
  for (std::uint32_t* const cq : {&qp.init.send_cq, &qp.init.recv_cq}) {
    const Name& given = cq == &qp.init.send_cq ? shape.send_cq : shape.recv_cq;
    const Name& name = given.empty() ? shape.cq : given;
    *cq = name.empty() ? qp.own_cq.value_or(kDeadHandle) : objects.handle_of(ObjectKind::kCq, name);
    if (name.empty() ? qp.own_cq.has_value() : !objects.is_to_be_made(ObjectKind::kCq, name)) continue;
    const verbs::Result<std::uint32_t> made =
        co_await create_cq(name, shape.cq_depth.value_or(std::max(both, 1U)), 0);
    if (!made.ok()) co_return verbs::Outcome(made);
    *cq = made.value();
    if (name.empty()) qp.own_cq = made.value();
  }
  if (shape.srq.empty()) co_return verbs::Outcome();
  if (objects.is_to_be_made(ObjectKind::kSrq, shape.srq)) {
    const verbs::Result<std::uint32_t> srq = co_await app().verbs.create_srq(qp.init.pd, shape.rq_depth);
    if (!srq.ok()) co_return verbs::Outcome(srq);
    objects.add(ObjectKind::kSrq, shape.srq, srq.value());
  }
  qp.init.srq = objects.handle_of(ObjectKind::kSrq, shape.srq);
  co_return verbs::Outcome();
}

sim::Task<verbs::Result<HostQpPtr>> HostState::create_qp(const QpShape& shape) {
  if (qps_.size() >= next_sweep_) co_await free_closed_connections();
  const verbs::Result<std::uint32_t> domain = pd(shape.pd);
  if (!domain.ok()) co_return verbs::Outcome(domain);
  const auto qp = std::make_shared<HostQp>();
  qp->init = {.type = shape.type,
              .pd = domain.value(),
              .max_send_wr = shape.sq_depth,
              .max_recv_wr = shape.rq_depth,
              .max_sge = shape.max_sge,
              .max_inline_data = shape.max_inline_data};
  const verbs::Outcome queues = co_await find_queues(shape, *qp);
  if (!queues.ok()) co_return queues;
  const verbs::Result<std::uint32_t> made = app().verbs.create_qp(qp->init);
  if (!made.ok()) co_return verbs::Outcome(made);
  transfers().add_qp(made.value(), qp->init);
  qp->qpn = made.value();
  qp->index = ++qps_made_;
  latest_ = qps_[qp->qpn] = qp;
  name_qp(shape.name, qp);
  new_qp.notify();
  co_return qp;
}

sim::Task<verbs::Outcome> HostState::destroy_qp(HostQp& qp) {
  verbs::Verbs& verbs = app().verbs;
  verbs::Outcome outcome = co_await verbs.destroy_qp(qp.handle());
  if (qp.is_destroyed || verbs.has_qp(qp.qpn)) co_return outcome;
  qp.is_destroyed = true;
  if (qp.connection) app().cm.detach_qp(*qp.connection);
  transfers().remove_qp(qp.qpn);
  qps_.erase(qp.qpn);
  completions.forget({false, qp.qpn});
  verbs.cq_activity(qp.init.send_cq).notify();
  verbs.cq_activity(qp.init.recv_cq).notify();
  if (!qp.own_cq) co_return outcome;
  const verbs::Outcome of_cq = co_await verbs.destroy_cq(*qp.own_cq);
  forget_cq(*qp.own_cq);
  co_return outcome.ok() ? of_cq : outcome;
}

void HostState::name_qp(const Name& name, HostQpPtr qp) {
  if (!name.empty()) named_qps_[name.text] = std::move(qp);
}

bool HostState::poll_once(std::uint32_t cq) {
  std::optional<Finished> finished = transfers().poll(cq);
  if (!finished) return false;
  const HostQp& owner = *qps_.at(finished->completion.qp_num);
  world.journal.add_completion({id, finished->completion, finished->value, owner.index, finished->queue});
  completions.add(cq, std::move(*finished));
  return true;
}

HostRegion* HostState::find_region(const Name& name) {
  const auto found = regions.find(name.text);
  return found != regions.end() ? &found->second : nullptr;
}

void HostState::record_qp_states() {
  if (!is_alive()) return;
  std::vector<RunResult::FinalQp>& all = world.journal.result().final_qps;
  for (const std::uint32_t index : freed_qp_indexes_) all.push_back({id, index, verbs::QpState::kErr});
  for (const auto& [qpn, qp] : qps_) all.push_back({id, qp->index, app().verbs.true_qp_state(qpn)});
}

void HostState::drain_completions() {
  for (const std::uint32_t cq : cqs_) {
    while (poll_once(cq)) continue;
  }
}

}  // namespace rdmasim::scenarios
