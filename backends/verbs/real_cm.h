#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "backends/verbs/real_provider.h"
#include "models/verbs/rdma_cm.h"
#include "sim/fifo.h"
#include "sim/task_group.h"

namespace rdmasim::backends {

// One application's rdma_cm on a real device. It numbers its IDs as the simulated ones do.
class RealCm final : public verbs::RdmaCm, sim::Pinned {
 public:
  using CmId = verbs::CmId;
  using Outcome = verbs::Outcome;

  RealCm(Site& site, RealProvider& provider, fabric::NodeId host);
  ~RealCm() override;

  void on_event(std::function<void(const verbs::CmEvent&)> handler) override {
    handler_ = std::move(handler);
  }
  CmId create_id(verbs::QpType type) override;
  Outcome bind(CmId id, const verbs::BindParam& param) override;
  Outcome start_listening(CmId id, std::uint32_t backlog) override;
  void resolve_address(CmId id, const verbs::ResolveParam& param) override;
  // librdmacm takes a request out of the backlog when its event is read, so there is nothing to do.
  void claim(CmId /*request*/) override {}
  sim::Task<Outcome> attach_qp(CmId id, std::uint32_t qpn, bool uses_srq) override;
  void detach_qp(CmId id) override;
  Outcome connect(CmId id, const verbs::ConnParam& param) override;
  sim::Task<Outcome> accept(CmId id, const verbs::ConnParam& param) override;
  Outcome reject(CmId id, const verbs::RejectParam& param) override;
  sim::Task<Outcome> disconnect(CmId id) override;
  sim::Task<verbs::Result<wire::AprStatus>> load_alternate_path(CmId id,
                                                                verbs::AlternatePorts ports) override;
  void destroy(CmId id) override;

  // Passes on the events that have come, and returns how many.
  std::uint64_t spin();

 private:
  struct Entry {
    rdma_port_space space = RDMA_PS_TCP;
    std::vector<CmIdHandle> ids;  // a listener has one for each port
    verbs::ResolveParam target;
    std::optional<std::uint32_t> qpn;
    verbs::ConnParam param;
    std::uint8_t offered_responder_resources = 0;  // by a request
    std::uint8_t offered_initiator_depth = 0;
    bool was_established = false;

    rdma_cm_id* real() const { return ids.front().get(); }
  };

  Entry* find(CmId id);
  Outcome add_real_id(CmId id);
  void take_back_qp(rdma_cm_id* id);
  std::optional<verbs::CmEvent> translate(const rdma_cm_event& real);
  void deliver(const verbs::CmEvent& event);
  void on_request(const rdma_cm_event& real, verbs::CmEvent& event);
  static Outcome move_qp(rdma_cm_id* id, ibv_qp* qp, ibv_qp_state state);
  verbs::Result<rdma_conn_param> prepare(Entry& entry, const verbs::ConnParam& param) const;
  static void set_rnr_timer(const Entry& entry);
  sim::Task<> establish_later(verbs::CmEvent reply);
  void fail_withheld_qp(Entry& entry);

  Site& site_;
  RealProvider& provider_;
  fabric::NodeId host_;
  std::function<void(const verbs::CmEvent&)> handler_;
  CmChannelHandle channel_;
  std::map<CmId, Entry> entries_;
  std::map<const rdma_cm_id*, CmId> numbers_;
  CmId last_id_ = 0;
  sim::Fifo<verbs::CmEvent> own_events_;  // for failures that librdmacm returns at once
  sim::TaskGroup background_;
};

}  // namespace rdmasim::backends
