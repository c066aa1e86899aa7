#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "models/rnic/connection.h"
#include "models/rnic/rnic_provider.h"
#include "sim/task_group.h"

namespace rdmasim::rnic {

// One application's rdma_cm on an iWARP adapter.
class RnicCm final : public verbs::KernelCm, sim::Pinned {
 public:
  using CmId = verbs::CmId;
  using Outcome = verbs::Outcome;

  RnicCm(Device& device, RnicProvider& provider);

  void on_event(std::function<void(const verbs::CmEvent&)> handler) override {
    handler_ = std::move(handler);
  }
  CmId create_id(verbs::QpType type) override;
  Outcome bind(CmId id, const verbs::BindParam& param) override;
  Outcome start_listening(CmId id, std::uint32_t backlog) override;
  void claim(CmId request) override;
  void resolve_address(CmId id, const verbs::ResolveParam& param) override;
  Outcome resolve_route(CmId id, sim::Time timeout) override;
  verbs::Result<verbs::QpChange> init_qp_attr(CmId id, verbs::QpState state) override;
  Outcome establish(CmId id) override;
  Outcome notify(CmId id) override { return establish(id); }
  verbs::CmEnds ends_of(CmId id) override;
  sim::Task<Outcome> attach_qp(CmId id, std::uint32_t qpn, bool uses_srq) override;
  void detach_qp(CmId id) override;
  Outcome connect(CmId id, const verbs::ConnParam& param) override;
  sim::Task<Outcome> accept(CmId id, const verbs::ConnParam& param) override;
  Outcome reject(CmId id, const verbs::RejectParam& param) override;
  sim::Task<Outcome> disconnect(CmId id) override;
  sim::Task<verbs::Result<wire::AprStatus>> load_alternate_path(CmId id,
                                                                verbs::AlternatePorts ports) override;
  void destroy(CmId id) override;

  // While this is on, IDs are resolved, connected and destroyed in no time, and no fault sees that.
  void set_instant(bool is_instant);
  // Whether the ID's connection is open, and its TCP has nothing left to do.
  bool is_idle(CmId id) const;

  // Counts the connections whose streams have not ended.
  std::size_t connection_count() const;
  void on_device_failed();
  void power_off();

  // The connections call these, from within their streams' callbacks.
  RnicProvider& provider() { return provider_; }
  const Behaviour& behaviour() const { return device_.behaviour; }
  // Delivers the event later, from the event queue, so that the application's handler may call back.
  void tell(verbs::CmEvent event);
  void admit(Connection& request);
  void forget(Connection& unadmitted);
  // Retries the connection with a plain MPA Request, if the host is set to fall back and has not done so yet.
  bool fall_back(Connection& connection);

 private:
  struct Listener {
    std::uint16_t first_port = 0;
    std::uint32_t backlog_room = 0;
  };

  Connection* find(CmId id);
  void start_resolving(CmId id, const verbs::ResolveParam& param, verbs::ResolutionStage first);
  void leave_backlog(Connection& connection);
  TcpHost::User on_syn(CmId listener, const TcpHost::Caller& caller);
  Outcome check(const Connection& connection, const verbs::ConnParam& param, bool enhanced) const;
  Outcome open(Connection& connection, bool enhanced);
  sim::Task<> open_plainly(CmId id);
  void deliver_events();

  Device& device_;
  RnicProvider& provider_;
  std::function<void(const verbs::CmEvent&)> handler_;
  CmId last_id_ = 0;
  bool is_instant_ = false;
  std::map<CmId, Listener> listeners_;
  std::map<CmId, std::unique_ptr<Connection>> connections_;
  std::unordered_map<const Connection*, std::unique_ptr<Connection>> awaiting_request_;
  // Freed later, because they may be in the middle of a call.
  std::vector<std::unique_ptr<Connection>> forgotten_;
  sim::Fifo<verbs::CmEvent> events_;
  sim::Timer delivery_;
  sim::TaskGroup background_;
};

}  // namespace rdmasim::rnic
