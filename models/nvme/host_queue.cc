#include "models/nvme/host_queue.h"

#include <fmt/core.h>

#include <utility>

#include "models/base/text.h"
#include "models/wire/nvme_commands.h"
#include "sim/timer.h"

namespace rdmasim::nvme {
namespace {

using wire::NvmeSgl;

// As in Linux, a command ID has a slot's index in its low bits and a count of the slot's uses above them.
constexpr unsigned kIndexBits = 12;

}  // namespace

sim::Task<std::string> HostQueue::serve() {
  const Link::CapsuleReceiver receiver = std::bind_front(&HostQueue::on_capsule, this);
  std::string why = co_await link_.serve(receiver);
  for (Slot& slot : slots_) slot.answered.notify();
  co_return why;
}

void HostQueue::on_capsule(const base::Payload& capsule, std::optional<std::uint32_t> invalidated) {
  if (capsule.size() < wire::NvmeResponse::kSize) {
    link_.fail("a capsule was shorter than a response");
    return;
  }
  const auto response = wire::decode<wire::NvmeResponse>(capsule.bytes());
  const std::size_t index = response.command_id % (1U << kIndexBits);
  if (index >= slots_.size() ||
      std::exchange(slots_[index].awaited_id, std::nullopt) != response.command_id) {
    link_.fail(fmt::format("a response came for command {}, which is not outstanding", response.command_id));
    return;
  }
  Slot& slot = slots_[index];
  const auto finish = [&slot, response] {
    slot.response = response;
    slot.answered.notify();
  };
  // As in Linux, a command completes only once its key is invalid. If the target's response did not
  // invalidate the key, the host does.
  if (invalidated && (!slot.buffer || invalidated != slot.key)) {
    link_.fail(fmt::format("the response to command {} invalidated a key that is not the command's",
                           response.command_id));
  } else if (slot.buffer && !invalidated) {
    link_.invalidate(*slot.key, finish);
  } else {
    finish();
  }
}

std::uint16_t HostQueue::take_slot() {
  if (free_slots_.empty()) {
    slots_.emplace_back(environment_.queue);
    return static_cast<std::uint16_t>(slots_.size() - 1);
  }
  const std::uint16_t index = free_slots_.back();
  free_slots_.pop_back();
  return index;
}

sim::Task<HostQueue::Reply> HostQueue::execute(Request request) {
  sim::Semaphore::Turn turn(room_);
  co_await turn;
  if (link_.has_failed()) co_return Reply();
  const std::uint16_t index = take_slot();
  Reply reply = co_await execute_in(index, std::move(request));
  free_slots_.push_back(index);
  co_return reply;
}

sim::Task<HostQueue::Reply> HostQueue::execute_in(std::uint16_t index, Request request) {
  Slot& slot = slots_[index];
  verbs::Verbs& verbs = environment_.verbs;
  wire::NvmeCommand& command = request.command;
  command.id = static_cast<std::uint16_t>(slot.uses++ << kIndexBits | index);
  const auto length = static_cast<std::uint32_t>(request.data.size()) + request.length_to_fetch;
  const bool in_capsule = !request.data.empty() && length <= limits_.in_capsule_data;

  std::optional<base::Buffer>& buffer = slot.buffer;
  if (in_capsule) {
    command.sgl = {.length = length, .type = NvmeSgl::kInCapsule};
  } else if (length > 0) {
    if (!slot.key) {
      const verbs::Result<std::uint32_t> key = co_await verbs.alloc_mr(environment_.pd);
      if (!key.ok()) {
        link_.fail(key.why);
        co_return Reply();
      }
      slot.key = key.value();
    }
    buffer.emplace(environment_.memory, base::Memory(length));
    buffer->write(0, request.data);
    slot.key = transport::next_key(*slot.key);
    link_.register_buffer(*slot.key, *buffer);
    command.sgl = {buffer->address(), length, *slot.key, NvmeSgl::kKeyedInvalidate};
  }
  base::Payload capsule = payload_of(command);
  if (in_capsule) capsule.append(request.data);
  slot.awaited_id = command.id;
  slot.response.reset();
  link_.send(capsule);

  sim::Timer patience(environment_.queue, [this, &command] {
    if (link_.has_failed()) return;
    const std::string name = wire::nvme_command_name(command, wire::type_of_queue(limits_.qid));
    const std::string timeout = base::format_time(limits_.timeout);
    environment_.report(
        fmt::format("NVMe {} {:#x} on queue {} times out after {}", name, command.id, limits_.qid, timeout));
    link_.fail(fmt::format("{} got no response in {}", name, timeout));
  });
  if (request.has_queue_timeout) patience.set_after(limits_.timeout);
  while (!slot.response && !link_.has_failed()) co_await slot.answered.wait();

  Reply reply;
  if (!slot.response) co_return reply;
  reply.response = *slot.response;
  reply.is_answered = true;
  if (buffer) reply.data = buffer->read(0, request.length_to_fetch);
  buffer.reset();
  co_return reply;
}

sim::Task<> HostQueue::release() {
  // NOLINTNEXTLINE(modernize-loop-convert): an iterator must not be held across a wait
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const std::optional<std::uint32_t> key = slots_[index].key;
    if (key) co_await environment_.verbs.dereg_mr(*key);
  }
}

}  // namespace rdmasim::nvme
