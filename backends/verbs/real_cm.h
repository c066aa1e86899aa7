#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "backends/verbs/real_verbs.h"
#include "models/driver/rdma_cm.h"
#include "sim/fifo.h"
#include "sim/task_group.h"

namespace rdmasim::backends {

// One application's rdma_cm on a real device. It numbers its IDs as the simulated ones do.
class RealCm final : public driver::RdmaCm, sim::Pinned {
 public:
  using CmId = driver::CmId;
  using Outcome = driver::Outcome;

  RealCm(Site& site, RealVerbs& verbs, fabric::NodeId host);
  ~RealCm() override;

  void on_event(std::function<void(const driver::CmEvent&)> handler) override {
    handler_ = std::move(handler);
  }
  driver::Result<CmId> listen(const driver::ListenParam& param) override;
  // Reading its event has done that.
  void claim(CmId /*request*/) override {}
  CmId resolve(const driver::ResolveParam& param) override;
  sim::Task<Outcome> attach_qp(CmId id, std::uint32_t qpn, bool uses_srq) override;
  Outcome connect(CmId id, const driver::ConnParam& param) override;
  sim::Task<Outcome> accept(CmId id, const driver::ConnParam& param) override;
  Outcome reject(CmId id, const driver::RejectParam& param) override;
  sim::Task<Outcome> disconnect(CmId id) override;
  sim::Task<driver::Result<wire::AprStatus>> load_alternate_path(CmId id,
                                                                 driver::AlternatePorts ports) override;
  void destroy(CmId id) override;

  // Passes on the events that have come, and returns how many.
  std::uint64_t spin();

 private:
  struct Entry {
    std::vector<CmIdHandle> ids;  // a listener has one for each port
    driver::ResolveParam target;
    std::optional<std::uint32_t> qpn;
    driver::ConnParam param;
    std::uint8_t offered_responder_resources = 0;  // by a request
    std::uint8_t offered_initiator_depth = 0;
    bool was_established = false;

    rdma_cm_id* real() const { return ids.front().get(); }
  };

  Entry* find(CmId id);
  Outcome add_real_id(CmId id, rdma_port_space space);
  std::optional<driver::CmEvent> translate(const rdma_cm_event& real);
  void deliver(const driver::CmEvent& event);
  void on_request(const rdma_cm_event& real, driver::CmEvent& event);
  static Outcome move_qp(rdma_cm_id* id, ibv_qp* qp, ibv_qp_state state);
  driver::Result<rdma_conn_param> prepare(Entry& entry, const driver::ConnParam& param) const;
  static void set_rnr_timer(const Entry& entry);
  sim::Task<> establish_later(driver::CmEvent reply);

  Site& site_;
  RealVerbs& verbs_;
  fabric::NodeId host_;
  std::function<void(const driver::CmEvent&)> handler_;
  CmChannelHandle channel_;
  std::map<CmId, Entry> entries_;
  std::map<const rdma_cm_id*, CmId> numbers_;
  CmId last_id_ = 0;
  sim::Fifo<driver::CmEvent> own_events_;  // for failures that librdmacm returns at once
  sim::TaskGroup background_;
};

}  // namespace rdmasim::backends
