#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>

#include "models/driver/cm_service.h"
#include "models/driver/vocabulary.h"
#include "models/verbs/ib_cm.h"
#include "models/wire/ip_cm.h"
#include "sim/signal.h"
#include "sim/task_group.h"

namespace rdmasim::driver {

// One application's rdma_cm on the simulated device. It moves QPs through their states as the messages say.
// cm_channel.cc has an ID's beginning and end, cm_handshake.cc the connection's set-up, cm_datagram.cc SIDR,
// cm_alternate_path.cc LAP and APR, and cm_kernel_calls.cc most of IbCm.
class CmChannel final : public KernelCm, private verbs::IbCm, sim::Pinned {
 public:
  CmChannel(CmService& service, Verbs& verbs);

  void on_event(std::function<void(const CmEvent&)> handler) override { handler_ = std::move(handler); }
  CmId create_id(QpType type) override { return create(type)->id; }
  Outcome bind(CmId id, const BindParam& param) override;
  Outcome start_listening(CmId id, std::uint32_t backlog) override;
  void claim(CmId request) override;
  void resolve_address(CmId id, const ResolveParam& param) override;
  Outcome resolve_route(CmId id, sim::Time timeout) override;
  Result<QpChange> init_qp_attr(CmId id, QpState state) override;
  Outcome establish(CmId id) override;
  Outcome notify(CmId id) override;
  CmEnds ends_of(CmId id) override;
  sim::Task<Outcome> attach_qp(CmId id, std::uint32_t qpn, bool uses_srq) override;
  void detach_qp(CmId id) override;
  Outcome connect(CmId id, const ConnParam& param) override;
  sim::Task<Outcome> accept(CmId id, const ConnParam& param) override;
  Outcome reject(CmId id, const RejectParam& param) override;
  sim::Task<Outcome> disconnect(CmId id) override { return disconnect_with(id, {}); }
  sim::Task<Result<wire::AprStatus>> load_alternate_path(CmId id, AlternatePorts ports) override;
  void destroy(CmId id) override;
  verbs::IbCm* ib_cm() override { return this; }

  // CmService calls these.
  void send_request(const CmConnectionPtr& connection);
  void on_request(const CmConnectionPtr& listener, const cm::Report& report);
  void on_report(const CmConnectionPtr& connection, const cm::Report& report);
  void on_device_lost();
  void power_off();

 private:
  sim::Time now() const { return service_.now(); }
  cm::Agent& agent() { return service_.agent(); }
  const Platform& platform() const { return service_.adapter().platform(); }

  // cm_channel.cc
  CmConnectionPtr create(QpType type);
  CmConnectionPtr find(CmId id) const;
  void start_resolving(const CmConnectionPtr& connection, const ResolveParam& param, ResolutionStage first);
  sim::Task<Outcome> query_path(CmConnectionPtr connection, const fabric::PortAddress& peer,
                                sim::Time timeout);
  sim::Task<Outcome> disconnect_with(CmId id, base::Bytes private_data) override;
  sim::Task<> tell_of_removal(std::vector<CmId> ids);
  Outcome wrong_state(std::string_view call, const CmConnection& connection);
  void tell(const CmConnection& connection, CmEvent event);

  sim::Task<Outcome> move_qp(CmConnectionPtr connection, QpState state, AttrMask mask);
  sim::Task<> on_reject(CmConnectionPtr connection, wire::Rej rej);
  sim::Task<> on_disconnected(CmConnectionPtr connection, int status, base::Bytes private_data);
  wire::ClassPortInfo redirect_to(const wire::Gid& address) const;

  // cm_handshake.cc
  Outcome check(const ConnParam& param, std::size_t room) const;
  void choose_psn(CmConnection& connection);
  void take_own_qp(const CmConnectionPtr& connection, const ConnParam& param);
  static QpChange change_towards(const CmConnection& connection, QpState state);
  std::uint8_t ack_timeout_of(const CmConnection& connection) const;
  static std::uint64_t service_asked_for(const CmConnection& connection);
  static std::size_t room_in_request(const CmConnection& connection);
  static void follow_path_record(CmConnection& connection);
  void fill_request(CmConnection& connection, base::ByteSpan private_data);
  static bool read_request(const CmConnection& connection, std::uint64_t service_id,
                           base::ByteView private_data, CmEvent& event);
  cm::Id send_req(CmConnection& connection);
  bool take_req(CmConnection& connection, const wire::Req& req, CmEvent& event);
  sim::Task<> on_reply(CmConnectionPtr connection, wire::Rep rep);
  sim::Task<Outcome> make_ready(CmConnectionPtr connection);

  // cm_datagram.cc
  sim::Task<Outcome> make_datagram_qp_ready(CmConnectionPtr connection);
  cm::Id send_sidr_req(CmConnection& connection);
  Outcome answer_sidr(const CmConnection& connection, wire::SidrRep rep, const base::Bytes& private_data);
  void on_sidr_rep(const CmConnection& connection, const wire::SidrRep& rep);

  // cm_alternate_path.cc
  Outcome choose_alternate_path(const CmConnection& connection, AlternatePorts ports, QpAttr& attributes);
  wire::CmPath alternate_path_of(const QpAttr& attributes);
  void take_alternate_path(const wire::CmPath& path, QpAttr& attributes);
  sim::Task<Outcome> arm(CmConnectionPtr connection, const QpAttr& attributes);
  wire::AprStatus judge(const CmConnection& connection, const wire::Lap& lap);
  sim::Task<> on_lap(CmConnectionPtr connection, wire::Lap lap);

  // cm_kernel_calls.cc
  Outcome listen_for_services(CmId id, verbs::ServiceRange services, std::uint32_t backlog) override;
  sim::Task<Outcome> recycle_qp(std::uint32_t qpn) override;
  Outcome check_can_ask(std::uint8_t port);
  sim::Task<Result<verbs::ServiceAnswer>> register_service(std::uint8_t port, wire::ServiceRecord record,
                                                           sim::Time timeout) override;
  sim::Task<Result<verbs::ServiceAnswer>> find_service(std::uint8_t port, wire::ServiceRecord wanted,
                                                       std::uint64_t components, sim::Time timeout) override;

  CmService& service_;
  Verbs& verbs_;
  std::function<void(const CmEvent&)> handler_;
  std::unordered_map<CmId, CmConnectionPtr> connections_;
  CmId last_id_ = 0;
  sim::Signal changed_;  // notified when any connection changes state
  sim::TaskGroup background_;
};

}  // namespace rdmasim::driver
