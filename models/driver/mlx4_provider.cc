#include "models/driver/mlx4_provider.h"

#include <algorithm>
#include <bit>

#include "models/driver/mlx4_keys.h"
#include "models/driver/mlx4_qp.h"
#include "models/verbs/simulated_port.h"

namespace rdmasim::driver {
namespace {

using hca::EventType;
using hca::Opcode;

// The device prefetches, so the driver keeps this many entries of a work queue unused.
constexpr std::uint32_t kSpareWqes = 33;

std::uint8_t log2_size(std::uint32_t entries) {
  return static_cast<std::uint8_t>(std::countr_zero(std::bit_ceil(entries)));
}

hca::ServiceType service_for(QpType type) {
  if (type == QpType::kRc) return hca::ServiceType::kRc;
  return type == QpType::kUc ? hca::ServiceType::kUc : hca::ServiceType::kUd;
}

std::optional<AsyncEventType> qp_event_for(EventType type) {
  switch (type) {
    case EventType::kPathMigrated: return AsyncEventType::kPathMig;
    case EventType::kCommunicationEstablished: return AsyncEventType::kCommEst;
    case EventType::kSqDrained: return AsyncEventType::kSqDrained;
    case EventType::kQpCatastrophic: return AsyncEventType::kQpFatal;
    case EventType::kPathMigrationFailed: return AsyncEventType::kPathMigErr;
    case EventType::kInvalidRequest: return AsyncEventType::kQpReqErr;
    case EventType::kAccessViolation: return AsyncEventType::kQpAccessErr;
    case EventType::kLastWqeReached: return AsyncEventType::kQpLastWqeReached;
    default: return std::nullopt;
  }
}

Outcome none_left(std::string_view kind) {
  return {ENOMEM, "the device has no " + std::string(kind) + " left"};
}

}  // namespace

Mlx4Provider::Mlx4Provider(Adapter& adapter, bool traced) : adapter_(adapter), traced_(traced) {
  adapter_.add_client(*this);
}

int Mlx4Provider::error_for_too_many_entries(bool is_send) const {
  const Behaviour& behaviour = adapter_.platform().behaviour;
  const bool is_enomem =
      is_send ? behaviour.too_many_send_entries_are_enomem : behaviour.too_many_receive_entries_are_enomem;
  return is_enomem ? ENOMEM : EINVAL;
}

DeviceAttr Mlx4Provider::device() const {
  const hca::DeviceCaps& caps = adapter_.caps();
  const auto usable = [](unsigned log_count, unsigned log_reserved) {
    return (1U << log_count) - (1U << log_reserved);
  };
  return {.node_guid = adapter_.device().port(1).link().address().guid,
          .phys_port_cnt = caps.ports,
          .max_qp = usable(caps.log_max_qps, caps.log_reserved_qps),
          .max_qp_wr = (1U << caps.log_max_qp_size) - kSpareWqes,
          .max_sge = caps.max_sges,
          .max_cq = usable(caps.log_max_cqs, caps.log_reserved_cqs),
          .max_cqe = (1U << caps.log_max_cq_size) - 1,
          .max_mr = usable(caps.log_max_mpts, caps.log_reserved_mpts),
          .max_srq = usable(caps.log_max_srqs, caps.log_reserved_srqs),
          .max_srq_wr = (1U << caps.log_max_srq_size) - 1,
          .max_srq_sge = std::max(caps.max_sges - 1U, 1U),
          .max_qp_rd_atom = adapter_.platform().stack.max_responder_resources,
          .max_qp_init_rd_atom = adapter_.platform().stack.max_initiator_depth,
          .has_atomics = true,
          .max_inline_data = adapter_.device().board().config.limits.max_inline_data,
          .local_dma_lkey = caps.reserved_lkey};
}

Result<PortAttr> Mlx4Provider::port(unsigned number) const {
  const Platform& platform = adapter_.platform();
  PortAttr attributes = attributes_of_port(adapter_.device().port(number).link(), platform.infiniband,
                                           platform.pkey_table_size);
  attributes.needs_grh = platform.behaviour.needs_grh;
  return attributes;
}

Result<wire::Gid> Mlx4Provider::gid(unsigned port, unsigned /*index*/) const {
  return adapter_.device().port(port).link().address().gid;
}

Result<std::uint16_t> Mlx4Provider::pkey(unsigned /*port*/, unsigned index) const {
  const std::vector<std::uint16_t>& pkeys = adapter_.device().board().config.pkeys;
  return index < pkeys.size() ? pkeys[index] : std::uint16_t{0};
}

Provider::Made<Provider::Object> Mlx4Provider::alloc_pd() {
  const std::optional<std::uint32_t> number = adapter_.numbers().pds.take();
  if (!number) return none_left("protection domain");
  return {std::make_unique<Mlx4Domain>(adapter_, *number)};
}

sim::Task<Provider::Made<Provider::Object>> Mlx4Provider::add_key(hca::Mpt entry, Mapping pages) {
  const std::optional<std::uint32_t> key = adapter_.take_key();
  Outcome outcome = none_left("key");
  if (key) {
    entry.key = hca::mpt_key_field(*key);
    Request command = request(Opcode::kSw2HwMpt, hca::mpt_index_of(*key));
    command.put(entry);
    outcome = co_await adapter_.execute(command);
  }
  if (!outcome.ok()) {
    adapter_.unmap(pages);
    co_return outcome;
  }
  auto made = std::make_unique<Mlx4Key>(*this, *key, pages);
  if (entry.status == hca::Mpt::kFree) changing_keys[hca::mpt_index_of(*key)] = made.get();
  co_return Made<Object>(std::move(made));
}

sim::Task<Provider::Made<Provider::Object>> Mlx4Provider::reg_mr(Object& pd, transport::Registration memory) {
  const Result<Mapping> pages =
      co_await adapter_.map(memory.bus_address, memory.length, memory.address, traced_);
  if (!pages.ok()) co_return Outcome(pages);
  hca::Mpt region{.pd = pd.number(),
                  .mtt_address = pages.value().mtt_address,
                  .log_page_size = pages.value().log_page_size};
  hca::open_to(region, memory);
  co_return co_await add_key(region, pages.value());
}

sim::Task<Provider::Made<Provider::Object>> Mlx4Provider::alloc_mr(Object& pd) {
  return add_key({.status = hca::Mpt::kFree, .physical = true, .pd = pd.number()}, {});
}

sim::Task<Provider::Made<Provider::Object>> Mlx4Provider::alloc_mw(Object& pd) {
  return add_key({.status = hca::Mpt::kFree, .is_region = false, .pd = pd.number()}, {});
}

// The device never sees an address handle: the driver copies its address into each request.
Provider::Made<Provider::Object> Mlx4Provider::create_ah(Object& /*pd*/, const AhAttr& address) {
  if (const Outcome outcome = check_address(adapter_.platform(), address); !outcome.ok()) return outcome;
  return std::make_unique<Object>(++last_ah_);
}

sim::Task<Provider::Made<Provider::Cq>> Mlx4Provider::create_cq(std::uint32_t entries) {
  const hca::Board& board = adapter_.device().board();
  auto ring = std::make_unique<CompletionRing>(board.queue, board.memory, std::bit_ceil(entries + 1),
                                               adapter_.platform().behaviour, adapter_.monitor());
  const DmaBuffer& buffer = ring->ring().buffer();
  const Result<Mapping> pages =
      co_await adapter_.map(buffer.address(), buffer.size(), buffer.address(), traced_);
  if (!pages.ok()) co_return Outcome(pages);

  const std::optional<std::uint32_t> cqn = adapter_.numbers().cqs.take();
  Outcome outcome = none_left("CQ");
  if (cqn) {
    Request command = request(Opcode::kSw2HwCq, *cqn);
    command.opcode_modifier = hca::kRingIsInitialised;
    command.put(hca::CqContext{.log_size = ring->ring().log_size(),
                               .eqn = Adapter::kEqn,
                               .pages = pages.value().ring_pages(),
                               .doorbell_record = ring->doorbell_record()});
    outcome = co_await adapter_.execute(command);
  }
  if (outcome.ok()) co_return Made<Cq>(std::make_unique<Mlx4Cq>(*this, *cqn, std::move(ring), pages.value()));
  adapter_.unmap(pages.value());
  co_return outcome;
}

sim::Task<Provider::Made<Provider::Srq>> Mlx4Provider::create_srq(Object& pd, std::uint32_t max_wr) {
  const std::optional<std::uint32_t> srqn = adapter_.numbers().srqs.take();
  if (!srqn) co_return none_left("SRQ");
  Request command = request(Opcode::kSw2HwSrq, *srqn);
  command.put(hca::SrqContext{.log_size = log2_size(max_wr + 1), .srqn = *srqn, .pd = pd.number()});
  const Outcome outcome = co_await adapter_.execute(command);
  if (!outcome.ok()) co_return outcome;
  co_return Made<Srq>(std::make_unique<Mlx4Srq>(*this, *srqn, max_wr));
}

// No firmware command creates a QP: the device first sees it at RST2INIT.
Provider::Made<Provider::Qp> Mlx4Provider::create_qp(const QpInitAttr& init, const QpParts& parts) {
  if (parts.send_cq.is_lost() || parts.recv_cq.is_lost() || (parts.srq != nullptr && parts.srq->is_lost()))
    return lost_in_reset();
  const std::uint32_t deepest = (1U << adapter_.caps().log_max_qp_size) - kSpareWqes;
  const Outcome fits =
      at_most("the send queue's depth", init.max_send_wr, deepest / init.entries_per_send_wr);
  if (!fits.ok()) return fits;
  const std::optional<std::uint32_t> qpn = adapter_.numbers().qps.take();
  if (!qpn) return none_left("QP");
  const hca::QpContext fixed{
      .service = service_for(init.type),
      .pd = init.pd,
      .log_rq_size = log2_size(init.srq ? 0 : init.max_recv_wr),
      .log_sq_size = log2_size(init.max_send_wr * init.entries_per_send_wr + kSpareWqes),
      .reserved_lkey = true,
      .local_qpn = *qpn,
      .send_cqn = init.send_cq,
      .receive_cqn = init.recv_cq,
      .uses_srq = init.srq.has_value(),
      .srqn = init.srq.value_or(0)};
  return {std::make_unique<Mlx4Qp>(*this, init, parts, fixed)};
}

std::size_t Mlx4Provider::qps_on_device() const {
  return static_cast<std::size_t>(std::ranges::count_if(
      qps, [this](const auto& entry) { return adapter_.device().peek_qp(entry.first).has_value(); }));
}

hca::QpContext Mlx4Provider::full_context(std::uint32_t qpn, const QpAttr& attributes) const {
  const Mlx4Qp* const qp = find_qp(qpn);
  QpShadow scratch = qp != nullptr ? qp->shadow() : QpShadow();
  apply_attributes(adapter_.platform(), scratch, attributes, ~attr::kAltPath);
  return scratch.context;
}

void Mlx4Provider::on_eqe(const hca::Eqe& event) {
  using Type = AsyncEventType;
  if (event.type == EventType::kPortChange) {
    raise({event.subtype == hca::Eqe::kPortActive ? Type::kPortActive : Type::kPortErr, event.port});
  } else if (event.type == EventType::kCompletion || event.type == EventType::kCqError) {
    if (cqs.contains(event.object))
      raise({event.type == EventType::kCqError ? Type::kCqErr : Type::kCqEvent, event.object});
  } else if (event.type == EventType::kSrqLimit) {
    if (srqs.contains(event.object)) raise({Type::kSrqLimitReached, event.object});
  } else if (const std::optional<Type> type = qp_event_for(event.type)) {
    Mlx4Qp* const qp = find_qp(event.object);
    if (qp != nullptr && (*type != Type::kSqDrained || qp->note_drained())) raise({*type, event.object});
  }
}

void Mlx4Provider::on_device_lost() {
  lost_at_ = adapter_.device().board().queue.now();
  for (const auto& [qpn, qp] : qps) {
    if (qp->has_requests()) unflushed_qps_.insert(qpn);
  }
  for (const auto& [cqn, cq] : cqs) cq->activity().notify();
  raise({AsyncEventType::kDeviceFatal});
}

std::optional<WorkCompletion> Mlx4Provider::flush_in_software(const Mlx4Cq& cq) {
  for (auto qpn = unflushed_qps_.begin(); qpn != unflushed_qps_.end();) {
    Mlx4Qp* const qp = find_qp(*qpn);
    if (qp == nullptr || !qp->has_requests()) {
      qpn = unflushed_qps_.erase(qpn);
    } else if (const std::optional<std::uint64_t> wr_id = qp->retire_oldest_on(cq)) {
      return WorkCompletion{
          .wr_id = *wr_id, .status = WcStatus::kWrFlushErr, .qp_num = *qpn, .completed_at = lost_at_};
    } else {
      ++qpn;
    }
  }
  return std::nullopt;
}

}  // namespace rdmasim::driver
