#include "models/verbs/verbs.h"

#include <fmt/core.h>

#include "models/base/text.h"
#include "models/verbs/post_checks.h"

namespace rdmasim::verbs {

class Verbs::Claim : sim::Pinned {
 public:
  explicit Claim(decltype(Handle::uses) used) : used_(std::move(used)) {
    for (const std::shared_ptr<Handle>& each : used_) {
      if (each) ++each->users;
    }
  }
  ~Claim() {
    for (const std::shared_ptr<Handle>& each : used_) {
      if (each) --each->users;
    }
  }

  void hand_to(Handle& user) { user.uses = std::exchange(used_, {}); }

 private:
  decltype(Handle::uses) used_;
};

Verbs::Verbs(Provider& provider, sim::EventQueue& queue)
    : provider_(provider), checks_(!provider.makes_own_checks()), acknowledged_(queue), never_(queue) {
  provider_.on_event([this](AsyncEvent event) {
    if (const CqEntry* const cq = event.type == AsyncEventType::kCqEvent ? cqs_.find(event.object) : nullptr)
      event.channel = cq->facts;
    if (handler_) handler_(event);
  });
}

template <class AnEntry, class Object>
Result<std::uint32_t> Verbs::add(Table<AnEntry>& table, Provider::Made<Object> made, Claim& claim,
                                 decltype(AnEntry::facts) facts) {
  if (!made.ok()) return Outcome(std::move(made));
  auto entry = std::make_shared<AnEntry>();
  entry->object = std::move(made.value());
  entry->facts = std::move(facts);
  claim.hand_to(*entry);
  const std::uint32_t number = entry->object->number();
  table.entries[std::is_same_v<AnEntry, KeyEntry> ? transport::index_of_key(number) : number] =
      std::move(entry);
  return number;
}

template <class AnEntry>
sim::Task<Outcome> Verbs::destroy(Table<AnEntry>& table, std::uint32_t number) {
  const std::shared_ptr<AnEntry> entry = table.share(number);
  if (!entry) co_return table.missing();
  // Providers know nothing of completion channels, so Verbs checks those itself, even on a real device.
  if (entry->users > 0 && (checks_ || static_cast<void*>(&table) == &channels_))
    co_return Outcome{
        EBUSY, fmt::format("the {} is still used by {}", table.kind, base::counted(entry->users, "object"))};
  entry->is_being_destroyed = true;
  const Outcome outcome = co_await entry->object->release();
  if (!outcome.ok() && !entry->object->is_lost()) {
    entry->is_being_destroyed = false;
    co_return outcome;
  }
  // As in libibverbs, the object is gone from the device before the call waits.
  while (entry->unacknowledged_events > 0) co_await acknowledged_.wait();
  if constexpr (std::is_same_v<AnEntry, CqEntry>) entry->object->activity().notify();
  for (std::shared_ptr<Handle>& used : entry->uses) {
    if (used) --std::exchange(used, nullptr)->users;
  }
  // A real device may have given the number to a new object meanwhile.
  if (table.find(number) == entry.get()) table.entries.erase(number);
  co_return outcome;
}

sim::Task<Outcome> Verbs::dealloc_pd(std::uint32_t pd) {
  return destroy(pds_, pd);
}

sim::Task<Outcome> Verbs::destroy_ah(std::uint32_t ah) {
  return destroy(ahs_, ah);
}

sim::Task<Outcome> Verbs::destroy_channel(std::uint32_t channel) {
  return destroy(channels_, channel);
}

sim::Task<Outcome> Verbs::destroy_cq(std::uint32_t cq) {
  return destroy(cqs_, cq);
}

sim::Task<Outcome> Verbs::destroy_srq(std::uint32_t srq) {
  return destroy(srqs_, srq);
}

sim::Task<Outcome> Verbs::destroy_qp(std::uint32_t qpn) {
  return destroy(qps_, qpn);
}

Outcome Verbs::check_port(unsigned port) const {
  const std::uint32_t count = query_device().phys_port_cnt;
  if (port >= 1 && port <= count) return {};
  return invalid(fmt::format("there is no port {}: the device has {}", port, count));
}

Result<PortAttr> Verbs::query_port(unsigned port) const {
  if (Outcome outcome = check_port(port); !outcome.ok()) return outcome;
  return provider_.port(port);
}

Result<wire::Gid> Verbs::query_gid(unsigned port, unsigned index) const {
  const Result<PortAttr> attributes = query_port(port);
  if (!attributes.ok()) return Outcome(attributes);
  if (index < attributes.value().gid_tbl_len) return provider_.gid(port, index);
  return invalid(fmt::format("the port's GID table ends before entry {}", index));
}

Result<std::uint16_t> Verbs::query_pkey(unsigned port, unsigned index) const {
  const Result<PortAttr> attributes = query_port(port);
  if (!attributes.ok()) return Outcome(attributes);
  if (index < attributes.value().pkey_tbl_len) return provider_.pkey(port, index);
  return invalid(fmt::format("the port's P_Key table ends before entry {}", index));
}

std::uint32_t Verbs::local_dma_lkey() const {
  if (!local_dma_lkey_) local_dma_lkey_ = query_device().local_dma_lkey;
  return *local_dma_lkey_;
}

Verbs::Handle* Verbs::subject(EventSubject kind, std::uint32_t object) const {
  if (kind == EventSubject::kQp) return qps_.find(object);
  if (kind == EventSubject::kCq) return cqs_.find(object);
  return kind == EventSubject::kSrq ? srqs_.find(object) : nullptr;
}

void Verbs::take_event(const AsyncEvent& event) {
  if (Handle* const handle = subject(subject_of(event.type), event.object)) ++handle->unacknowledged_events;
}

Outcome Verbs::ack_events(EventSubject kind, std::uint32_t object, std::optional<std::uint32_t> count) {
  Handle* const handle = subject(kind, object);
  if (handle == nullptr) return invalid("there is no such object, or it has been destroyed");
  std::uint32_t& taken = handle->unacknowledged_events;
  if (count > taken)
    return invalid(fmt::format("it has only {} to acknowledge", base::counted(taken, "event")));
  taken -= count.value_or(taken);
  acknowledged_.notify();
  return {};
}

Result<std::uint32_t> Verbs::alloc_pd() {
  Claim nothing({});
  return add(pds_, provider_.alloc_pd(), nothing);
}

sim::Task<Result<std::uint32_t>> Verbs::add_key(std::uint32_t pd, KeyKind kind,
                                                transport::Registration memory) {
  const std::shared_ptr<PlainEntry> domain = pds_.share(pd);
  if (!domain) co_return pds_.missing();
  Claim claim({domain});
  Provider::Object& owner = *domain->object;
  sim::Task<Provider::Made<Provider::Object>> making = kind == KeyKind::kRegion
                                                           ? provider_.reg_mr(owner, memory)
                                                       : kind == KeyKind::kWindow ? provider_.alloc_mw(owner)
                                                                                  : provider_.alloc_mr(owner);
  Provider::Made<Provider::Object> made = co_await std::move(making);
  co_return add(kind == KeyKind::kWindow ? windows_ : regions_, std::move(made), claim, kind);
}

sim::Task<Result<std::uint32_t>> Verbs::reg_mr(std::uint32_t pd, std::uint64_t address, std::uint64_t length,
                                               std::uint32_t access_flags,
                                               std::optional<std::uint64_t> iova) {
  constexpr std::uint64_t kPageSize = 4096;
  const bool is_written = (access_flags & access::kLocalWrite) != 0;
  if (checks_ && transport::needs_local_write(access_flags) && !is_written)
    co_return invalid("remote write and atomic access need local write access");
  if (iova.value_or(address) % kPageSize != address % kPageSize)
    co_return invalid("the iova and the address lie at different places in their pages");
  const transport::Registration memory{iova.value_or(address), length, access_flags, address};
  co_return co_await add_key(pd, KeyKind::kRegion, memory);
}

sim::Task<Result<std::uint32_t>> Verbs::alloc_mr(std::uint32_t pd) {
  return add_key(pd, KeyKind::kFastRegion, {});
}

sim::Task<Result<std::uint32_t>> Verbs::alloc_mw(std::uint32_t pd) {
  return add_key(pd, KeyKind::kWindow, {});
}

sim::Task<Outcome> Verbs::dereg_mr(std::uint32_t key) {
  const std::uint32_t index = transport::index_of_key(key);
  if (windows_.share(index)) co_return co_await destroy(windows_, index);
  // An ordinary region keeps one key for life, so a different key belongs to an earlier region with the same
  // index.
  const std::shared_ptr<KeyEntry> region = regions_.share(index);
  if (!region || (region->facts == KeyKind::kRegion && region->object->number() != key))
    co_return Outcome{EIO, "the region is not registered"};
  co_return co_await destroy(regions_, index);
}

Result<std::uint32_t> Verbs::create_ah(std::uint32_t pd, const AhAttr& address) {
  const std::shared_ptr<PlainEntry> domain = pds_.share(pd);
  if (!domain) return pds_.missing();
  Claim claim({domain});
  return add(ahs_, provider_.create_ah(*domain->object, address), claim, {pd, address});
}

std::uint32_t Verbs::create_channel() {
  Claim nothing({});
  return add(channels_, Provider::Made<Provider::Object>(std::make_unique<Provider::Object>(++last_channel_)),
             nothing)
      .value();
}

sim::Task<Result<std::uint32_t>> Verbs::create_cq(std::uint32_t entries, std::uint32_t channel) {
  const std::shared_ptr<PlainEntry> its_channel = channels_.share(channel);
  if (channel != 0 && !its_channel) co_return channels_.missing();
  if (checks_) {
    const Outcome outcome = check_cq_depth(entries, query_device());
    if (!outcome.ok()) co_return outcome;
  }
  Claim claim({its_channel});
  Provider::Made<Provider::Cq> made = co_await provider_.create_cq(entries);
  co_return add(cqs_, std::move(made), claim, channel);
}

sim::Task<Outcome> Verbs::resize_cq(std::uint32_t cq, std::uint32_t entries) {
  const std::shared_ptr<CqEntry> entry = cqs_.share(cq);
  if (!entry) co_return cqs_.missing();
  const Outcome outcome = checks_ ? check_cq_depth(entries, query_device()) : Outcome();
  if (!outcome.ok()) co_return outcome;
  const Claim claim({entry});
  co_return co_await entry->object->resize(entries);
}

Result<std::optional<WorkCompletion>> Verbs::poll_cq(std::uint32_t cq) {
  const CqEntry* const entry = cqs_.find(cq);
  if (entry == nullptr) return cqs_.missing();
  return entry->is_being_destroyed ? std::nullopt : entry->object->poll();
}

Outcome Verbs::req_notify_cq(std::uint32_t cq, bool solicited_only) {
  const std::shared_ptr<CqEntry> entry = cqs_.share(cq);
  if (!entry) return cqs_.missing();
  entry->object->arm(solicited_only);
  return {};
}

sim::Signal& Verbs::cq_activity(std::uint32_t cq) {
  const CqEntry* const entry = cqs_.find(cq);
  return entry != nullptr ? entry->object->activity() : never_;
}

sim::Task<Result<std::uint32_t>> Verbs::create_srq(std::uint32_t pd, std::uint32_t max_wr) {
  const std::shared_ptr<PlainEntry> domain = pds_.share(pd);
  if (!domain) co_return pds_.missing();
  const Outcome outcome = checks_ ? at_most("the SRQ's depth", max_wr, query_device().max_srq_wr) : Outcome();
  if (!outcome.ok()) co_return outcome;
  Claim claim({domain});
  Provider::Made<Provider::Srq> made = co_await provider_.create_srq(*domain->object, max_wr);
  co_return add(srqs_, std::move(made), claim);
}

sim::Task<Outcome> Verbs::arm_srq(std::uint32_t srq, std::uint32_t limit) {
  const std::shared_ptr<SrqEntry> entry = srqs_.share(srq);
  if (!entry) co_return srqs_.missing();
  co_return co_await entry->object->arm(limit);
}

Outcome Verbs::post_srq_recv(std::uint32_t srq, RecvWr wr) {
  const SrqEntry* const entry = srqs_.find(srq);
  return entry != nullptr && !entry->is_being_destroyed ? entry->object->post(std::move(wr))
                                                        : srqs_.missing();
}

Outcome Verbs::complete_shape(QpInitAttr& init) const {
  const DeviceAttr device = query_device();
  init.max_sge = init.max_sge.value_or(device.max_sge);
  init.max_inline_data = init.max_inline_data.value_or(device.max_inline_data);
  for (const Outcome& outcome :
       {at_most("the send queue's depth", init.max_send_wr, device.max_qp_wr),
        at_most("the receive queue's depth", init.srq ? 0 : init.max_recv_wr, device.max_qp_wr),
        at_most("max_sge", *init.max_sge, device.max_sge),
        at_most("max_inline_data", *init.max_inline_data, device.max_inline_data)}) {
    if (!outcome.ok()) return outcome;
  }
  return {};
}

Result<std::uint32_t> Verbs::create_qp(QpInitAttr init) {
  const std::shared_ptr<PlainEntry> domain = pds_.share(init.pd);
  const std::shared_ptr<CqEntry> send_cq = cqs_.share(init.send_cq);
  const std::shared_ptr<CqEntry> recv_cq = cqs_.share(init.recv_cq);
  const std::shared_ptr<SrqEntry> srq = init.srq ? srqs_.share(*init.srq) : nullptr;
  if (!domain) return pds_.missing();
  if (!send_cq || !recv_cq) return cqs_.missing();
  if (init.srq && !srq) return srqs_.missing();
  if (const Outcome outcome = checks_ ? complete_shape(init) : Outcome(); !outcome.ok()) return outcome;
  Claim claim({domain, send_cq, recv_cq != send_cq ? recv_cq : nullptr, srq});
  const Provider::QpParts parts{*domain->object, *send_cq->object, *recv_cq->object,
                                srq ? srq->object.get() : nullptr};
  return add(qps_, provider_.create_qp(init, parts), claim, init);
}

sim::Task<Outcome> Verbs::modify_qp(std::uint32_t qpn, QpAttr attributes, AttrMask mask) {
  const std::shared_ptr<QpEntry> entry = qps_.share(qpn);
  if (!entry) co_return qps_.missing();
  co_return co_await entry->object->modify(attributes, mask);
}

sim::Task<Result<QpAttr>> Verbs::query_qp(std::uint32_t qpn) {
  const std::shared_ptr<QpEntry> entry = qps_.share(qpn);
  if (!entry) co_return qps_.missing();
  co_return co_await entry->object->query();
}

// Only the form of the request is checked here. The device decides whether the key may be changed, and
// reports that in a completion.
Outcome Verbs::check_key_request(const SendWr& wr) const {
  using transport::index_of_key;
  if (wr.opcode == transport::SendOpcode::kLocalInvalidate) return {};
  if (!wr.registration) return invalid("the request names no memory");
  if (wr.opcode == transport::SendOpcode::kBindWindow) {
    if (!windows_.share(index_of_key(wr.rkey))) return windows_.missing();
    return regions_.share(index_of_key(wr.registration->region_key)) ? Outcome() : regions_.missing();
  }
  return regions_.share(index_of_key(wr.rkey)) ? Outcome() : regions_.missing();
}

Outcome Verbs::post_send(std::uint32_t qpn, SendWr wr) {
  const QpEntry* const entry = qps_.find(qpn);
  if (entry == nullptr || entry->is_being_destroyed) return qps_.missing();
  const QpInitAttr& init = entry->facts;
  if (init.type == QpType::kUd && !wr.ud) return invalid("a datagram needs a destination");
  if (wr.ud && wr.ah) {
    const std::shared_ptr<AhEntry> handle = ahs_.share(*wr.ah);
    if (!handle) return ahs_.missing();
    if (handle->facts.pd != init.pd) return invalid("the address handle is of another protection domain");
    wr.ud->ah = handle->facts.address;
  }
  if (transport::is_local(wr.opcode)) {
    if (Outcome outcome = check_key_request(wr); !outcome.ok()) return outcome;
  } else if (checks_) {
    if (Outcome outcome = check_send_shape(wr, init); !outcome.ok()) return outcome;
    if (wr.sg_list.size() > *init.max_sge)
      return check_sges(wr.sg_list, *init.max_sge, provider_.error_for_too_many_entries(true));
  }
  return entry->object->post_send(std::move(wr));
}

Outcome Verbs::post_recv(std::uint32_t qpn, RecvWr wr) {
  const QpEntry* const entry = qps_.find(qpn);
  if (entry == nullptr || entry->is_being_destroyed) return qps_.missing();
  if (entry->facts.srq) return invalid("the QP takes its receives from an SRQ");
  if (checks_ && wr.sg_list.size() > *entry->facts.max_sge)
    return check_sges(wr.sg_list, *entry->facts.max_sge, provider_.error_for_too_many_entries(false));
  return entry->object->post_recv(std::move(wr));
}

QpState Verbs::qp_state(std::uint32_t qpn) const {
  const QpEntry* const entry = qps_.find(qpn);
  return entry != nullptr ? entry->object->state() : QpState::kReset;
}

QpState Verbs::true_qp_state(std::uint32_t qpn) const {
  const QpEntry* const entry = qps_.find(qpn);
  return entry != nullptr ? entry->object->true_state() : QpState::kReset;
}

bool Verbs::has_stalled_send_queue(std::uint32_t qpn) const {
  const QpEntry* const entry = qps_.find(qpn);
  return entry != nullptr && entry->object->has_stalled_send_queue();
}

std::string Verbs::why_failed(std::uint32_t qpn) const {
  const QpEntry* const entry = qps_.find(qpn);
  return entry != nullptr ? entry->object->why_failed() : "";
}

}  // namespace rdmasim::verbs
