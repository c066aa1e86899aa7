// What the CM offers below rdma_cm: raw service IDs, the recycling of QPs, and service records.
#include <fmt/core.h>

#include "models/driver/cm_channel.h"
#include "models/driver/vocabulary.h"

namespace rdmasim::driver {
namespace {

Result<verbs::ServiceAnswer> service_in(const Result<wire::Mad>& response) {
  if (!response.ok()) return Outcome(response);
  return verbs::ServiceAnswer{wire::sa_status_of(response.value()),
                              wire::record_in<wire::ServiceRecord>(response.value())};
}

}  // namespace

Outcome CmChannel::listen_for_services(CmId id, verbs::ServiceRange services, std::uint32_t backlog) {
  const CmConnectionPtr listener = find(id);
  if (!listener) return no_such_id();
  if (listener->bound || listener->found != nullptr || listener->first_service_id)
    return invalid("only a new ID can listen for service IDs");
  listener->backlog_room = backlog;
  listener->raw_service_id = services.first;
  if (service_.listen(listener, services.first, services.last)) return {};
  return {EADDRINUSE, "something listens for that service ID already"};
}

// Linux lets a consumer reset its QP at any time. illumos's ibt_recycle_rc wants it in the error state, and
// blocks until its connection has left time-wait.
sim::Task<Outcome> CmChannel::recycle_qp(std::uint32_t qpn) {
  if (service_.config().agent.dialect->recycles_qp_after_time_wait) {
    const auto is_in = [&](cm::State state) { return service_.state_of_qp(qpn) == state; };
    if (is_in(cm::State::kEstablished))
      co_return invalid("illumos does not recycle a QP that is still connected");
    while (is_in(cm::State::kDreqSent) || is_in(cm::State::kDreqReceived) || is_in(cm::State::kTimeWait))
      co_await service_.end_of_time_wait(qpn);
  }
  service_.release_qp(qpn);
  if (verbs_.qp_state(qpn) == QpState::kReset) co_return Outcome();
  const QpAttr reset{.qp_state = QpState::kReset};
  co_return co_await verbs_.modify_qp(qpn, reset, attr::kState);
}

Outcome CmChannel::check_can_ask(std::uint8_t port) {
  if (service_.subnet() == nullptr) return {EOPNOTSUPP, "the network has no subnet administrator"};
  if (service_.link(port).peer() != nullptr) return {};
  return invalid(fmt::format("port {} has no cable; give the network 'ports: 2'", port));
}

sim::Task<Result<verbs::ServiceAnswer>> CmChannel::register_service(std::uint8_t port,
                                                                    wire::ServiceRecord record,
                                                                    sim::Time timeout) {
  if (const Outcome outcome = check_can_ask(port); !outcome.ok()) co_return outcome;
  record.gid = service_.link(port).address().gid;
  record.pkey = service_.first_pkey();
  record.lease = wire::ServiceRecord::kForEver;
  co_return service_in(co_await service_.subnet()->client().register_service(port, record, timeout));
}

sim::Task<Result<verbs::ServiceAnswer>> CmChannel::find_service(std::uint8_t port, wire::ServiceRecord wanted,
                                                                std::uint64_t components, sim::Time timeout) {
  if (const Outcome outcome = check_can_ask(port); !outcome.ok()) co_return outcome;
  const wire::Mad request = wire::make_sa_request(wire::MadHeader::kGet, components, wanted);
  co_return service_in(co_await service_.subnet()->client().ask(port, request, timeout, nullptr));
}

}  // namespace rdmasim::driver
