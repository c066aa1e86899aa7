#include "scenarios/run/flow_host.h"

#include <algorithm>

namespace rdmasim::scenarios {
namespace {

using verbs::Outcome;
using Verb = PostStep::Verb;

// Sets both the SL and the traffic class, since the network may use either.
void set_priority(verbs::AhAttr& path, std::uint8_t priority) {
  path.sl = priority;
  path.traffic_class = static_cast<std::uint8_t>(priority << 5);
}

bool may_post(const LiveFlow& flow, std::uint64_t posted) {
  if (posted == flow.shape().count || posted - flow.completed == flow.shape().depth) return false;
  return flow.leader == nullptr || posted < flow.leader->arrived + (flow.record.flow.goes_first ? 1 : 0);
}

// Returns the size of the flow's next message, if it may be posted now.
std::optional<std::uint32_t> take_message(const LiveFlow& flow, std::uint64_t posted) {
  if (!may_post(flow, posted)) return std::nullopt;
  return flow.schedule != nullptr ? flow.schedule->take_message(flow, posted) : flow.shape().size;
}

// A scheduled write has immediate data, as NCCL's do, so that it completes a receive once it is all in place.
bool needs_receives(const LiveFlow& flow) {
  return flow.shape().verb == Verb::kSend || flow.schedule != nullptr;
}

// A scheduled flow has receives to spare, since the responder may see a completion later than the requester.
std::uint32_t receive_depth(const LiveFlow& flow) {
  return flow.shape().depth * (flow.schedule != nullptr ? 2 : 1);
}

PostStep step_for(Verb verb, std::uint32_t size) {
  PostStep step;
  step.verb = verb;
  step.size = size;
  step.swap_add = 1;
  return step;
}

}  // namespace

FlowHost::FlowHost(World& world, fabric::NodeId id, const OnEnd& on_end)
    : FlowHost(world, id, on_end, world.backend.new_application(id, Owner::kBackground)) {}

FlowHost::FlowHost(World& world, fabric::NodeId id, const OnEnd& on_end, const Application& app)
    : world_(world),
      id_(id),
      on_end_(on_end),
      verbs_(app.verbs),
      pairing_(app.pairing),
      transfers_(world, id, verbs_, "flow data"),
      psns_(world.random(id, "flow PSNs")),
      tasks_(world.queue) {}

void FlowHost::add(LiveFlow& flow, LiveFlow::End& end) {
  const QpSettings& settings = flow.shape().settings;
  const auto psn = static_cast<std::uint32_t>(psns_.below(wire::kPsnMask + 1));
  end = {&flow, this, {id_, 0, psn, &settings, settings.values().port_num}};
  new_ends_.push_back(&end);
}

bool FlowHost::is_idle(const LiveFlow::End& end) const {
  const LiveFlow& flow = *end.flow;
  const bool awaits_sends = !end.requests() && flow.receive && flow.arrived < flow.shape().count;
  return !awaits_sends && pairing_.is_idle(end.qp.qpn);
}

sim::Task<> FlowHost::create_queues(bool at_once) {
  const InstantCommands instant(world_.backend, id_, at_once);
  // Traffic turns this off again, once the handshakes are over.
  if (at_once) pairing_.set_instant(true);
  for (LiveFlow::End* end : spent_ends_) co_await destroy_queues(*end);
  spent_ends_.clear();
  if (!pd_) pd_ = verbs_.alloc_pd();
  for (LiveFlow::End* end : new_ends_) {
    end->set_up = *pd_;
    if (pd_->ok()) end->set_up = co_await create_queues(*end);
  }
}

sim::Task<Outcome> FlowHost::create_queues(LiveFlow::End& end) {
  LiveFlow& flow = *end.flow;
  const FlowShape& shape = flow.shape();
  const bool posts = end.requests() || needs_receives(flow);
  const std::uint32_t most_posted = end.requests() ? shape.depth : posts ? receive_depth(flow) : 1;
  const auto depth = static_cast<std::uint32_t>(std::min<std::uint64_t>(most_posted, shape.count));
  const verbs::Result<std::uint32_t> cq = co_await verbs_.create_cq(depth);
  if (!cq.ok()) co_return Outcome(cq);
  end.cq = cq.value();

  const verbs::QpInitAttr init{
      .pd = pd_->value(), .send_cq = end.cq, .recv_cq = end.cq, .max_send_wr = depth, .max_recv_wr = depth};
  const verbs::Result<std::uint32_t> qp = verbs_.create_qp(init);
  if (!qp.ok()) co_return Outcome(qp);
  end.qp.qpn = qp.value();
  if (end.requests())
    flow.sender = {.host = id_, .qpn = qp.value(), .peer_zone = world_.zones.of(flow.responder.qp.host)};
  if (posts) transfers_.add_qp(qp.value(), init, flow.sender);
  if (end.requests() || shape.verb == Verb::kSend) co_return Outcome();

  flow.region = transfers_.add_region(shape.size, shape.verb == Verb::kRead);
  const verbs::Result<std::uint32_t> key = co_await verbs_.reg_mr(
      init.pd, flow.region.address, shape.size, verbs::access::kRemote | verbs::access::kLocalWrite);
  if (!key.ok()) co_return Outcome(key);
  flow.region.key = key.value();
  if (flow.follower != nullptr || flow.on_all_arrived != nullptr) {
    // Where packets are placed out of order, this counts a message once as many bytes have landed.
    flow.region.region->on_placing([this, &flow, placed = std::uint64_t{0}](std::uint64_t bytes) mutable {
      placed += bytes;
      while (flow.arrived < placed / flow.shape().size) note_arrival(flow);
    });
  }
  co_return Outcome();
}

sim::Task<> FlowHost::destroy_queues(LiveFlow::End& end) {
  // A reset of the device may have lost the QP already.
  if (verbs_.true_qp_state(end.qp.qpn) == verbs::QpState::kRts) world_.backend.note_qp_freed(id_);
  pairing_.part(end.qp.qpn);
  co_await verbs_.destroy_qp(end.qp.qpn);
  co_await verbs_.destroy_cq(end.cq);
  transfers_.remove_idle_qp(end.qp.qpn);
  if (end.requests() || !end.flow->region.region) co_return;
  co_await verbs_.dereg_mr(end.flow->region.key);
  end.flow->region = {};
}

sim::Task<> FlowHost::connect(bool at_once) {
  const InstantCommands instant(world_.backend, id_, at_once);
  for (LiveFlow::End* end : new_ends_) {
    if (end->flow->record.has_ended()) continue;
    verbs::QpAttr attributes = attributes_towards(world_, end->qp, end->peer().qp);
    if (const auto priority = end->flow->shape().priority) set_priority(attributes.ah_attr, *priority);
    const Pairing::Joining joining{end->qp.qpn, verbs::QpType::kRc, attributes, end->qp.settings->mask};
    end->set_up = co_await pairing_.join(joining);
  }
}

sim::Task<> FlowHost::join(LiveFlow::End& end) {
  if (end.flow->record.has_ended()) co_return;
  const LiveFlow::End& peer = end.peer();
  const verbs::QpAttr attributes = attributes_towards(world_, end.qp, peer.qp);
  if (!end.requests()) {
    end.set_up = co_await pairing_.offer(end.qp.qpn, attributes);
    co_return;
  }
  // A responder in another zone may be at work now. If its offer fails, it refuses the connection.
  if (world_.zones.of(peer.qp.host) == world_.zones.of(id_) && !peer.set_up.ok()) co_return;
  const Pairing::Joining joining{.qpn = end.qp.qpn, .attributes = attributes, .lets_peer_send_first = false};
  end.set_up = co_await pairing_.join(joining);
}

void FlowHost::start(const LiveFlow::End& end, sim::Time origin) {
  LiveFlow& flow = *end.flow;
  if (flow.record.has_ended() || flow.is_held) return;
  if (end.requests()) {
    tasks_.add(send(flow, origin + flow.record.flow.start));
  } else if (needs_receives(flow)) {
    tasks_.add(receive(flow));
  }
}

sim::Task<> FlowHost::send(LiveFlow& flow, sim::Time start) {
  co_await sim::Sleep(world_.queue, start - world_.queue.now());
  const FlowShape& shape = flow.shape();
  flow.request = step_for(shape.verb, shape.size);
  if (flow.schedule != nullptr && shape.verb == Verb::kWrite) flow.request.imm = 0;
  for (std::uint64_t posted = 0; flow.completed < shape.count;) {
    if (const std::optional<Finished> finished = transfers_.poll(flow.requester.cq)) {
      const verbs::WcStatus status = finished->completion.status;
      if (!finished->completion.ok()) co_return finish(flow, base::name_of(verbs::kWcStatuses, status));
      ++flow.completed;
      if (flow.schedule != nullptr) flow.schedule->note_completion(flow);
    } else if (const std::optional<std::uint32_t> size = take_message(flow, posted)) {
      flow.last_post = world_.queue.now();
      if (posted++ == 0) flow.record.started = flow.last_post;
      const Outcome outcome = post(flow, *size);
      if (!outcome.ok()) co_return finish(flow, base::name_of(verbs::kErrors, outcome.error), outcome.why);
    } else if (posted == flow.completed && flow.is_starved) {
      co_return finish(flow, RunResult::FlowOutcome::kStarved);
    } else {
      co_await verbs_.cq_activity(flow.requester.cq).wait();
    }
  }
  flow.record.duration = world_.queue.now() - flow.record.started;
  finish(flow, RunResult::FlowOutcome::kSuccess);
}

void FlowHost::finish(LiveFlow& flow, std::string_view outcome, const std::string& detail) {
  flow.record.retransmits = world_.backend.retransmits_of(id_, flow.requester.qp.qpn);
  on_end_(flow, outcome, detail);
}

Outcome FlowHost::post(const LiveFlow& flow, std::uint32_t size) {
  Target target{.size = size};
  if (flow.region.region) target.aim_at(flow.region);
  return transfers_.post(flow.requester.qp.qpn, flow.request, target);
}

// Keeps as many receives posted as the requester may have sends outstanding.
sim::Task<> FlowHost::receive(LiveFlow& flow) {
  const FlowShape& shape = flow.shape();
  flow.receive =
      std::make_unique<PostStep>(step_for(Verb::kRecv, shape.verb == Verb::kSend ? shape.size : 0));
  for (std::uint64_t posted = 0, received = 0; received < shape.count;) {
    if (const std::optional<Finished> finished = transfers_.poll(flow.responder.cq)) {
      if (!finished->completion.ok()) co_return;
      ++received;
      note_arrival(flow);
    } else if (posted < shape.count && posted - received < receive_depth(flow)) {
      if (!transfers_.post(flow.responder.qp.qpn, *flow.receive, {}).ok()) co_return;
      ++posted;
    } else {
      co_await verbs_.cq_activity(flow.responder.cq).wait();
    }
  }
}

// A follower's requester is on this host.
void FlowHost::note_arrival(LiveFlow& flow) {
  ++flow.arrived;
  if (flow.schedule != nullptr) flow.schedule->note_arrival(flow);
  if (flow.on_all_arrived != nullptr && flow.arrived == flow.shape().count) (*flow.on_all_arrived)(flow);
  if (flow.follower == nullptr) return;
  const bool is_answer = flow.follower->record.flow.goes_first && !flow.record.flow.goes_first;
  if (is_answer) world_.journal.add_round_trip(world_.queue.now() - flow.follower->last_post);
  wake(*flow.follower);
}

}  // namespace rdmasim::scenarios
