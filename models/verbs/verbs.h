#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "models/verbs/provider.h"
#include "sim/flat_lookup.h"

namespace rdmasim::verbs {

// One application's verbs, after libibverbs, on any kind of device. It has the handles, knows which objects
// use which, and makes every check that does not depend on the device. A Provider does the rest.
//
// Objects go by their numbers, and regions and windows by their keys. They are made in the order PD, CQ, SRQ,
// QP, and destroyed in the reverse order; one that is still in use is EBUSY. An unknown or dead handle is an
// errno. The calls that return a task may issue firmware commands, and so take time.
class Verbs : sim::Pinned {
 public:
  Verbs(Provider& provider, sim::EventQueue& queue);

  DeviceAttr query_device() const { return provider_.device(); }
  Result<PortAttr> query_port(unsigned port) const;
  Result<wire::Gid> query_gid(unsigned port, unsigned index) const;
  Result<std::uint16_t> query_pkey(unsigned port, unsigned index) const;
  std::uint32_t local_dma_lkey() const;

  // The handler must not call back.
  void on_event(std::function<void(const AsyncEvent&)> handler) { handler_ = std::move(handler); }
  // An event that the application has taken must be acknowledged. Until then, destroying its object waits.
  void take_event(const AsyncEvent& event);
  Outcome ack_events(EventSubject kind, std::uint32_t object, std::optional<std::uint32_t> count);

  Result<std::uint32_t> alloc_pd();
  sim::Task<Outcome> dealloc_pd(std::uint32_t pd);

  // Returns the region's key, which serves as L_Key and R_Key. `address` is where the device finds the
  // memory. An application that has an address space of its own gives its own address as `iova`, and requests
  // use that.
  sim::Task<Result<std::uint32_t>> reg_mr(std::uint32_t pd, std::uint64_t address, std::uint64_t length,
                                          std::uint32_t access_flags, std::optional<std::uint64_t> iova = {});
  // These allocate a region for fast registration, and a window of type 2. A work request then registers or
  // binds memory with it, under the `next_key` of its last key.
  sim::Task<Result<std::uint32_t>> alloc_mr(std::uint32_t pd);
  sim::Task<Result<std::uint32_t>> alloc_mw(std::uint32_t pd);
  // Deregisters an ordinary region, a region for fast registration, or a window.
  sim::Task<Outcome> dereg_mr(std::uint32_t key);

  Result<std::uint32_t> create_ah(std::uint32_t pd, const AhAttr& address);
  sim::Task<Outcome> destroy_ah(std::uint32_t ah);

  std::uint32_t create_channel();
  sim::Task<Outcome> destroy_channel(std::uint32_t channel);

  sim::Task<Result<std::uint32_t>> create_cq(std::uint32_t entries, std::uint32_t channel = 0);
  sim::Task<Outcome> resize_cq(std::uint32_t cq, std::uint32_t entries);
  sim::Task<Outcome> destroy_cq(std::uint32_t cq);
  Result<std::optional<WorkCompletion>> poll_cq(std::uint32_t cq);
  Outcome req_notify_cq(std::uint32_t cq, bool solicited_only);
  // The signal is notified when polling may find something, or fail. Waiting on it stands in for busy
  // polling.
  sim::Signal& cq_activity(std::uint32_t cq);

  sim::Task<Result<std::uint32_t>> create_srq(std::uint32_t pd, std::uint32_t max_wr);
  sim::Task<Outcome> arm_srq(std::uint32_t srq, std::uint32_t limit);
  sim::Task<Outcome> destroy_srq(std::uint32_t srq);
  Outcome post_srq_recv(std::uint32_t srq, RecvWr wr);

  Result<std::uint32_t> create_qp(QpInitAttr init);
  // The QP's outstanding requests, and its completions that have not been polled, are discarded.
  sim::Task<Outcome> destroy_qp(std::uint32_t qpn);
  sim::Task<Outcome> modify_qp(std::uint32_t qpn, QpAttr attributes, AttrMask mask);
  sim::Task<Result<QpAttr>> query_qp(std::uint32_t qpn);
  Outcome post_send(std::uint32_t qpn, SendWr wr);
  Outcome post_recv(std::uint32_t qpn, RecvWr wr);

  // A destroy that fails leaves the object, unless the device had lost it.
  bool has_qp(std::uint32_t qpn) const { return qps_.find(qpn) != nullptr; }
  bool has_cq(std::uint32_t cq) const { return cqs_.find(cq) != nullptr; }
  bool has_srq(std::uint32_t srq) const { return srqs_.find(srq) != nullptr; }

  // These read a QP's state without side effects, and return RESET for a QP that does not exist. The first
  // gives the driver's view, which may be out of date, and the second the device's.
  QpState qp_state(std::uint32_t qpn) const;
  QpState true_qp_state(std::uint32_t qpn) const;
  // Returns why the QP is in error if completions and events cannot say, and otherwise nothing.
  std::string why_failed(std::uint32_t qpn) const;
  // Whether the library has taken a send that it should have refused, so that no send will complete.
  bool has_stalled_send_queue(std::uint32_t qpn) const;

 private:
  // Calls that wait share ownership of the handle, since another task may destroy the object meanwhile.
  struct Handle {
    virtual ~Handle() = default;

    std::uint32_t users = 0;
    std::uint32_t unacknowledged_events = 0;
    bool is_being_destroyed = false;
    std::array<std::shared_ptr<Handle>, 4> uses;
  };
  template <class Object, class Facts = std::monostate>
  struct Entry : Handle {
    std::unique_ptr<Object> object;
    Facts facts;
  };
  template <class AnEntry>
  struct Table {
    std::string_view kind;
    sim::FlatLookup<std::uint32_t, std::shared_ptr<AnEntry>> entries;

    // These two are null if there is no such object.
    AnEntry* find(std::uint32_t number) const {
      const auto found = entries.find(number);
      return found == entries.end() ? nullptr : found->second.get();
    }
    std::shared_ptr<AnEntry> share(std::uint32_t number) const {
      const auto found = entries.find(number);
      return found == entries.end() || found->second->is_being_destroyed ? nullptr : found->second;
    }
    Outcome missing() const {
      return invalid("there is no such " + std::string(kind) + ", or it has been destroyed");
    }
  };
  // A call that makes an object holds a Claim on the objects that it will use, so that they cannot be
  // destroyed meanwhile.
  class Claim;

  enum class KeyKind : std::uint8_t { kRegion, kFastRegion, kWindow };
  struct AhFacts {
    std::uint32_t pd = 0;
    AhAttr address;
  };
  using PlainEntry = Entry<Provider::Object>;
  using KeyEntry = Entry<Provider::Object, KeyKind>;
  using AhEntry = Entry<Provider::Object, AhFacts>;
  using CqEntry = Entry<Provider::Cq, std::uint32_t>;  // with its channel
  using SrqEntry = Entry<Provider::Srq>;
  using QpEntry = Entry<Provider::Qp, QpInitAttr>;

  template <class AnEntry>
  sim::Task<Outcome> destroy(Table<AnEntry>& table, std::uint32_t number);
  template <class AnEntry, class Object>
  Result<std::uint32_t> add(Table<AnEntry>& table, Provider::Made<Object> made, Claim& claim,
                            decltype(AnEntry::facts) facts = {});
  sim::Task<Result<std::uint32_t>> add_key(std::uint32_t pd, KeyKind kind, transport::Registration memory);
  Handle* subject(EventSubject kind, std::uint32_t object) const;
  Outcome check_port(unsigned port) const;
  Outcome complete_shape(QpInitAttr& init) const;
  Outcome check_key_request(const SendWr& wr) const;

  Provider& provider_;
  bool checks_;
  std::function<void(const AsyncEvent&)> handler_;
  sim::Signal acknowledged_;
  sim::Signal never_;
  mutable std::optional<std::uint32_t> local_dma_lkey_;
  std::uint32_t last_channel_ = 0;

  // A real device's objects must be destroyed in the reverse order of these members.
  Table<PlainEntry> pds_{"protection domain"};
  Table<PlainEntry> channels_{"completion channel"};
  Table<KeyEntry> regions_{"region"};  // by the key's index, as are the windows
  Table<KeyEntry> windows_{"window"};
  Table<AhEntry> ahs_{"address handle"};
  Table<CqEntry> cqs_{"CQ"};
  Table<SrqEntry> srqs_{"SRQ"};
  Table<QpEntry> qps_{"QP"};
};

}  // namespace rdmasim::verbs
