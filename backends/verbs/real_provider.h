#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include "backends/verbs/site.h"
#include "models/verbs/provider.h"

namespace rdmasim::backends {

class RealCq;
class RealQp;
class RealSrq;

// Owns an object of libibverbs. If the library refuses to destroy the object, it stays valid.
template <class Kind, class T, auto Destroy>
class RealObject : public Kind {
 public:
  RealObject(std::uint32_t number, T* object) : Kind(number), real_(object) {}

  T* real() const { return real_.get(); }
  sim::Task<verbs::Outcome> release() override { co_return destroy(); }

 protected:
  verbs::Outcome destroy() {
    errno = 0;
    verbs::Outcome outcome = outcome_of_call(Destroy(real_.get()), "libibverbs did not destroy it");
    if (outcome.ok()) std::ignore = real_.release();
    return outcome;
  }

 private:
  Handle<T, Destroy> real_;
};

// One application's part of a real device, through libibverbs. It must outlive the objects that it makes.
class RealProvider final : public verbs::Provider, sim::Pinned {
 public:
  explicit RealProvider(Site& site);

  bool makes_own_checks() const override { return true; }
  verbs::DeviceAttr device() const override;
  verbs::Result<verbs::PortAttr> port(unsigned number) const override;
  verbs::Result<wire::Gid> gid(unsigned port, unsigned index) const override;
  verbs::Result<std::uint16_t> pkey(unsigned port, unsigned index) const override;

  Made<Object> alloc_pd() override;
  sim::Task<Made<Object>> reg_mr(Object& pd, transport::Registration memory) override;
  sim::Task<Made<Object>> alloc_mr(Object& pd) override;
  sim::Task<Made<Object>> alloc_mw(Object& pd) override;
  Made<Object> create_ah(Object& pd, const verbs::AhAttr& address) override;
  sim::Task<Made<Cq>> create_cq(std::uint32_t entries) override;
  sim::Task<Made<Srq>> create_srq(Object& pd, std::uint32_t max_wr) override;
  Made<Qp> create_qp(const verbs::QpInitAttr& init, const QpParts& parts) override;

  // Null if there is none.
  RealQp* find_qp(std::uint32_t qpn) const;

  // Wakes the tasks that wait for completions, and reports the events of armed CQs.
  void spin();
  // Events for other applications' objects are ignored.
  void offer_event(const ibv_async_event& event);

  // Counts completions and events.
  std::uint64_t news() const { return news_; }
  bool has_seen_error() const;
  // Whether a signaled request on a working QP is still to complete.
  bool is_sending() const;

 private:
  friend class RealCq;
  friend class RealQp;
  friend class RealSrq;
  class Pd;
  class Mr;
  class Mw;

  // Stands for whichever key the pool has for a buffer.
  static constexpr std::uint32_t kPoolKey = UINT32_MAX;

  std::vector<ibv_sge> real_list(const transport::SgList& list, ibv_pd* pd);
  ibv_ah* address_handle(ibv_pd* pd, const verbs::AhAttr& path, std::uint8_t port);
  void tell(verbs::AsyncEventType type, std::uint32_t object);

  Site& site_;
  Handle<ibv_comp_channel, ibv_destroy_comp_channel> channel_;
  // Address handles for sends, by destination, service level, local port and GRH. They are made as needed,
  // and last as long as their domain.
  using PathKey = std::tuple<wire::Gid, std::uint8_t, std::uint8_t, bool>;
  std::map<ibv_pd*, std::map<PathKey, Handle<ibv_ah, ibv_destroy_ah>>> paths_;
  // Each object adds itself to one of these tables. Regions and windows are listed by their keys' indexes.
  std::map<std::uint32_t, ibv_mr*> regions_;
  std::map<std::uint32_t, ibv_mw*> windows_;
  std::map<std::uint32_t, RealCq*> cqs_;
  std::map<std::uint32_t, RealSrq*> srqs_;
  std::map<std::uint32_t, RealQp*> qps_;
  std::uint32_t last_number_ = 0;
  std::uint64_t news_ = 0;
  bool has_seen_error_ = false;
};

}  // namespace rdmasim::backends
