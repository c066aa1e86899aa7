#include "scenarios/run/stream_pairing.h"

#include <fmt/core.h>

namespace rdmasim::scenarios {
namespace {

// perftest's port, and the next.
constexpr std::uint16_t kStepsPort = 18515;
constexpr std::uint16_t kTrafficPort = 18516;
constexpr wire::Bits kNamedQp = wire::word(0);

verbs::ConnParam param_for(const verbs::QpAttr& attributes) {
  return {.responder_resources = attributes.max_dest_rd_atomic,
          .initiator_depth = attributes.max_rd_atomic,
          .path = attributes.ah_attr};
}

}  // namespace

using verbs::CmEventType;
using verbs::Outcome;

StreamPairing::StreamPairing(sim::EventQueue& queue, verbs::Verbs& verbs, verbs::RdmaCm& cm, Owner owner)
    : queue_(queue),
      verbs_(verbs),
      cm_(cm),
      port_(owner == Owner::kSteps ? kStepsPort : kTrafficPort),
      background_(queue) {
  cm_.on_event([this](const verbs::CmEvent& event) { on_event(event); });
}

void StreamPairing::on_event(const verbs::CmEvent& event) {
  if (event.type == CmEventType::kConnectRequest) background_.add(accept(event));
  const auto attempt = attempts_.find(event.id);
  if (attempt == attempts_.end() || attempt->second.event || event.type == CmEventType::kAddrResolved) return;
  attempt->second.event = event;
  attempt->second.news.notify();
}

sim::Task<Outcome> StreamPairing::set_access(std::uint32_t qpn, const verbs::QpAttr& attributes) {
  return verbs_.modify_qp(qpn, attributes, verbs::attr::kAccess);
}

sim::Task<Outcome> StreamPairing::offer(std::uint32_t qpn, verbs::QpAttr attributes) {
  if (!listens_) {
    const Outcome outcome = cm_.listen({.first_port = port_, .last_port = port_, .backlog = UINT32_MAX});
    if (!outcome.ok())
      co_return Outcome{outcome.error, fmt::format("pairing needs TCP port {}: {}", port_, outcome.why)};
    listens_ = true;
  }
  offers_[qpn] = param_for(attributes);
  co_return co_await set_access(qpn, attributes);
}

sim::Task<> StreamPairing::accept(verbs::CmEvent request) {
  co_await sim::Sleep(queue_, 0);
  request.private_data.resize(kNamedQp.size);
  const auto offer =
      offers_.extract(static_cast<std::uint32_t>(wire::read_bits(request.private_data, kNamedQp)));
  Outcome outcome = verbs::invalid("no such QP waits");
  if (offer) outcome = co_await cm_.attach_qp(request.id, offer.key(), false);
  if (outcome.ok()) outcome = co_await cm_.accept(request.id, offer.mapped());
  if (outcome.ok()) {
    connections_[offer.key()] = {request.id, port_};
  } else {
    cm_.destroy(request.id);
  }
}

StreamPairing::Connection StreamPairing::connection_of(std::uint32_t qpn) const {
  const auto found = connections_.find(qpn);
  return found == connections_.end() ? Connection() : found->second;
}

void StreamPairing::part(std::uint32_t qpn) {
  if (const auto connection = connections_.extract(qpn)) cm_.destroy(connection.mapped().id);
}

void StreamPairing::give_up_joining() {
  for (const auto& [id, attempt] : attempts_) {
    cm_.destroy(id);
    on_event({CmEventType::kUnreachable, -ETIMEDOUT, id});
  }
}

sim::Task<Outcome> StreamPairing::await(verbs::CmId id, std::uint32_t qpn, CmEventType wanted) {
  Attempt& attempt = attempts_.try_emplace(id, queue_).first->second;
  while (!attempt.event) co_await attempt.news.wait();
  const verbs::CmEvent event = *attempt.event;
  attempts_.erase(id);
  connections_[qpn] = {id, event.own_port};
  if (event.type == wanted) co_return Outcome();
  co_return Outcome{-event.status,
                    fmt::format("its connection ended in {}", base::name_of(verbs::kCmEvents, event.type))};
}

sim::Task<Outcome> StreamPairing::join(Joining joining) {
  const std::uint32_t qpn = joining.qpn;
  const verbs::QpAttr& attributes = joining.attributes;
  verbs::ConnParam param = param_for(attributes);
  param.lets_peer_send_first = joining.lets_peer_send_first;
  param.private_data.resize(kNamedQp.size);
  wire::write_bits(param.private_data, kNamedQp, attributes.dest_qp_num);

  const verbs::CmId id = cm_.resolve({.address = attributes.ah_attr.dgid, .port = port_});
  Outcome outcome = co_await await(id, qpn, CmEventType::kRouteResolved);
  if (outcome.ok()) outcome = co_await set_access(qpn, attributes);
  if (outcome.ok()) outcome = co_await cm_.attach_qp(id, qpn, false);
  if (outcome.ok()) outcome = cm_.connect(id, param);
  if (outcome.ok()) outcome = co_await await(id, qpn, CmEventType::kEstablished);
  co_return outcome;
}

}  // namespace rdmasim::scenarios
