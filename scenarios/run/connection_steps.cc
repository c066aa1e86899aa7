#include <fmt/core.h>

#include "models/base/text.h"
#include "models/verbs/ib_cm.h"
#include "models/wire/ip_cm.h"
#include "models/wire/payload_fields.h"
#include "scenarios/run/listeners.h"
#include "scenarios/run/perform.h"
#include "scenarios/run/value_text.h"
#include "sim/timer.h"

namespace rdmasim::scenarios {
namespace {

using verbs::CmEventType;
using verbs::CmId;
using verbs::Outcome;

constexpr unsigned kMostRedirects = 8;

Outcome cancelled() {
  return {ECANCELED, "the ID was destroyed"};
}

// An ID is open until an event ends it or it is destroyed.
bool is_open(HostState& host, CmId id) {
  return !host.events.is_destroyed(id) && host.events.end_of(id) == nullptr;
}

void abort(HostState& host, CmId id) {
  host.app().cm.destroy(id);
  host.events.note_destroyed(id);
}

// Returns the connection's next event, or null if its ID is destroyed first. ADDR_RESOLVED is skipped, and so
// is DEVICE_REMOVAL unless the step expects it.
sim::Task<const HostEvent*> await_result(HostState& host, CmId id, const Expected& expected) {
  for (;;) {
    const HostEvent* const event = host.events.take_next_of(id);
    if (event != nullptr) {
      const bool is_aside = event->is(CmEventType::kDeviceRemoval) && expected.name != event->name;
      if (is_aside || event->is(CmEventType::kAddrResolved)) continue;
      co_return event;
    }
    if (host.events.is_destroyed(id)) co_return nullptr;
    co_await host.events.of_connection().wait(id);
  }
}

// Makes a QP that has been used as good as new, and the strand's latest.
sim::Task<Outcome> recycle_qp(Strand& strand, const Name& name, verbs::QpType type) {
  HostState& host = strand.host;
  const HostQpPtr qp = host.named_qp(name);
  if (!qp || qp->is_destroyed) co_return verbs::invalid(fmt::format("there is no QP {}", quoted(name.text)));
  if (qp->init.type != type) co_return verbs::invalid("the QP is of another type than the step's 'type'");
  strand.waiting_for = "the end of its QP's time-wait";
  const Outcome outcome = co_await host.app().cm.ib_cm()->recycle_qp(qp->qpn);
  strand.waiting_for = "a firmware command";
  if (!outcome.ok()) co_return outcome;
  if (qp->is_destroyed) co_return verbs::invalid("the QP has been destroyed");
  host.transfers().remove_qp(qp->qpn);
  host.transfers().add_qp(qp->qpn, qp->init);
  host.completions.forget({false, qp->qpn});
  *qp = {.qpn = qp->qpn, .index = qp->index, .init = qp->init, .own_cq = qp->own_cq};
  strand.latest = qp;
  co_return outcome;
}

sim::Task<Outcome> prepare_qp(Strand& strand, const auto& step, const Name& reused_qp, CmId id) {
  const QpShape& shape = step.shape;
  const std::optional<PostStep>& receives = step.recv;
  Outcome outcome;
  if (reused_qp.empty()) {
    outcome = co_await strand.create_qp(shape);
  } else {
    outcome = co_await recycle_qp(strand, reused_qp, shape.type);
  }
  if (!outcome.ok()) co_return outcome;
  HostState& host = strand.host;
  HostQp& qp = *strand.latest;
  qp.connection = id;
  if (shape.type == verbs::QpType::kUd) qp.qkey = wire::kUdpSpaceQkey;
  outcome = co_await host.app().cm.attach_qp(id, qp.qpn, qp.init.srq.has_value());
  for (std::uint64_t i = 0; receives && i < receives->count && outcome.ok(); ++i)
    outcome = host.transfers().post(qp.handle(), *receives, {});
  co_return outcome;
}

std::optional<fabric::NodeId> host_with(World& world, const wire::Gid& address) {
  const fabric::PortAddress* const port = world.backend.directory().find(address);
  return port != nullptr ? std::optional(port->host) : std::nullopt;
}

// How one attempt has ended: with an event, or else with a call that failed.
struct Attempt {
  const HostEvent* event = nullptr;
  Outcome outcome = cancelled();
};

sim::Task<Attempt> attempt_connection(Strand& strand, const ConnectStep& step, wire::Gid address, CmId id) {
  HostState& host = strand.host;
  World& world = host.world;
  strand.waiting_for = "the address and route of " + wire::format_ip(address);
  const HostEvent* const route = co_await await_result(host, id, step.expect);
  if (route == nullptr || !route->is(CmEventType::kRouteResolved)) co_return Attempt{route};

  const fabric::NodeId peer = *host_with(world, address);
  verbs::ConnParam param = step.param;
  param.path_mtu = step.path_mtu.value_or(path_mtu_between(world, host.id, peer));
  param.path = world.scenario.path;
  param.path.sl = step.sl.value_or(param.path.sl);
  strand.waiting_for = "a firmware command";
  Outcome outcome = co_await prepare_qp(strand, step, step.reused_qp, id);
  if (outcome.ok()) outcome = host.app().cm.connect(id, param);
  if (!outcome.ok()) co_return host.events.is_destroyed(id) ? Attempt() : Attempt{nullptr, outcome};

  HostQp& qp = *strand.latest;
  qp.peer_host = peer;
  strand.waiting_for =
      fmt::format("an answer from {} of {}", describe_service(step.service), world.scenario.name_of(peer));
  const HostEvent* const result = co_await await_result(host, id, step.expect);
  if (result != nullptr && result->cm.fails_the_call)
    co_return Attempt{nullptr, {-result->cm.status, "nothing listens on that port"}};
  if (result != nullptr) qp.datagram_peer = result->cm.datagram_peer;
  co_return Attempt{result};
}

// The wait ends early if the request is withdrawn or its ID is destroyed.
sim::Task<> think(HostState& host, CmId id, sim::Time duration) {
  bool over = false;
  sim::Timer timer(host.world.queue, [&] {
    over = true;
    host.events.of_connection().notify(id);
  });
  timer.set_after(duration);
  while (!over && is_open(host, id)) co_await host.events.of_connection().wait(id);
}

sim::Task<Outcome> accept(Strand& strand, const AnswerStep& step, const verbs::CmEvent& request) {
  HostState& host = strand.host;
  strand.waiting_for = "a firmware command";
  Outcome outcome = co_await prepare_qp(strand, step, step.reused_qp, request.id);
  if (outcome.ok()) {
    strand.latest->peer_host = host_with(host.world, request.peer_ip);
    strand.latest->was_accepted = true;
    outcome = co_await host.app().cm.accept(request.id, step.param);
  }
  if (!outcome.ok()) host.app().cm.reject(request.id, {});
  co_return outcome;
}

StepResult has_no_connection() {
  return failed("the QP was not made by connect or accept; 'modify_qp' changes a paired one");
}

}  // namespace

StepTask perform(Strand& strand, const ConnectStep& step) {
  HostState& host = strand.host;
  const sim::Time started = host.world.queue.now();
  wire::Gid address = ip_of(host.world, step.to);
  CmId id = 0;
  sim::Timer patience(host.world.queue, [&] { abort(host, id); });
  if (step.abort_after != sim::kNever) patience.set_after(step.abort_after);
  Attempt attempt;
  for (unsigned redirects = 0; redirects <= kMostRedirects; ++redirects) {
    id = host.app().cm.resolve({.type = step.shape.type,
                                .address = address,
                                .port = step.service.port,
                                .timeout = step.resolve_timeout,
                                .service_id = step.service.id});
    attempt = co_await attempt_connection(strand, step, address, id);
    if (!step.follow_redirects || attempt.event == nullptr || !attempt.event->cm.redirect) break;
    address = *attempt.event->cm.redirect;
  }
  if (step.shape.type != verbs::QpType::kUd) {
    host.world.journal.add_connection_attempt(
        attempt.event != nullptr && attempt.event->is(CmEventType::kEstablished), started);
  }
  if (attempt.event == nullptr) co_return compare(step.expect, attempt.outcome);
  co_return compare(step.expect, *attempt.event, attempt.event->cm);
}

StepTask perform(Strand& strand, const AnswerStep& step) {
  HostState& host = strand.host;
  const verbs::Result<Listeners::Listener*> listener = host.listeners().listener_for(step);
  if (!listener.ok()) co_return compare(step.expect, listener);
  strand.waiting_for = "a connection request on " + describe_service(step.service);
  while (listener.value()->requests.empty()) co_await listener.value()->new_request.wait();
  const verbs::CmEvent request = host.listeners().take_request(*listener.value(), step);
  const CmId id = request.id;
  host.events.take_next_of(id);
  sim::Timer patience(host.world.queue, [&] { abort(host, id); });
  if (step.abort_after != sim::kNever) patience.set_after(step.abort_after);

  strand.waiting_for = "its 'after' to pass";
  co_await think(host, id, step.after);
  Outcome outcome;
  if (is_open(host, id) && step.refusal) {
    verbs::RejectParam param = reject_param(host.world, *step.refusal, step.param.private_data);
    param.responder_resources = step.param.responder_resources;
    param.initiator_depth = step.param.initiator_depth;
    outcome = host.app().cm.reject(id, param);
    const HostEvent seen{base::name_of(verbs::kCmEvents, request.type), request};
    if (outcome.ok()) co_return compare(step.expect, seen, request);
    host.app().cm.reject(id, {});
  } else if (is_open(host, id)) {
    outcome = co_await accept(strand, step, request);
  }
  // A call that failed because the request was withdrawn is best explained by that event.
  const HostEvent* result = host.events.end_of(id);
  if (!outcome.ok() && result == nullptr)
    co_return compare(step.expect, host.events.is_destroyed(id) ? cancelled() : outcome);
  strand.has_answered = true;
  strand.waiting_for = host.world.transport.end_of_handshake;
  const HostEvent* const next = co_await await_result(host, id, step.expect);
  result = next != nullptr ? next : result;
  if (result == nullptr) co_return compare(step.expect, cancelled());
  co_return compare(step.expect, *result, request);
}

StepResult perform(Strand& strand, const ListenStep& step) {
  return compare(step.expect, strand.host.listeners().listen(step.param));
}

StepTask perform(Strand& strand, const SidrListenStep& step) {
  HostState& host = strand.host;
  const verbs::Result<Listeners::Listener*> listener =
      host.listeners().listen(listen_param(verbs::QpType::kUd, step.service));
  if (!listener.ok()) co_return compare(step.expect, listener);
  const Name new_qp;
  const Outcome outcome = co_await prepare_qp(strand, step, new_qp, listener.value()->id);
  if (outcome.ok()) host.listeners().serve(*listener.value(), step, strand.latest->qpn);
  co_return compare(step.expect, outcome);
}

StepTask perform(Strand& strand, const DisconnectStep& step, HostQp& qp) {
  HostState& host = strand.host;
  if (!qp.connection) co_return has_no_connection();
  const CmId id = *qp.connection;
  verbs::RdmaCm& cm = host.app().cm;
  sim::Task<Outcome> call =
      step.private_data.empty() ? cm.disconnect(id) : cm.ib_cm()->disconnect_with(id, step.private_data);
  const Outcome outcome = co_await std::move(call);
  if (!outcome.ok()) co_return compare(step.expect, outcome);
  strand.waiting_for = host.world.transport.end_of_disconnect;
  while (is_open(host, id)) co_await host.events.of_connection().wait(id);
  const HostEvent* const end = host.events.end_of(id);
  if (end == nullptr) co_return compare(step.expect, cancelled());
  while (!end->consumed) host.events.take_next_of(id);
  co_return compare(step.expect, *end, end->cm);
}

StepResult perform(Strand& strand, const AbortStep& /*step*/, HostQp& qp) {
  if (!qp.connection) return has_no_connection();
  abort(strand.host, *qp.connection);
  return passed();
}

StepTask perform(Strand& strand, const AltPathStep& step, HostQp& qp) {
  if (!qp.connection) co_return has_no_connection();
  const CmId id = *qp.connection;
  strand.waiting_for = "the APR";
  const verbs::Result<wire::AprStatus> status =
      co_await strand.host.app().cm.load_alternate_path(id, step.ports);
  if (!status.ok()) co_return compare(step.expect, status);
  const std::string_view got = base::name_of(wire::kAprStatuses, status.value());
  if (step.expect.is_any() || step.expect.name == got) co_return passed();
  co_return failed(fmt::format("expected {}, got an APR with status {} ({})", step.expect.name,
                               static_cast<int>(status.value()), got));
}

}  // namespace rdmasim::scenarios
