#include <fmt/core.h>

#include <algorithm>

#include "scenarios/run/perform.h"

namespace rdmasim::scenarios {
namespace {

using driver::CmEventType;
using driver::CmId;
using driver::Outcome;
using Verb = CmStep::Verb;

bool is(const HostEvent& event, CmEventType type) {
  return event.name == base::name_of(driver::kCmEvents, type);
}

// The CM pads private data with zeros, and does not say how much of it the sender gave.
std::string without_padding(const base::Bytes& data) {
  std::string text(data.begin(), data.end());
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

std::string describe(const HostEvent& event) {
  if (event.status == 0) return std::string(event.name);
  const auto reason = static_cast<wire::RejectReason>(event.status);
  const bool has_reason = is(event, CmEventType::kRejected) && base::has_name(wire::kRejectReasons, reason);
  return fmt::format("{} with status {}{}", event.name, event.status,
                     has_reason ? fmt::format(" ({})", base::name_of(wire::kRejectReasons, reason)) : "");
}

void check_event(const Expected& expected, const HostEvent& event, const base::Bytes& private_data) {
  if ((!expected.is_any() && expected.name != event.name) ||
      expected.status.value_or(event.status) != event.status) {
    const std::string status = expected.status ? fmt::format(" with status {}", *expected.status) : "";
    throw StepFailure(fmt::format("expected {}{}, got {}", expected.name, status, describe(event)));
  }
  if (expected.private_data && without_padding(*expected.private_data) != without_padding(private_data)) {
    throw StepFailure(fmt::format("expected private data {}, got {}",
                                  quoted(without_padding(*expected.private_data)),
                                  quoted(without_padding(private_data))));
  }
}

// The next event of a connection that says how setting it up has ended.
sim::Task<const HostEvent*> await_result(HostState& host, CmId id) {
  for (;;) {
    const HostEvent* const event = host.events.take_next_of(id);
    if (event == nullptr) {
      co_await host.events.arrival().wait();
    } else if (!is(*event, CmEventType::kAddrResolved) && !is(*event, CmEventType::kRouteResolved)) {
      co_return event;
    }
  }
}

sim::Task<Outcome> prepare_qp(HostState& host, const CmStep& step, CmId id) {
  Outcome outcome = co_await host.create_qp(step.shape);
  if (!outcome.ok()) co_return outcome;
  HostQp& qp = *host.latest_qp();
  qp.connection = id;
  outcome = co_await host.app.cm.attach_qp(id, qp.qpn, qp.init.srq.has_value());
  for (std::uint64_t i = 0; step.recv && i < step.recv->count && outcome.ok(); ++i) {
    outcome = host.transfers.post(qp.qpn, *step.recv, {});
  }
  co_return outcome;
}

sim::Task<> connect(HostState& host, const CmStep& step) {
  driver::ConnParam param = step.param;
  param.path_mtu = step.path_mtu.value_or(path_mtu_between(host.world, host.id, step.to));
  param.path = host.world.scenario.path;
  param.path.sl = step.sl.value_or(param.path.sl);
  param.delay_before_rtu = step.after;

  const CmId id = host.app.cm.resolve(host.world.backend.address(step.to, 1).ip, step.port);
  Outcome outcome = co_await prepare_qp(host, step, id);
  if (outcome.ok()) outcome = host.app.cm.connect(id, param);
  if (!outcome.ok()) co_return check_outcome(step.expect, outcome);
  host.latest_qp()->peer_host = step.to;
  host.waiting_for =
      fmt::format("an answer from port {} of {}", step.port, host.world.scenario.name_of(step.to));
  const HostEvent* const result = co_await await_result(host, id);
  check_event(step.expect, *result, result->private_data);
}

sim::Task<> refuse_unwanted(HostState& host, Listener& listener) {
  co_await sim::Sleep(host.world.queue, 0);
  for (; !listener.requests.empty(); listener.requests.pop_front())
    host.app.cm.reject(listener.requests.front().id, {});
}

sim::Task<> answer(HostState& host, const CmStep& step) {
  Listener& listener = host.listeners[step.port];
  host.app.cm.listen(step.port);
  host.waiting_for = fmt::format("a connection request on port {}", step.port);
  while (listener.requests.empty()) co_await host.events.arrival().wait();
  const driver::CmEvent request = listener.requests.front();
  listener.requests.pop_front();
  // Its CONNECT_REQUEST, unless a `wait` has consumed that.
  host.events.take_next_of(request.id);
  if (--listener.steps_left == 0) host.background.add(refuse_unwanted(host, listener));

  host.waiting_for = "its 'after' to pass";
  co_await sim::Sleep(host.world.queue, step.after);
  Outcome outcome;
  if (step.verb == Verb::kReject) {
    outcome = host.app.cm.reject(request.id, step.param.private_data);
    const HostEvent seen{base::name_of(driver::kCmEvents, request.type)};
    co_return outcome.ok() ? check_event(step.expect, seen, request.private_data)
                           : check_outcome(step.expect, outcome);
  }

  outcome = co_await prepare_qp(host, step, request.id);
  if (outcome.ok()) outcome = co_await host.app.cm.accept(request.id, step.param);
  if (!outcome.ok()) {
    host.app.cm.reject(request.id, {});
    co_return check_outcome(step.expect, outcome);
  }
  host.waiting_for = "the RTU";
  const HostEvent* const result = co_await await_result(host, request.id);
  check_event(step.expect, *result, request.private_data);
}

sim::Task<> answer_disconnect(HostState& host, CmId id) {
  co_await sim::Sleep(host.world.queue, 0);
  co_await host.app.cm.disconnect(id);
}

void count_answers(HostState& host, const std::vector<Step>& steps, std::uint64_t times) {
  // More than any run gets through, and small enough to multiply and add.
  constexpr std::uint64_t kCountless = std::uint64_t{1} << 31;
  for (const Step& step : steps) {
    if (const auto* const loop = std::get_if<RepeatStep>(&step.action)) {
      count_answers(host, loop->steps, std::min(kCountless, times * std::min(kCountless, loop->times)));
    } else if (const auto* const cm = std::get_if<CmStep>(&step.action);
               cm != nullptr && cm->verb != Verb::kConnect) {
      host.listeners[cm->port].steps_left += times;
    }
  }
}

}  // namespace

void prepare_connections(HostState& host, const std::vector<Step>& steps) {
  count_answers(host, steps, 1);
  host.app.cm.on_event([&host](const driver::CmEvent& event) {
    if (event.type == CmEventType::kConnectRequest) {
      Listener& listener = host.listeners[event.listen_port];
      listener.requests.push_back(event);
      if (listener.steps_left == 0) host.background.add(refuse_unwanted(host, listener));
    } else if (event.type == CmEventType::kDisconnected &&
               host.world.scenario.hosts[host.id].auto_disconnect) {
      host.background.add(answer_disconnect(host, event.id));
    }
    // Last, so that a step that this wakes comes after the answer.
    host.events.add(event);
  });
}

sim::Task<> perform(HostState& host, const CmStep& step) {
  return step.verb == Verb::kConnect ? connect(host, step) : answer(host, step);
}

sim::Task<> perform(HostState& host, const DisconnectStep& step) {
  const std::optional<CmId> id = host.qp(step.qp).connection;
  if (!id)
    throw StepFailure("the QP was not made by connect or accept; 'modify_qp' to ERR ends a paired one");
  const Outcome outcome = co_await host.app.cm.disconnect(*id);
  if (!outcome.ok()) co_return check_outcome(step.expect, outcome);
  host.waiting_for = "the DREP";
  while (host.events.end_of(*id) == nullptr) co_await host.events.arrival().wait();
  const HostEvent& end = *host.events.end_of(*id);
  while (!end.consumed) host.events.take_next_of(*id);
  check_event(step.expect, end, end.private_data);
}

sim::Task<> perform(HostState& host, const WaitStep& step) {
  host.waiting_for = fmt::format("the event {}", step.event.name);
  for (;;) {
    const HostEvent* const event = host.events.take_next();
    if (event == nullptr) {
      co_await host.events.arrival().wait();
    } else if (step.event.is_any() || event->name == step.event.name) {
      co_return check_event(step.event, *event, event->private_data);
    }
  }
}

}  // namespace rdmasim::scenarios
