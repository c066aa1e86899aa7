#include "backends/verbs/real_provider.h"

#include <algorithm>

#include "backends/verbs/conversions.h"
#include "backends/verbs/memlock.h"
#include "backends/verbs/real_queues.h"
#include "models/base/environment_error.h"

namespace rdmasim::backends {
namespace {

using transport::index_of_key;
using verbs::AsyncEventType;
using verbs::Outcome;
using verbs::Result;
using Object = verbs::Provider::Object;
template <class T>
using Made = verbs::Provider::Made<T>;

// Returns 0 if the queue is not in the table.
std::uint32_t number_of(const auto& queues, const auto* queue) {
  const auto found =
      std::ranges::find_if(queues, [queue](const auto& entry) { return entry.second->real() == queue; });
  return found == queues.end() ? 0 : found->first;
}

// A library that lacks the call may report ENOSYS or EPROTONOSUPPORT. Both become EOPNOTSUPP.
Outcome failure_or_lack(std::string_view call) {
  if (errno == ENOSYS || errno == EPROTONOSUPPORT) errno = EOPNOTSUPP;
  return failure_of_call(call);
}

Outcome failure_of_queue(std::string_view call, ibv_context* context, std::uint64_t entries) {
  Outcome failure = failure_of_call(call);
  blame_memlock(failure, context, entries);
  return failure;
}

}  // namespace

class RealProvider::Pd final : public RealObject<Object, ibv_pd, ibv_dealloc_pd> {
 public:
  Pd(RealProvider& owner, ibv_pd* pd) : RealObject(++owner.last_number_, pd), owner_(owner) {}
  ~Pd() override { drop_helpers(); }

  // The helper objects would keep the domain busy, so they are dropped first, unless a remaining queue may
  // need them.
  sim::Task<Outcome> release() override {
    const auto is_in_it = [this](const auto& entry) {
      return entry.second->real() != nullptr && entry.second->real()->pd == real();
    };
    if (std::ranges::none_of(owner_.qps_, is_in_it) && std::ranges::none_of(owner_.srqs_, is_in_it))
      drop_helpers();
    co_return destroy();
  }

 private:
  void drop_helpers() {
    owner_.site_.pool.forget(real());
    owner_.paths_.erase(real());
  }

  RealProvider& owner_;
};

class RealProvider::Mr final : public RealObject<Object, ibv_mr, ibv_dereg_mr> {
 public:
  Mr(RealProvider& owner, ibv_mr* mr) : RealObject(mr->rkey != 0 ? mr->rkey : mr->lkey, mr), owner_(owner) {
    owner_.regions_[index_of_key(number())] = mr;
  }
  ~Mr() override { owner_.regions_.erase(index_of_key(number())); }

 private:
  RealProvider& owner_;
};

class RealProvider::Mw final : public RealObject<Object, ibv_mw, ibv_dealloc_mw> {
 public:
  Mw(RealProvider& owner, ibv_mw* mw) : RealObject(mw->rkey, mw), owner_(owner) {
    owner_.windows_[index_of_key(number())] = mw;
  }
  ~Mw() override { owner_.windows_.erase(index_of_key(number())); }

 private:
  RealProvider& owner_;
};

RealProvider::RealProvider(Site& site) : site_(site), channel_(ibv_create_comp_channel(site.context())) {
  if (!channel_)
    throw base::EnvironmentError(failure_of_call("ibv_create_comp_channel").why +
                                 "; 'ulimit -n' may be too low");
  make_nonblocking(channel_->fd);
}

verbs::DeviceAttr RealProvider::device() const {
  verbs::DeviceAttr attributes = attributes_from(site_.limits());
  attributes.local_dma_lkey = kPoolKey;
  return attributes;
}

Result<verbs::PortAttr> RealProvider::port(unsigned number) const {
  ibv_port_attr real{};
  const std::uint8_t real_number = site_.swap_port(static_cast<std::uint8_t>(number));
  if (Outcome outcome =
          outcome_of_call(ibv_query_port(site_.context(), real_number, &real), "ibv_query_port");
      !outcome.ok())
    return outcome;
  return attributes_from(real);
}

Result<wire::Gid> RealProvider::gid(unsigned port, unsigned index) const {
  ibv_gid real{};
  const std::uint8_t real_port = site_.swap_port(static_cast<std::uint8_t>(port));
  if (ibv_query_gid(site_.context(), real_port, static_cast<int>(index), &real) != 0)
    return failure_of_call("ibv_query_gid");
  return std::to_array(real.raw);
}

Result<std::uint16_t> RealProvider::pkey(unsigned port, unsigned index) const {
  __be16 real = 0;
  const std::uint8_t real_port = site_.swap_port(static_cast<std::uint8_t>(port));
  if (ibv_query_pkey(site_.context(), real_port, static_cast<int>(index), &real) != 0)
    return failure_of_call("ibv_query_pkey");
  return ntohs(real);
}

Made<Object> RealProvider::alloc_pd() {
  ibv_pd* const pd = ibv_alloc_pd(site_.context());
  if (pd == nullptr) return failure_of_call("ibv_alloc_pd");
  return {std::make_unique<Pd>(*this, pd)};
}

sim::Task<Made<Object>> RealProvider::reg_mr(Object& pd, transport::Registration memory) {
  // Regions allow atomics by default, and a device that has none may refuse the flag.
  if (site_.limits().atomic_cap == IBV_ATOMIC_NONE) memory.access &= ~verbs::access::kRemoteAtomic;
  MrHandle region;
  const Outcome outcome =
      register_memory(region, static_cast<Pd&>(pd).real(), memory.address, memory.length, memory.access);
  if (!outcome.ok()) co_return outcome;
  co_return Made<Object>(std::make_unique<Mr>(*this, region.release()));
}

sim::Task<Made<Object>> RealProvider::alloc_mr(Object& /*pd*/) {
  co_return Outcome{EOPNOTSUPP, "only the kernel has fast registration"};
}

sim::Task<Made<Object>> RealProvider::alloc_mw(Object& pd) {
  ibv_mw* const window = ibv_alloc_mw(static_cast<Pd&>(pd).real(), IBV_MW_TYPE_2);
  if (window == nullptr) co_return failure_or_lack("ibv_alloc_mw");
  co_return Made<Object>(std::make_unique<Mw>(*this, window));
}

Made<Object> RealProvider::create_ah(Object& pd, const verbs::AhAttr& address) {
  ibv_ah_attr path = site_.path_to(address, 1);
  ibv_ah* const handle = ibv_create_ah(static_cast<Pd&>(pd).real(), &path);
  if (handle == nullptr) return failure_or_lack("ibv_create_ah");
  return {std::make_unique<RealObject<Object, ibv_ah, ibv_destroy_ah>>(++last_number_, handle)};
}

sim::Task<Made<verbs::Provider::Cq>> RealProvider::create_cq(std::uint32_t entries) {
  ibv_cq* const cq = ibv_create_cq(site_.context(), static_cast<int>(entries), nullptr, channel_.get(), 0);
  if (cq == nullptr) co_return failure_of_queue("ibv_create_cq", site_.context(), entries);
  co_return Made<Cq>(std::make_unique<RealCq>(*this, cq));
}

sim::Task<Made<verbs::Provider::Srq>> RealProvider::create_srq(Object& pd, std::uint32_t max_wr) {
  ibv_srq_init_attr init{.attr = {.max_wr = max_wr, .max_sge = device().max_srq_sge}};
  ibv_srq* const srq = ibv_create_srq(static_cast<Pd&>(pd).real(), &init);
  if (srq == nullptr) co_return failure_of_queue("ibv_create_srq", site_.context(), max_wr);
  co_return Made<Srq>(std::make_unique<RealSrq>(*this, srq));
}

// No call tells how much a device can inline, so the limits that a step leaves open are found by trial.
Made<verbs::Provider::Qp> RealProvider::create_qp(const verbs::QpInitAttr& init, const QpParts& parts) {
  const std::uint32_t most_inline = init.max_inline_data.value_or(verbs::kMaxInlineData);
  std::uint32_t sges = init.max_sge.value_or(device().max_sge);
  std::uint32_t inline_data = most_inline;
  for (;;) {
    ibv_qp_init_attr real{
        .send_cq = static_cast<RealCq&>(parts.send_cq).real(),
        .recv_cq = static_cast<RealCq&>(parts.recv_cq).real(),
        .srq = parts.srq != nullptr ? static_cast<RealSrq*>(parts.srq)->real() : nullptr,
        .cap = {init.max_send_wr, init.srq ? 0 : init.max_recv_wr, sges, init.srq ? 0 : sges, inline_data},
        .qp_type = real_type(init.type)};
    if (ibv_qp* const qp = ibv_create_qp(static_cast<Pd&>(parts.pd).real(), &real))
      return {std::make_unique<RealQp>(*this, qp)};
    const Outcome failure = failure_of_queue("ibv_create_qp", site_.context(),
                                             std::uint64_t{init.max_send_wr} + init.max_recv_wr);
    if (failure.error == EINVAL && !init.max_inline_data && inline_data > 0) {
      inline_data /= 2;
    } else if (failure.error == EINVAL && !init.max_sge && sges > 1) {
      sges /= 2;
      inline_data = most_inline;
    } else {
      return failure;
    }
  }
}

RealQp* RealProvider::find_qp(std::uint32_t qpn) const {
  const auto found = qps_.find(qpn);
  return found != qps_.end() ? found->second : nullptr;
}

std::vector<ibv_sge> RealProvider::real_list(const transport::SgList& list, ibv_pd* pd) {
  std::vector<ibv_sge> real;
  for (const transport::Sge& sge : list) {
    // To some cards a length of 0 means 2 GiB.
    if (sge.length == 0) continue;
    const auto region = regions_.find(index_of_key(sge.lkey));
    const bool is_rkey = region != regions_.end() && region->second->rkey == sge.lkey;
    const std::uint32_t given = is_rkey ? region->second->lkey : sge.lkey;
    real.push_back(
        {sge.address, sge.length, sge.lkey == kPoolKey ? site_.pool.lkey_for(pd, sge.address) : given});
  }
  return real;
}

ibv_ah* RealProvider::address_handle(ibv_pd* pd, const verbs::AhAttr& path, std::uint8_t port) {
  auto& handle = paths_[pd][{path.dgid, path.sl, port, path.is_global}];
  ibv_ah_attr real = site_.path_to(path, port);
  if (!handle) handle.reset(ibv_create_ah(pd, &real));
  return handle.get();
}

bool RealProvider::is_sending() const {
  return std::ranges::any_of(qps_, [](const auto& entry) { return entry.second->is_sending(); });
}

// siw can fail a QP with no completion and no event.
bool RealProvider::has_seen_error() const {
  return has_seen_error_ || std::ranges::any_of(qps_, [](const auto& entry) {
           return entry.second->true_state() == verbs::QpState::kErr;
         });
}

void RealProvider::tell(AsyncEventType type, std::uint32_t object) {
  ++news_;
  has_seen_error_ = has_seen_error_ || type <= AsyncEventType::kQpAccessErr;
  if (base::has_name(verbs::kAsyncEvents, type)) raise({type, object});
}

void RealProvider::spin() {
  for (const auto& [number, cq] : cqs_) cq->activity().notify();
  ibv_cq* cq = nullptr;
  void* context = nullptr;
  while (ibv_get_cq_event(channel_.get(), &cq, &context) == 0) {
    ibv_ack_cq_events(cq, 1);
    tell(AsyncEventType::kCqEvent, number_of(cqs_, cq));
  }
}

void RealProvider::offer_event(const ibv_async_event& event) {
  const auto type = static_cast<AsyncEventType>(event.event_type);
  std::uint32_t object = 0;
  if (type == AsyncEventType::kCqErr) {
    object = number_of(cqs_, event.element.cq);
  } else if (type == AsyncEventType::kSrqLimitReached) {
    object = number_of(srqs_, event.element.srq);
  } else if (type <= AsyncEventType::kPathMigErr || type == AsyncEventType::kQpLastWqeReached) {
    object = qps_.contains(event.element.qp->qp_num) ? event.element.qp->qp_num : 0;
  } else if (type == AsyncEventType::kDeviceFatal || event.element.port_num == site_.port_number()) {
    object = 1;
  }
  if (object != 0) tell(type, object);
}

}  // namespace rdmasim::backends
