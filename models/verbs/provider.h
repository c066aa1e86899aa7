#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "models/verbs/completion.h"
#include "models/verbs/device_attributes.h"
#include "models/verbs/result.h"
#include "models/verbs/work_requests.h"
#include "sim/signal.h"
#include "sim/task.h"

namespace rdmasim::verbs {

// The device-specific part of one application's verbs. Verbs is its only caller, and owns the objects that it
// makes. Verbs passes only live objects, and arguments that have passed the common checks.
class Provider {
 public:
  // The base of all objects. Protection domains, regions, windows and address handles need nothing more.
  class Object : sim::Pinned {
   public:
    explicit Object(std::uint32_t number) : number_(number) {}
    virtual ~Object() = default;

    // For a region or a window, the number is its first key.
    std::uint32_t number() const { return number_; }
    // Removes the object from the device. If that succeeds, or the object is lost, Verbs deletes it next.
    virtual sim::Task<Outcome> release() { co_return Outcome(); }
    // Whether the device has been reset since the object was made.
    virtual bool is_lost() const { return false; }

   private:
    std::uint32_t number_;
  };

  class Cq : public Object {
   public:
    using Object::Object;

    virtual std::optional<WorkCompletion> poll() = 0;
    virtual void arm(bool solicited_only) = 0;
    virtual sim::Task<Outcome> resize(std::uint32_t entries) = 0;
    virtual sim::Signal& activity() = 0;
  };

  class Srq : public Object {
   public:
    using Object::Object;

    virtual Outcome post(RecvWr wr) = 0;
    virtual sim::Task<Outcome> arm(std::uint32_t limit) = 0;
  };

  class Qp : public Object {
   public:
    using Object::Object;

    virtual sim::Task<Outcome> modify(QpAttr attributes, AttrMask mask) = 0;
    virtual sim::Task<Result<QpAttr>> query() = 0;
    virtual QpState state() const = 0;
    virtual QpState true_state() const { return state(); }
    virtual std::string why_failed() const { return {}; }
    virtual bool has_stalled_send_queue() const { return false; }
    virtual Outcome post_send(SendWr&& wr) = 0;
    virtual Outcome post_recv(RecvWr wr) = 0;
  };

  template <class T>
  using Made = Result<std::unique_ptr<T>>;

  struct QpParts {
    Object& pd;
    Cq& send_cq;
    Cq& recv_cq;
    Srq* srq = nullptr;
  };

  virtual ~Provider() = default;

  void on_event(std::function<void(const AsyncEvent&)> handler) { handler_ = std::move(handler); }
  void raise(const AsyncEvent& event) const { handler_(event); }

  // A real device makes its own checks, so that a replay shows what the device does and not what Verbs
  // expects.
  virtual bool makes_own_checks() const { return false; }

  // Libraries differ in their errno for a request with more scatter entries than its queue takes.
  virtual int error_for_too_many_entries(bool /*is_send*/) const { return EINVAL; }

  virtual DeviceAttr device() const = 0;
  // Ports count from 1.
  virtual Result<PortAttr> port(unsigned number) const = 0;
  virtual Result<wire::Gid> gid(unsigned port, unsigned index) const = 0;
  virtual Result<std::uint16_t> pkey(unsigned port, unsigned index) const = 0;

  virtual Made<Object> alloc_pd() = 0;
  virtual sim::Task<Made<Object>> reg_mr(Object& pd, transport::Registration memory) = 0;
  // These two give access to no memory until a work request registers or binds some.
  virtual sim::Task<Made<Object>> alloc_mr(Object& pd) = 0;
  virtual sim::Task<Made<Object>> alloc_mw(Object& pd) = 0;
  virtual Made<Object> create_ah(Object& pd, const AhAttr& address) = 0;
  virtual sim::Task<Made<Cq>> create_cq(std::uint32_t entries) = 0;
  virtual sim::Task<Made<Srq>> create_srq(Object& pd, std::uint32_t max_wr) = 0;
  virtual Made<Qp> create_qp(const QpInitAttr& init, const QpParts& parts) = 0;

 private:
  std::function<void(const AsyncEvent&)> handler_;
};

}  // namespace rdmasim::verbs
