#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "models/cm/agent.h"
#include "models/driver/adapter.h"
#include "models/driver/rdma_cm.h"
#include "models/driver/verbs.h"
#include "sim/timer.h"

namespace rdmasim::driver {

// rdma_cm on the simulated device: it connects the CM agent to QP1 and the clock, and moves QPs through
// their states as the messages say.
class CmService final : public RdmaCm, sim::Pinned {
 public:
  CmService(Adapter& adapter, Verbs& verbs, const cm::Settings& settings, sim::Random random);

  void on_event(std::function<void(const CmEvent&)> handler) override { handler_ = std::move(handler); }
  void listen(std::uint16_t port) override { agent_.listen(wire::tcp_service_id(port)); }
  CmId resolve(const wire::Gid& ip, std::uint16_t port) override;
  sim::Task<Outcome> attach_qp(CmId id, std::uint32_t qpn, bool uses_srq) override;
  Outcome connect(CmId id, const ConnParam& param) override;
  sim::Task<Outcome> accept(CmId id, const ConnParam& param) override;
  Outcome reject(CmId id, const base::Bytes& private_data) override;
  sim::Task<Outcome> disconnect(CmId id) override;

 private:
  struct Connection {
    cm::Id agent_id = 0;
    const fabric::PortAddress* peer = nullptr;  // on the active side
    std::uint16_t peer_port = 0;
    std::optional<std::uint32_t> qpn;
    std::uint8_t packet_lifetime = 0;
    bool uses_srq = false;
    bool disconnected = false;  // the application has been told
    bool closed = false;        // it has called disconnect
    ConnParam param;
    QpAttr attributes;  // gathered from the messages
  };

  sim::Time now() const { return queue_.now(); }
  const fabric::PortAddress& own_address(unsigned port) {
    return adapter_.device().port(port).link().address();
  }
  std::uint32_t random_psn() { return static_cast<std::uint32_t>(random_.below(wire::kPsnMask + 1)); }
  Outcome check(const ConnParam& param, std::size_t room) const;
  std::optional<std::uint16_t> pkey_index_for(std::uint16_t pkey) const;
  cm::Peer peer_at(const AhAttr& address, std::uint8_t port, std::uint16_t pkey_index);
  wire::Req make_req(const Connection& connection, std::uint16_t source_port, std::uint8_t lifetime);

  std::string_view receive(std::uint8_t port, const wire::Packet& packet);
  void pump();
  void handle(const cm::Report& report);
  void on_request(const cm::Report& report);
  void on_disconnected(CmId id, int status);
  sim::Task<> on_reply(CmId id, wire::Rep rep);
  sim::Task<> on_reject(CmId id, wire::Rej rej);
  sim::Task<Outcome> make_ready(Connection& connection);
  sim::Task<Outcome> move_qp(const Connection& connection, QpState state, AttrMask mask);

  Adapter& adapter_;
  Verbs& verbs_;
  sim::EventQueue& queue_;
  const std::vector<std::uint16_t>& pkeys_;
  sim::Random random_;
  cm::Agent agent_;
  sim::Timer timer_;
  std::function<void(const CmEvent&)> handler_;
  std::map<CmId, Connection> connections_;
  std::map<cm::Id, CmId> ids_;
  CmId last_id_ = 0;
  sim::TaskGroup background_;
};

}  // namespace rdmasim::driver
