#include "models/hca/firmware.h"

#include <array>

namespace rdmasim::hca {
namespace {

// Numbers below 2^log_reserved belong to the firmware.
Status check_number(std::uint32_t number, unsigned log_count, unsigned log_reserved) {
  if (number >> log_count != 0) return Status::kBadIndex;
  return number >> log_reserved == 0 ? Status::kBadResource : Status::kOk;
}

bool takes_modifier(Opcode opcode, std::uint8_t modifier) {
  if (opcode == Opcode::kToRst) return modifier <= 3;
  const bool has_one = opcode == Opcode::kSw2HwCq || opcode == Opcode::kHw2SwMpt ||
                       opcode == Opcode::kHw2SwEq || opcode == Opcode::kHw2SwCq ||
                       opcode == Opcode::kHw2SwSrq;
  return modifier <= (has_one ? 1 : 0);
}

}  // namespace

// A command touches only as much of a mailbox as it needs, because iPXE's mailboxes are smaller than a page.
template <class Mailbox>
std::optional<Mailbox> Firmware::load(const Command& command) const {
  std::array<std::uint8_t, Mailbox::kSize> bytes{};
  if (command.input % kMailboxSize != 0 || !board_.memory.load(command.input, bytes)) return std::nullopt;
  return wire::decode<Mailbox>(bytes);
}

template <class Mailbox>
Status Firmware::store(const Command& command, const Mailbox& mailbox) {
  if (command.opcode_modifier == kNoOutputMailbox) return Status::kOk;
  const bool stored =
      command.output % kMailboxSize == 0 && board_.memory.store(command.output, wire::encode(mailbox));
  return stored ? Status::kOk : Status::kBadSegment;
}

DeviceCaps Firmware::caps() const {
  return {.log_max_qp_size = board_.config.limits.log_queue_size,
          .log_max_responder_resources = board_.config.limits.log_responder_resources,
          .max_sges = board_.config.limits.max_sge};
}

void Firmware::stop() {
  for (NetworkPort* port : board_.ports) port->open(nullptr);
  resources_.reset();
}

void Firmware::crash() {
  if (resources_) resources_->raise({.type = EventType::kLocalCatastrophic});
  stop();
  crashed_ = true;
}

void Firmware::reset() {
  stop();
  crashed_ = false;
}

Status Firmware::execute(const Command& command) {
  if (crashed_) return Status::kInternalError;
  if (!row_of(command.opcode) || !takes_modifier(command.opcode, command.opcode_modifier))
    return Status::kBadOp;
  switch (command.opcode) {
    case Opcode::kNop: return Status::kOk;
    case Opcode::kQueryFw: return store(command, FirmwareInfo());
    case Opcode::kQueryDevCap: return store(command, caps());
    case Opcode::kInitHca: return init_hca(command);
    default: return resources_ ? execute_running(command) : Status::kBadSysState;
  }
}

Status Firmware::init_hca(const Command& command) {
  if (resources_) return Status::kBadSysState;
  const auto sizes = load<TableSizes>(command);
  if (!sizes) return Status::kBadSegment;
  if (sizes->log_qps > kCaps.log_max_qps || sizes->log_srqs > kCaps.log_max_srqs ||
      sizes->log_cqs > kCaps.log_max_cqs || sizes->log_eqs > kCaps.log_max_eqs ||
      sizes->log_mpts > kCaps.log_max_mpts) {
    return Status::kExceedsLimit;
  }
  resources_ = std::make_unique<Resources>(board_, *sizes);
  return Status::kOk;
}

Status Firmware::execute_running(const Command& command) {
  using enum Opcode;
  switch (command.opcode) {
    case kCloseHca: stop(); return Status::kOk;
    case kSyncTpt: return Status::kOk;
    case kConfSpecialQp: resources_->has_special_qps = command.input_modifier != 0; return Status::kOk;
    case kInitPort:
    case kClosePort: return switch_port(command);
    case kWriteMtt: return write_mtt(command);
    case kSw2HwMpt:
    case kQueryMpt:
    case kHw2SwMpt: return on_mpt(command);
    case kSw2HwEq:
    case kMapEq:
    case kQueryEq:
    case kHw2SwEq: return on_eq(command);
    case kSw2HwCq:
    case kQueryCq:
    case kModifyCq:
    case kHw2SwCq: return on_cq(command);
    case kSw2HwSrq:
    case kArmSrq:
    case kQuerySrq:
    case kHw2SwSrq: return on_srq(command);
    default: return on_qp(command);
  }
}

Status Firmware::switch_port(const Command& command) {
  if (command.input_modifier < 1 || command.input_modifier > kCaps.ports) return Status::kBadParam;
  board_.port(command.input_modifier).open(command.opcode == Opcode::kInitPort ? resources_.get() : nullptr);
  return Status::kOk;
}

Status Firmware::write_mtt(const Command& command) {
  const std::uint32_t count = command.input_modifier;
  if (count == 0 || count > kMttEntriesPerCommand) return Status::kBadParam;
  base::Bytes mailbox(kMttEntriesOffset + count * kMttEntrySize);
  if (!board_.memory.load(command.input, mailbox)) return Status::kBadSegment;
  const std::uint64_t first = wire::read_bits(mailbox, wire::whole(0, 8));
  if (first > kMttTableSize - count) return Status::kBadIndex;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint64_t entry =
        wire::read_bits(mailbox, wire::whole(kMttEntriesOffset + i * kMttEntrySize, 8));
    resources_->memory_table.write_mtt(first + i, entry);
  }
  return Status::kOk;
}

Status Firmware::on_mpt(const Command& command) {
  const Status number =
      check_number(command.input_modifier, resources_->sizes.log_mpts, kCaps.log_reserved_mpts);
  if (number != Status::kOk) return number;
  auto& regions = resources_->memory_table.regions();
  const auto region = regions.find(command.input_modifier);
  if ((region == regions.end()) != (command.opcode == Opcode::kSw2HwMpt)) return Status::kBadResourceState;
  if (command.opcode == Opcode::kSw2HwMpt) return add_mpt(command);
  const bool removes = command.opcode == Opcode::kHw2SwMpt;
  if (removes && region->second.window_count > 0) return Status::kRegionBound;
  const Status status = store(command, region->second);
  if (!removes || status != Status::kOk) return status;
  resources_->memory_table.unbind(region.value());
  regions.erase(region);
  return status;
}

Status Firmware::add_mpt(const Command& command) {
  const auto mpt = load<Mpt>(command);
  if (!mpt || mpt->length > UINT64_MAX - mpt->start) return Status::kBadSegment;
  const bool page_size_fits = mpt->log_page_size >= kLogSmallestPage && mpt->log_page_size <= kLogLargestPage;
  // A window starts unbound, and a region without windows.
  const bool is_sound = mpt->is_region ? mpt->physical || page_size_fits : mpt->status == Mpt::kFree;
  if (!is_sound || mpt->window_count > 0) return Status::kBadParam;
  resources_->memory_table.regions().emplace(command.input_modifier, *mpt);
  return Status::kOk;
}

Status Firmware::on_eq(const Command& command) {
  const bool maps = command.opcode == Opcode::kMapEq;
  const std::uint32_t eqn = maps ? command.input_modifier & ~kModifierFlag : command.input_modifier;
  if (eqn >> resources_->sizes.log_eqs != 0) return Status::kBadIndex;
  const auto found = resources_->eqs.find(eqn);
  if ((found == resources_->eqs.end()) != (command.opcode == Opcode::kSw2HwEq))
    return Status::kBadResourceState;
  if (command.opcode == Opcode::kSw2HwEq) return add_eq(command);
  EventQueue& eq = found->second;
  if (maps) {
    // An event type goes to one queue at most.
    for (auto& [other_eqn, other] : resources_->eqs) other.event_mask &= ~command.input;
    if (command.input_modifier == eqn) eq.event_mask |= command.input;
    return Status::kOk;
  }
  eq.context.producer = eq.ring.producer();
  const Status status = store(command, eq.context);
  if (command.opcode == Opcode::kHw2SwEq && status == Status::kOk) resources_->eqs.erase(found);
  return status;
}

Status Firmware::add_eq(const Command& command) {
  const auto context = load<EqContext>(command);
  if (!context) return Status::kBadSegment;
  if (context->log_size > kCaps.log_max_cq_size) return Status::kExceedsLimit;
  const Ring ring(resources_->memory_table, board_.memory, context->pages, context->log_size);
  if (!ring.is_mapped()) return Status::kBadSegment;
  resources_->eqs.emplace(command.input_modifier, EventQueue{*context, ring});
  return Status::kOk;
}

Status Firmware::on_cq(const Command& command) {
  const Status number =
      check_number(command.input_modifier, resources_->sizes.log_cqs, kCaps.log_reserved_cqs);
  if (number != Status::kOk) return number;
  const auto found = resources_->cqs.find(command.input_modifier);
  if ((found == resources_->cqs.end()) != (command.opcode == Opcode::kSw2HwCq))
    return Status::kBadResourceState;
  if (command.opcode == Opcode::kSw2HwCq) return add_cq(command);
  CompletionQueue& cq = found->second;
  if (command.opcode == Opcode::kModifyCq) return resize_cq(command, cq);
  if (command.opcode == Opcode::kHw2SwCq && cq.users > 0) return Status::kResourceBusy;
  cq.context.producer = cq.ring.producer();
  cq.context.consumer = resources_->consumer_index(cq);
  const Status status = store(command, cq.context);
  if (command.opcode == Opcode::kHw2SwCq && status == Status::kOk) resources_->cqs.erase(found);
  return status;
}

Status Firmware::add_cq(const Command& command) {
  const auto context = load<CqContext>(command);
  if (!context) return Status::kBadSegment;
  if (context->log_size > kCaps.log_max_cq_size) return Status::kExceedsLimit;
  if (!resources_->eqs.contains(context->eqn)) return Status::kBadResource;
  Ring ring(resources_->memory_table, board_.memory, context->pages, context->log_size);
  if (!ring.is_mapped() || !board_.memory.holds(context->doorbell_record, 8)) return Status::kBadSegment;
  if (command.opcode_modifier != kRingIsInitialised) ring.give_all_to_device();
  resources_->cqs.emplace(command.input_modifier, CompletionQueue{*context, ring});
  return Status::kOk;
}

// Entries go to the new ring from now on, and the producer index carries on. The driver moves the entries
// that it has not polled.
Status Firmware::resize_cq(const Command& command, CompletionQueue& cq) {
  const auto context = load<CqContext>(command);
  if (!context) return Status::kBadSegment;
  if (context->log_size > kCaps.log_max_cq_size) return Status::kExceedsLimit;
  if (!Ring(resources_->memory_table, board_.memory, context->pages, context->log_size).is_mapped())
    return Status::kBadSegment;
  const std::uint32_t unpolled = (cq.ring.producer() - resources_->consumer_index(cq)) & kIndexMask;
  if (unpolled >> context->log_size != 0) return Status::kBadSize;
  cq.context.pages = context->pages;
  cq.context.log_size = context->log_size;
  cq.ring.move_to(context->pages, context->log_size);
  return Status::kOk;
}

Status Firmware::on_srq(const Command& command) {
  const Status number =
      check_number(command.input_modifier, resources_->sizes.log_srqs, kCaps.log_reserved_srqs);
  if (number != Status::kOk) return number;
  const auto found = resources_->srqs.find(command.input_modifier);
  if ((found == resources_->srqs.end()) != (command.opcode == Opcode::kSw2HwSrq))
    return Status::kBadResourceState;
  if (command.opcode == Opcode::kSw2HwSrq) return add_srq(command);
  SharedReceiveQueue& srq = found->second;
  if (command.opcode == Opcode::kArmSrq) {
    if (command.input >> srq.context.log_size != 0) return Status::kBadParam;
    srq.context.limit = static_cast<std::uint16_t>(command.input);
    return Status::kOk;
  }
  if (command.opcode == Opcode::kHw2SwSrq && srq.users > 0) return Status::kResourceBusy;
  srq.context.wqe_count = static_cast<std::uint16_t>(srq.receives.size());
  const Status status = store(command, srq.context);
  if (command.opcode == Opcode::kHw2SwSrq && status == Status::kOk) resources_->srqs.erase(found);
  return status;
}

Status Firmware::add_srq(const Command& command) {
  const auto context = load<SrqContext>(command);
  if (!context) return Status::kBadSegment;
  if (context->log_size > kCaps.log_max_srq_size) return Status::kExceedsLimit;
  resources_->srqs.emplace(command.input_modifier, SharedReceiveQueue{*context});
  return Status::kOk;
}

Status Firmware::on_qp(const Command& command) {
  const std::uint32_t qpn = command.input_modifier & ~kModifierFlag;
  const Status number = check_number(qpn, resources_->sizes.log_qps, kCaps.log_reserved_qps);
  if (number != Status::kOk) return number;
  if (command.opcode != Opcode::kQueryQp) return change_qp(command, qpn, *find_qp_transition(command.opcode));
  const QueuePair* const qp = resources_->find_qp(qpn);
  return store(command, QpMailbox{.context = qp != nullptr ? qp->query() : QpContext()});
}

Status Firmware::change_qp(const Command& command, std::uint32_t qpn, const QpTransition& transition) {
  QueuePair* const qp = resources_->find_qp(qpn);
  QpContext next = qp != nullptr ? qp->query() : QpContext{.local_qpn = qpn};
  if (!transition.starts_in(next.state)) return Status::kBadQpState;
  next.state = transition.to;

  if (transition.reads_mailbox()) {
    const auto mailbox = load<QpMailbox>(command);
    if (!mailbox) return Status::kBadSegment;
    const ServiceType service = qp != nullptr ? next.service : mailbox->context.service;
    const std::uint32_t groups = transition.required | (transition.optional & mailbox->optpar);
    take_fields(next, mailbox->context, groups & fields_of(service));
    if (const Status status = check(next); status != Status::kOk) return status;
  }

  if (transition.to != QpState::kReset) {
    if (qp == nullptr) {
      resources_->set_qp(qpn, std::make_unique<QueuePair>(*resources_, next));
    } else {
      qp->change(next, (command.input_modifier & kModifierFlag) != 0);
    }
  } else if (qp != nullptr) {
    next.state = QpState::kError;
    if ((command.opcode_modifier & kDirectToReset) == 0) qp->change(next, false);
    resources_->set_qp(qpn, nullptr);
  }
  return Status::kOk;
}

Status Firmware::check(const QpContext& context) const {
  if (!base::has_name(kServiceTypes, context.service) || !base::has_name(kMigrations, context.migration)) {
    return Status::kBadParam;
  }
  if (context.log_sq_size > caps().log_max_qp_size || context.log_rq_size > caps().log_max_qp_size ||
      context.rra_max > caps().log_max_responder_resources) {
    return Status::kExceedsLimit;
  }
  if (!resources_->cqs.contains(context.send_cqn) || !resources_->cqs.contains(context.receive_cqn) ||
      (context.uses_srq && !resources_->srqs.contains(context.srqn))) {
    return Status::kBadResource;
  }
  const std::size_t pkeys = board_.pkey_table_size();
  const bool bad_pkey = context.primary.pkey_index >= pkeys || context.alternate.pkey_index >= pkeys;
  const bool bad_mtu = context.state != QpState::kInit && !wire::is_mtu_code(context.mtu);
  return bad_pkey || bad_mtu ? Status::kBadParam : Status::kOk;
}

}  // namespace rdmasim::hca
