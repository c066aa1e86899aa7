#include "models/nvme/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/base/text.h"
#include "models/wire/nvme_commands.h"

namespace rdmasim::nvme {
namespace {

using wire::NvmeCommand;
using wire::NvmeSgl;
using wire::NvmeStatus;

}  // namespace

Target::Queue::Queue(Target& target, verbs::CmId id)
    : link(target.environment_, id),
      keep_alive(target.environment_.queue, [this, &target] { target.on_keep_alive_timer(*this); }),
      storage_done(target.environment_.queue, [this] { respond_to_oldest(*this); }),
      stalled(target.environment_.queue) {}

Target::Target(Environment environment, const TargetConfig& config, Surroundings around)
    : environment_(std::move(environment)),
      config_(config),
      around_(std::move(around)),
      subsystem_(config, around_.storage, around_.membership),
      tasks_(environment_.queue) {
  environment_.cm.on_event([this](const verbs::CmEvent& event) {
    if (event.type == verbs::CmEventType::kConnectRequest) {
      on_request(event);
    } else {
      environment_.deliver(event);
    }
  });
  environment_.cm.listen({.first_port = config.port, .last_port = config.port});
}

void Target::refuse(verbs::CmId id, wire::NvmeRefusal status) {
  environment_.cm.reject(id, {.private_data = bytes_of(wire::NvmeReject{.status = status})});
}

void Target::on_request(const verbs::CmEvent& request) {
  environment_.cm.claim(request.id);
  if (const auto refusal = subsystem_.judge(request.private_data, request.initiator_depth,
                                            request.peer_may_read ? request.responder_resources : 0)) {
    refuse(request.id, *refusal);
    environment_.cm.destroy(request.id);
    return;
  }
  Queue& queue = queues_.try_emplace(request.id, *this, request.id).first->second;
  queue.state.request = wire::decode<wire::NvmeRequest>(request.private_data);
  tasks_.add(run(queue, request.initiator_depth));
}

sim::Task<bool> Target::accept(Queue& queue, std::uint8_t initiator_depth) {
  const wire::NvmeRequest& request = queue.state.request;
  const std::uint32_t receives =
      std::min<std::uint32_t>(request.hsqsize + 1U, config_.receive_queue_size.value_or(UINT16_MAX));
  // A command needs two sends, a transfer and a response. The next command can come before those have been
  // acknowledged, so each entry gets four.
  const Link::Shape shape{
      .sends = 4 * std::max<std::uint32_t>(request.hrqsize, 1) + 1,
      .receives = receives,
      .capsule_size = static_cast<std::uint32_t>(NvmeCommand::kSize) + config_.inline_data_size};
  verbs::Outcome outcome = co_await queue.link.open(shape);
  if (!outcome.ok()) {
    refuse(queue.link.id(), wire::NvmeRefusal::kNoResources);
    co_return false;
  }
  verbs::ConnParam param{
      .private_data = bytes_of(wire::NvmeReply{.crqsize = static_cast<std::uint16_t>(receives)}),
      .responder_resources = 0,
      .flow_control = true};
  param.initiator_depth = std::min(param.initiator_depth, initiator_depth);
  outcome = co_await environment_.cm.accept(queue.link.id(), param);
  if (!outcome.ok()) co_return false;
  const verbs::CmEvent event = co_await queue.link.next_event();
  co_return event.type == verbs::CmEventType::kEstablished;
}

// Commands that overtake the RTU wait in the CQ until the connection is established.
sim::Task<> Target::run(Queue& queue, std::uint8_t initiator_depth) {
  co_await sim::Sleep(environment_.queue, 0);
  const bool accepted = co_await accept(queue, initiator_depth);
  const Link::CapsuleReceiver receiver = [this, &queue](const base::Payload& capsule, auto /*invalidated*/) {
    on_capsule(queue, capsule);
  };
  if (accepted) co_await queue.link.serve(receiver);

  queue.keep_alive.stop();
  queue.storage_done.stop();
  queue.stalled.cancel();
  subsystem_.remove(queue.state);
  const std::uint16_t cntlid = std::exchange(queue.state.cntlid, 0);
  if (cntlid != 0 && queue.state.qid == 0) around_.on_controller(cntlid, false);
  for (auto& [id, other] : queues_) {
    if (cntlid != 0 && queue.state.qid == 0 && other.state.cntlid == cntlid)
      other.link.fail("its controller is gone");
  }
  co_await queue.link.close();
  queues_.erase(queue.link.id());
}

NvmeStatus Target::check_sgl(const NvmeCommand& command, std::uint64_t bytes_in_capsule) {
  const NvmeSgl& sgl = command.sgl;
  if (command.flags != NvmeCommand::kUsesSgl) return NvmeStatus::kInvalidField;
  if (sgl.type == NvmeSgl::kKeyed || sgl.type == NvmeSgl::kKeyedInvalidate) return NvmeStatus::kSuccess;
  if (sgl.type != NvmeSgl::kInCapsule) {
    const bool kind_is_known =
        sgl.type >> 4 == NvmeSgl::kKeyed >> 4 || sgl.type >> 4 == NvmeSgl::kInCapsule >> 4;
    return kind_is_known ? NvmeStatus::kInvalidField : NvmeStatus::kSglInvalidType;
  }
  if (!command.sends_data()) return NvmeStatus::kInvalidField;
  const bool fits =
      sgl.key == 0 && sgl.address <= bytes_in_capsule && sgl.length <= bytes_in_capsule - sgl.address;
  return fits ? NvmeStatus::kSuccess : NvmeStatus::kSglInvalidOffset;
}

void Target::on_capsule(Queue& queue, const base::Payload& capsule) {
  if (capsule.size() < NvmeCommand::kSize) {
    queue.link.fail("a capsule was shorter than a command");
    return;
  }
  const auto command = wire::decode<NvmeCommand>(capsule.slice(0, NvmeCommand::kSize).bytes());
  subsystem_.note_activity(queue.state.cntlid);
  const NvmeSgl& sgl = command.sgl;
  if (const NvmeStatus status = check_sgl(command, capsule.size() - NvmeCommand::kSize);
      status != NvmeStatus::kSuccess) {
    respond(queue, command, {status});
  } else if (sgl.type == NvmeSgl::kInCapsule) {
    admit(queue, command, capsule.slice(NvmeCommand::kSize + sgl.address, sgl.length));
  } else if (command.sends_data() && sgl.length > 0) {
    queue.link.read(sgl, [this, &queue, command](const base::Payload& data) { admit(queue, command, data); });
  } else {
    admit(queue, command, {});
  }
}

void Target::admit(Queue& queue, const NvmeCommand& command, const base::Payload& data) {
  if (queue.state.qid == 0) return execute(queue, command, data);
  const std::uint64_t number = ++around_.io_commands;
  sim::Time stall = 0;
  for (const Stall& fault : config_.stalls) {
    if (fault.nth.empty() || std::ranges::binary_search(fault.nth, number))
      stall = std::max(stall, fault.duration);
  }
  if (stall == 0) return execute(queue, command, data);
  environment_.report(fmt::format("stalls NVMe {} {:#x} on queue {} for {}",
                                  wire::nvme_command_name(command, wire::NvmeQueueType::kIo), command.id,
                                  queue.state.qid, stall == sim::kNever ? "good" : base::format_time(stall)));
  if (stall != sim::kNever) queue.stalled.add(execute_after(stall, queue, command, data));
}

sim::Task<> Target::execute_after(sim::Time stall, Queue& queue, NvmeCommand command, base::Payload data) {
  co_await sim::Sleep(environment_.queue, stall);
  execute(queue, command, data);
}

void Target::execute(Queue& queue, const NvmeCommand& command, const base::Payload& data) {
  const bool takes_time = config_.latency > 0 && queue.state.qid != 0;
  const sim::Time timeout = subsystem_.keep_alive_timeout(queue.state.cntlid);
  Subsystem::Answer answer = subsystem_.execute(queue.state, command, data);
  if (answer.is_withheld) return;
  const bool connects = command.is(wire::FabricsType::kConnect);
  if (connects && answer.status == NvmeStatus::kSuccess && queue.state.qid == 0)
    around_.on_controller(queue.state.cntlid, true);
  const bool changes_timeout = subsystem_.keep_alive_timeout(queue.state.cntlid) != timeout;
  if (takes_time) {
    queue.in_storage.push({environment_.queue.now() + config_.latency, command, std::move(answer)});
    queue.storage_done.set(queue.in_storage.front().until);
  } else {
    respond(queue, command, answer);
  }
  if (connects || changes_timeout || command.opcode == wire::NvmeOpcode::kKeepAlive)
    restart_keep_alive(queue);
}

void Target::respond_to_oldest(Queue& queue) {
  const Delayed done = queue.in_storage.pop();
  if (!queue.in_storage.empty()) queue.storage_done.set(queue.in_storage.front().until);
  respond(queue, done.command, done.answer);
}

void Target::respond(Queue& queue, const NvmeCommand& command, const Subsystem::Answer& answer) {
  Subsystem::Queue& state = queue.state;
  if (state.entries > 0) state.head = static_cast<std::uint16_t>((state.head + 1U) % state.entries);
  if (!answer.data.empty()) queue.link.write(answer.data, command.sgl);
  const wire::NvmeResponse response{answer.result, state.head,    state.qid,
                                    command.id,    answer.status, answer.status != NvmeStatus::kSuccess};
  const bool invalidates = command.sgl.type == NvmeSgl::kKeyedInvalidate;
  queue.link.send(payload_of(response), invalidates ? std::optional(command.sgl.key) : std::nullopt);
}

void Target::restart_keep_alive(Queue& queue) {
  const sim::Time timeout = queue.state.qid == 0 ? subsystem_.keep_alive_timeout(queue.state.cntlid) : 0;
  queue.keep_alive.set(timeout > 0 && times_keep_alives_ ? environment_.queue.now() + timeout : sim::kNever);
}

// As in Linux, the controller lives for one more period if any of its queues had a command during this one.
void Target::on_keep_alive_timer(Queue& admin_queue) {
  if (subsystem_.take_activity(admin_queue.state.cntlid)) {
    restart_keep_alive(admin_queue);
  } else {
    environment_.report(fmt::format("its NVMe keep-alive timer expires, so it closes controller {}",
                                    admin_queue.state.cntlid));
    admin_queue.link.fail("the keep-alive timer expired");
  }
}

void Target::set_keep_alive_timers(bool running) {
  times_keep_alives_ = running;
  for (auto& [id, queue] : queues_) restart_keep_alive(queue);
}

}  // namespace rdmasim::nvme
