#include "models/driver/command_queue.h"

#include <algorithm>
#include <utility>

#include "sim/timer.h"

namespace rdmasim::driver {
namespace {

constexpr std::uint16_t kPollingToken = 0xffff;
constexpr std::uint16_t kTokenUse = 0x100;

}  // namespace

CommandQueue::CommandQueue(hca::Device& device, Monitor& monitor, sim::Time timeout)
    : device_(device),
      monitor_(monitor),
      timeout_(timeout),
      posting_(device.board().queue, 1),
      room_(device.board().queue) {}

// Reads only the last word, which holds the status and the handshake bits.
hca::Command CommandQueue::read_register() const {
  std::array<std::uint8_t, hca::Command::kSize> words{};
  const std::uint32_t last = device_.read(hca::kCommandRegisterOffset + hca::Command::kLastWord);
  wire::write_bits(words, wire::word(hca::Command::kLastWord), last);
  return wire::decode<hca::Command>(words);
}

[[gnu::flatten]] bool CommandQueue::register_is_free() const {
  const hca::Command content = read_register();
  return !content.go && content.toggle == toggle_;
}

CommandQueue::Slot* CommandQueue::free_slot() {
  const auto idle = std::find_if(slots_.begin(), slots_.end(), [](const Slot& slot) { return !slot.busy; });
  if (idle != slots_.end()) return &*idle;
  if (slots_.size() >= std::max(event_slots_, 1U)) return nullptr;
  return &slots_.emplace_back(device_.board(), static_cast<std::uint16_t>(slots_.size()));
}

hca::Command CommandQueue::post(const Request& request, Slot& slot, bool polled) {
  slot.busy = true;
  slot.status.reset();
  slot.token += kTokenUse;
  const base::ByteSpan inbox = slot.inbox.bytes(0, std::max(slot.inbox_used, request.inbox.size()));
  // The rest is zeroed, so that the device does not see the input of an earlier, longer command.
  std::fill(base::copy_bytes(request.inbox, inbox.data()), inbox.data() + inbox.size(), std::uint8_t{0});
  slot.inbox_used = request.inbox.size();
  toggle_ = !toggle_;
  polled_ = polled ? &slot : nullptr;
  const hca::Command command{.opcode = request.opcode,
                             .opcode_modifier = request.opcode_modifier,
                             .input_modifier = request.input_modifier,
                             .input = request.inbox.empty() ? request.input : slot.inbox.address(),
                             .output = request.outbox.empty() ? 0 : slot.outbox.address(),
                             .token = polled ? kPollingToken : slot.token,
                             .go = true,
                             .wants_event = !polled,
                             .toggle = toggle_};
  const auto words = wire::encode(command);
  for (std::uint32_t offset = 0; offset < words.size(); offset += 4) {
    device_.write(hca::kCommandRegisterOffset + offset,
                  static_cast<std::uint32_t>(wire::read_bits(words, wire::word(offset))));
  }
  return command;
}

sim::Task<hca::Status> CommandQueue::execute(Request& request) {
  const unsigned resets = resets_;
  {
    sim::Semaphore::Turn turn(posting_);
    co_await turn;
    while (resets == resets_ && (polled_ != nullptr || !register_is_free() || free_slot() == nullptr))
      co_await room_.wait();
  }
  if (resets != resets_) co_return hca::Status::kAborted;

  Slot& slot = *free_slot();
  const bool polled = request.polled || event_slots_ == 0;
  hca::Command command = post(request, slot, polled);
  sim::Timer patience(device_.board().queue, [&slot] {
    if (!slot.status) slot.status = hca::Status::kTimeout;
    slot.progress.notify();
  });
  patience.set_after(timeout_);
  while (!slot.status) {
    co_await slot.progress.wait();
    if (!slot.status && polled && register_is_free()) slot.status = read_register().status;
  }

  command.status = *slot.status;
  std::ranges::copy(slot.outbox.bytes(0, request.outbox.size()), request.outbox.begin());
  slot.busy = false;
  if (polled_ == &slot) polled_ = nullptr;
  room_.notify();
  monitor_.command_done(command, request.traced);
  co_return command.status;
}

hca::Status CommandQueue::execute_instantly(const Request& request) {
  if (!instant_inbox_)
    instant_inbox_ = std::make_unique<DmaBuffer>(device_.board().memory, hca::kMailboxSize);
  base::copy_bytes(request.inbox, instant_inbox_->bytes(0, request.inbox.size()).data());
  hca::Command command{.opcode = request.opcode,
                       .opcode_modifier = request.opcode_modifier,
                       .input_modifier = request.input_modifier,
                       .input = request.inbox.empty() ? request.input : instant_inbox_->address()};
  command.status = device_.execute_instantly(command);
  monitor_.instant_command_done(command);
  return command.status;
}

void CommandQueue::register_freed() {
  (polled_ != nullptr ? polled_->progress : room_).notify();
}

// An event with an outdated token belongs to a command that timed out.
void CommandQueue::command_done(std::uint16_t token, hca::Status status) {
  const std::size_t index = token % kTokenUse;
  if (index >= slots_.size() || slots_[index].token != token || slots_[index].status) return;
  slots_[index].status = status;
  slots_[index].progress.notify();
}

void CommandQueue::abort_all() {
  for (Slot& slot : slots_) {
    if (!slot.status) slot.status = hca::Status::kAborted;
    slot.progress.notify();
  }
  ++resets_;
  event_slots_ = 0;
  toggle_ = false;
  polled_ = nullptr;
  room_.notify();
}

}  // namespace rdmasim::driver
