#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "models/cm/agent.h"
#include "models/driver/adapter.h"
#include "models/driver/cm_connection.h"
#include "models/driver/cm_subnet.h"
#include "models/driver/vocabulary.h"
#include "models/verbs/port_table.h"
#include "sim/random.h"
#include "sim/task_group.h"
#include "sim/timer.h"

namespace rdmasim::driver {

// The kernel's part of rdma_cm, which all applications of a host share: it connects the CM agent to QP1 and
// the clock, and passes what the agent reports to the channel that it concerns.
class CmService final : private Adapter::Client, sim::Pinned {
 public:
  // `config` must outlive the service.
  CmService(Adapter& adapter, const CmConfig& config, sim::Random random);

  Adapter& adapter() { return adapter_; }
  const CmConfig& config() const { return config_; }
  cm::Agent& agent() { return agent_; }
  sim::EventQueue& queue() { return queue_; }
  sim::Random& random() { return random_; }
  sim::Time now() const { return queue_.now(); }

  const fabric::HostPort& link(unsigned port) { return adapter_.device().port(port).link(); }
  std::optional<std::uint8_t> port_with(const wire::Gid& gid);
  // Returns the index of an entry in the host's P_Key table that matches `pkey`.
  std::optional<std::uint16_t> pkey_index_for(std::uint16_t pkey) const;
  cm::Peer peer_at(const AhAttr& address, std::uint8_t port, std::uint16_t pkey_index);
  std::uint16_t first_pkey() const { return pkeys_.front(); }
  void send_mad(const cm::Peer& peer, const wire::Mad& mad);
  // Null if the network has no subnet administrator.
  CmSubnet* subnet() { return subnet_.get(); }
  PortTable& ports() { return ports_; }
  void add_channel(CmChannel& channel) { channels_.push_back(&channel); }
  Resolver& resolver() { return resolver_; }
  const Resolver& resolver() const { return resolver_; }

  bool listen(const CmConnectionPtr& listener, std::uint64_t first_service_id, std::uint64_t last_service_id);
  // Has the channel send the connection's REQ, now or once fewer opens are under way.
  void open(const CmConnectionPtr& connection);
  void open_ended(CmConnection& connection);
  // Reports and QP events reach a connection once it is tracked under its agent's ID and its QP.
  void track(const CmConnectionPtr& connection);
  void forget(CmConnection& connection);
  // The ID that has the QP, if any, stops moving it.
  void release_qp(std::uint32_t qpn);
  // These two follow a QP's latest connection, even after its ID is destroyed, if the dialect recycles QPs
  // after time-wait.
  cm::State state_of_qp(std::uint32_t qpn) const;
  sim::Signal::Waiter end_of_time_wait(std::uint32_t qpn) {
    return time_wait_over_.wait(latest_ids_.at(qpn));
  }

  // Sends the agent's MADs, delivers its reports and sets its timer. Call it after every call into the agent.
  void pump();
  void power_off();

  std::size_t id_count() const { return agent_.connection_count(); }
  bool has_owner(cm::Id id) const { return by_agent_id_.contains(id); }

 private:
  void on_eqe(const hca::Eqe& event) override;
  void on_device_lost() override;

  cm::Identity identity();
  std::string_view receive(std::uint8_t port, const wire::Packet& packet);
  void dispatch(const cm::Report& report);
  void admit(const cm::Report& report);
  sim::Task<> on_qp_event(hca::EventType type, std::uint32_t qpn);

  Adapter& adapter_;
  const CmConfig& config_;
  sim::EventQueue& queue_;
  const std::vector<std::uint16_t>& pkeys_;
  sim::Random random_;
  cm::Agent agent_;
  sim::Timer timer_;
  std::map<std::uint64_t, CmConnectionPtr> listeners_;
  std::unordered_map<cm::Id, CmConnectionPtr> by_agent_id_;
  std::unordered_map<std::uint32_t, CmConnectionPtr> by_qp_;
  std::unordered_map<std::uint32_t, cm::Id> latest_ids_;  // by QP
  sim::KeyedSignal<cm::Id> time_wait_over_{queue_};
  PortTable ports_;
  std::vector<CmChannel*> channels_;
  sim::Fifo<CmConnectionPtr> queued_opens_;
  std::uint32_t opens_ = 0;
  Resolver resolver_{queue_, config_, adapter_.platform().directory, link(1), adapter_.platform().infiniband};
  std::unique_ptr<CmSubnet> subnet_;
  std::string_view refusal_;  // why the MAD that is being handled was refused
  bool powered_ = true;
  sim::TaskGroup background_;
};

}  // namespace rdmasim::driver
