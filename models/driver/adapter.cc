#include "models/driver/adapter.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "models/base/text.h"
#include "models/hca/qp_transitions.h"

namespace rdmasim::driver {
namespace {

using hca::Opcode;
using hca::Status;

// Each event is handled as it is written, so the ring can be small.
constexpr std::uint32_t kEventRingSize = 16;
// The driver keeps the first eight QPs after the firmware's for management.
constexpr std::uint32_t kSpecialQps = 8;

int linux_errno(Status status) {
  switch (status) {
    case Status::kBadOp: return EPERM;
    case Status::kBadParam:
    case Status::kBadQpState:
    case Status::kBadPacket: return EINVAL;
    case Status::kBadSysState: return ENXIO;
    case Status::kBadResource:
    case Status::kBadResourceState:
    case Status::kBadIndex: return EBADF;
    case Status::kResourceBusy:
    case Status::kRegionBound: return EBUSY;
    case Status::kExceedsLimit:
    case Status::kBadSize: return ENOMEM;
    case Status::kBadNvmem:
    case Status::kBadSegment: return EFAULT;
    case Status::kIcmError: return ENFILE;
    case Status::kNoLocalMemory: return EAGAIN;
    case Status::kNeedsMultiFunction: return EACCES;
    default: return EIO;
  }
}

int illumos_errno(Opcode opcode, Status status) {
  const bool any_state_will_do =
      opcode == Opcode::kRst2Init || opcode == Opcode::kToErr || opcode == Opcode::kToRst;
  return status == Status::kBadQpState && !any_state_will_do ? EINVAL : EIO;
}

// After one of these fails, the device might still write to memory that the driver is about to free.
bool is_failed_close(Opcode opcode, Status status) {
  if (status == Status::kOk || status == Status::kAborted) return false;
  return opcode == Opcode::kToRst || (opcode == Opcode::kHw2SwMpt && status != Status::kRegionBound);
}

Outcome table_is_full() {
  return {ENOMEM, "the device's translation table is full"};
}

std::vector<Request> requests_to_list(std::uint64_t address, const Mapping& mapping) {
  std::vector<Request> requests;
  for (std::uint64_t i = 0; i < mapping.page_count; ++i) {
    if (i % hca::kMttEntriesPerCommand == 0) {
      requests.push_back({.opcode = Opcode::kWriteMtt, .inbox = base::Bytes(hca::kMttEntriesOffset)});
      wire::write_bits(requests.back().inbox, wire::whole(0, 8),
                       mapping.mtt_address / hca::kMttEntrySize + i);
    }
    const std::uint64_t page = ((address >> mapping.log_page_size) + i) << mapping.log_page_size;
    base::Bytes& inbox = requests.back().inbox;
    inbox.resize(inbox.size() + hca::kMttEntrySize);
    wire::write_bits(inbox, wire::whole(inbox.size() - hca::kMttEntrySize, 8), page | 1);
    ++requests.back().input_modifier;
  }
  return requests;
}

}  // namespace

Adapter::Adapter(hca::Device& device, const Platform& platform, Monitor& monitor, bool polls,
                 sim::Random keys)
    : device_(device),
      platform_(platform),
      monitor_(monitor),
      polls_(polls),
      keys_(keys),
      commands_(device, monitor, platform.stack.command_timeout),
      started_(device.board().queue),
      background_(device.board().queue) {
  device_.attach(*this);
  const auto pool = [](unsigned log_reserved, std::uint32_t skipped, unsigned log_count) {
    return NumberPool((1U << log_reserved) + skipped, 1U << log_count);
  };
  constexpr unsigned kPdBits = 24;
  numbers_ = {.pds = pool(0, 0, kPdBits),
              .qps = pool(caps_.log_reserved_qps, kSpecialQps + platform_.skipped_qps, caps_.log_max_qps),
              .cqs = pool(caps_.log_reserved_cqs, 0, caps_.log_max_cqs),
              .srqs = pool(caps_.log_reserved_srqs, 0, caps_.log_max_srqs)};
  // Each host starts at a random key index, so that one host's key is unlikely to work on another.
  const auto skipped_keys = static_cast<std::uint32_t>(keys_.below(0x1000));
  fresh_key_indexes_ = pool(caps_.log_reserved_mpts, skipped_keys, caps_.log_max_mpts);
}

Outcome Adapter::outcome_of(const Request& request, Status status) const {
  if (status == Status::kOk) return {};
  const std::string_view command = base::name_of(hca::kOpcodes, request.opcode);
  if (status == Status::kAborted) return {EIO, fmt::format("the device was reset during {}", command)};
  if (status == Status::kTimeout) {
    return {EIO, fmt::format("{} got no answer in {}", command,
                             base::format_time(platform_.stack.command_timeout))};
  }
  const std::string_view advice =
      status == Status::kBadQpState
          ? "; the device's state is not the one the driver assumed, which query_qp or cur_qp_state corrects"
          : "";
  return {platform_.stack.tells_statuses_apart ? linux_errno(status) : illumos_errno(request.opcode, status),
          fmt::format("the firmware answered {} with {} ({:#04x}){}", command,
                      base::name_of(hca::kStatuses, status), static_cast<unsigned>(status), advice)};
}

sim::Task<Outcome> Adapter::run_all(std::vector<Request>& requests) {
  for (Request& request : requests) {
    if (state_ == State::kOff) co_return outcome_of(request, Status::kAborted);
    const Status status = co_await commands_.execute(request);
    if (status != Status::kOk) co_return outcome_of(request, status);
  }
  co_return Outcome();
}

sim::Task<Outcome> Adapter::start_device() {
  device_.write(hca::kResetRegisterOffset, 1);
  std::vector<Request> queries(2);
  queries[0] = {.opcode = Opcode::kQueryFw, .outbox = base::Bytes(hca::FirmwareInfo::kSize)};
  queries[1] = {.opcode = Opcode::kQueryDevCap, .outbox = base::Bytes(hca::DeviceCaps::kSize)};
  Outcome outcome = co_await run_all(queries);
  if (!outcome.ok()) co_return outcome;
  caps_ = wire::decode<hca::DeviceCaps>(queries[1].outbox);
  const std::uint32_t first_qp = 1U << caps_.log_reserved_qps;
  events_read_ = 0;
  events_ = std::make_unique<EntryRing>(device_.board().memory, kEventRingSize);
  const std::uint64_t ring_address = events_->buffer().address();
  const std::optional<Mapping> ring = reserve_pages(ring_address, events_->buffer().size(), ring_address);
  if (!ring) co_return table_is_full();
  std::vector<Request> setup = requests_to_list(ring_address, *ring);
  constexpr std::size_t kOtherCommands = 6;
  setup.reserve(setup.size() + kOtherCommands);
  setup.insert(setup.begin(), {.opcode = Opcode::kInitHca})->put(hca::TableSizes());
  setup.push_back({.opcode = Opcode::kSw2HwEq, .input_modifier = kEqn});
  setup.back().put(hca::EqContext{.log_size = events_->log_size(), .pages = ring->ring_pages()});
  setup.push_back({.opcode = Opcode::kMapEq, .input_modifier = kEqn, .input = UINT64_MAX});
  setup.push_back({.opcode = Opcode::kConfSpecialQp, .input_modifier = first_qp});
  for (std::uint32_t port = 1; port <= caps_.ports; ++port) {
    setup.push_back({.opcode = Opcode::kInitPort, .input_modifier = port});
  }
  outcome = co_await run_all(setup);
  if (!polls_)
    commands_.use_events(1U << wire::decode<hca::FirmwareInfo>(queries[0].outbox).log_max_commands);
  co_return outcome;
}

sim::Task<> Adapter::bring_up() {
  const Outcome outcome = co_await start_device();
  if (state_ == State::kOff) co_return;
  state_ = outcome.ok() ? State::kUp : State::kDead;
  if (!outcome.ok()) {
    cause_of_death_ = "the device did not come up: " + outcome.why;
    device_.write(hca::kResetRegisterOffset, 1);
    commands_.abort_all();
  }
  started_.notify();
}

void Adapter::report_loss() {
  ++reset_count_;
  commands_.abort_all();
  monitor_.device_lost();
  for (Client* client : clients_) client->on_device_lost();
}

void Adapter::lose_device() {
  if (state_ != State::kUp) return;
  state_ = State::kStarting;
  report_loss();
  background_.add(restart());
}

void Adapter::power_off() {
  state_ = State::kOff;
  cause_of_death_ = "the host has crashed";
  background_.cancel();
  device_.write(hca::kResetRegisterOffset, 1);
  report_loss();
  started_.notify();
}

sim::Task<> Adapter::restart() {
  // The device may be in the middle of reporting its failure.
  co_await sim::Sleep(device_.board().queue, 0);
  co_await bring_up();
}

sim::Task<Status> Adapter::execute_raw(Request& request) {
  while (state_ == State::kStarting) co_await started_.wait();
  if (state_ == State::kOff) co_return Status::kAborted;
  const Status status = co_await commands_.execute(request);
  if (status == Status::kTimeout) recover_from_timeout(request);
  co_return status;
}

void Adapter::recover_from_timeout(const Request& request) {
  // A driver tests its interrupt with a NOP that completes by event, so a timeout of that command does not
  // mean that the device has failed.
  const bool tests_interrupt = request.opcode == Opcode::kNop && !request.polled && !polls_;
  if (!tests_interrupt && state_ == State::kUp) {
    // The device is reset at once, so that nothing that the failed call does next can reach the wire.
    device_.write(hca::kResetRegisterOffset, 1);
    lose_device();
  } else if (state_ == State::kDead) {
    // Without a reset the register would stay busy, and the next raw command would wait for it forever.
    device_.write(hca::kResetRegisterOffset, 1);
    commands_.abort_all();
  }
}

sim::Task<Outcome> Adapter::execute(Request& request) {
  if (state_ == State::kStarting && is_instant_) co_return Outcome{EIO, "the device is being reset"};
  while (state_ == State::kStarting) co_await started_.wait();
  if (state_ != State::kUp) co_return Outcome{EIO, cause_of_death_};
  if (is_instant_) co_return outcome_of(request, commands_.execute_instantly(request));
  request.polled =
      platform_.stack.polls_for_transitions && hca::find_qp_transition(request.opcode) != nullptr;
  const Status status = co_await commands_.execute(request);
  if (status == Status::kTimeout) recover_from_timeout(request);
  if (platform_.stack.resets_after_failed_close && is_failed_close(request.opcode, status)) lose_device();
  co_return outcome_of(request, status);
}

// Buffers are contiguous, so the pages can be as large as the device allows. But a byte's bus address and its
// IOVA must have the same offset within a page.
std::optional<Mapping> Adapter::reserve_pages(std::uint64_t address, std::uint64_t size, std::uint64_t iova) {
  const std::uint64_t last = address + std::max<std::uint64_t>(size, 1) - 1;
  const auto spanning = static_cast<unsigned>(std::bit_width(address ^ last));
  const auto alike = static_cast<unsigned>(std::countr_zero(address ^ iova));
  const unsigned log_page_size =
      std::clamp(std::min(spanning, alike), hca::kLogSmallestPage, hca::kLogLargestPage);
  const std::uint64_t count = (last >> log_page_size) - (address >> log_page_size) + 1;

  std::uint64_t first = next_mtt_;
  if (const auto reused = free_mtts_.extract(count)) {
    first = reused.mapped();
  } else if (count > hca::kMttTableSize - next_mtt_) {
    return std::nullopt;
  } else {
    next_mtt_ += count;
  }
  return Mapping{first * hca::kMttEntrySize, static_cast<std::uint8_t>(log_page_size), count};
}

void Adapter::unmap(const Mapping& mapping) {
  if (mapping.page_count > 0)
    free_mtts_.emplace(mapping.page_count, mapping.mtt_address / hca::kMttEntrySize);
}

sim::Task<Result<Mapping>> Adapter::map(std::uint64_t address, std::uint64_t size, std::uint64_t iova,
                                        bool traced) {
  while (state_ == State::kStarting && !is_instant_) co_await started_.wait();
  const std::optional<Mapping> mapping = reserve_pages(address, size, iova);
  if (!mapping) co_return table_is_full();
  std::vector<Request> requests = requests_to_list(address, *mapping);
  for (Request& request : requests) {
    request.traced = traced;
    const Outcome outcome = co_await execute(request);
    if (outcome.ok()) continue;
    unmap(*mapping);
    co_return outcome;
  }
  co_return *mapping;
}

std::optional<std::uint32_t> Adapter::take_key() {
  if (const std::optional<std::uint32_t> index = fresh_key_indexes_.take())
    return *index << transport::kKeyVariantBits | static_cast<std::uint32_t>(keys_.below(0x100));
  return spent_keys_.empty() ? std::nullopt : std::optional(transport::next_key(spent_keys_.pop()));
}

void Adapter::interrupt(std::uint32_t eqn) {
  if (eqn != kEqn) return;
  while (const std::optional<hca::Entry> entry = events_->read(events_read_)) {
    ++events_read_;
    const auto event = wire::decode<hca::Eqe>(*entry);
    if (event.type == hca::EventType::kCommandDone) {
      commands_.command_done(static_cast<std::uint16_t>(event.object), static_cast<Status>(event.status));
    } else if (event.type == hca::EventType::kLocalCatastrophic) {
      lose_device();
    } else {
      for (Client* client : clients_) client->on_eqe(event);
    }
  }
  device_.arm_eq(kEqn, events_read_);
}

std::string_view Adapter::management_datagram(std::uint8_t port, const wire::Packet& packet) {
  return datagram_handler_ ? datagram_handler_(port, packet) : "no management agent is running";
}

}  // namespace rdmasim::driver
