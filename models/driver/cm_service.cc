#include "models/driver/cm_service.h"

#include <utility>

#include "models/driver/cm_channel.h"
#include "models/driver/qp_translation.h"
#include "models/driver/vocabulary.h"

namespace rdmasim::driver {

using cm::Input;

CmService::CmService(Adapter& adapter, const CmConfig& config, sim::Random random)
    : adapter_(adapter),
      config_(config),
      queue_(adapter.device().board().queue),
      pkeys_(adapter.device().board().config.pkeys),
      random_(random),
      agent_(config.agent, identity()),
      timer_(queue_,
             [this] {
               agent_.expire(now());
               pump();
             }),
      background_(queue_) {
  const fabric::Config& network = adapter.device().board().network;
  if (network.subnet_administrator) subnet_ = std::make_unique<CmSubnet>(*this, network);
  adapter_.add_client(*this);
  adapter_.on_management_datagram(
      [this](std::uint8_t port, const wire::Packet& packet) { return receive(port, packet); });
}

cm::Identity CmService::identity() {
  return {link(1).address().guid,
          {link(1).address().gid, link(2).address().gid},
          static_cast<std::uint32_t>(random_.next())};
}

std::optional<std::uint8_t> CmService::port_with(const wire::Gid& gid) {
  for (std::uint8_t port = 1; port <= fabric::kPortsPerHost; ++port) {
    if (link(port).address().gid == gid) return port;
  }
  return std::nullopt;
}

std::optional<std::uint16_t> CmService::pkey_index_for(std::uint16_t pkey) const {
  for (std::size_t index = 0; index < pkeys_.size(); ++index) {
    if (wire::pkeys_match(pkeys_[index], pkey)) return static_cast<std::uint16_t>(index);
  }
  return std::nullopt;
}

cm::Peer CmService::peer_at(const AhAttr& address, std::uint8_t port, std::uint16_t pkey_index) {
  const hca::Path path = path_for(adapter_.platform(), address, port);
  const std::uint16_t entropy = entropy_for({}, wire::kGsiQpn, wire::kGsiQpn);
  return {port, pkeys_[pkey_index], adapter_.device().port(port).route_for(path, entropy)};
}

void CmService::send_mad(const cm::Peer& peer, const wire::Mad& mad) {
  if (powered_) adapter_.device().port(peer.port).send_mad(peer.route, peer.pkey, mad);
}

bool CmService::listen(const CmConnectionPtr& listener, std::uint64_t first_service_id,
                       std::uint64_t last_service_id) {
  if (!agent_.listen(first_service_id, last_service_id)) return false;
  listener->first_service_id = first_service_id;
  listeners_[first_service_id] = listener;
  return true;
}

void CmService::open(const CmConnectionPtr& connection) {
  queued_opens_.push(connection);
  pump();
}

void CmService::open_ended(CmConnection& connection) {
  if (!connection.opening) return;
  connection.opening = false;
  --opens_;
}

void CmService::track(const CmConnectionPtr& connection) {
  if (connection->agent_id != 0) {
    const CmConnectionPtr previous = std::exchange(by_agent_id_[connection->agent_id], connection);
    // The agent has given an idle connection's ID to another.
    if (previous && previous != connection) previous->agent_id = 0;
  }
  if (!connection->qpn) return;
  by_qp_[*connection->qpn] = connection;
  if (config_.agent.dialect->recycles_qp_after_time_wait)
    latest_ids_[*connection->qpn] = connection->agent_id;
}

void CmService::release_qp(std::uint32_t qpn) {
  if (const auto owner = by_qp_.extract(qpn)) owner.mapped()->moves_qp = false;
}

cm::State CmService::state_of_qp(std::uint32_t qpn) const {
  const auto latest = latest_ids_.find(qpn);
  return latest == latest_ids_.end() ? cm::State::kIdle : agent_.state_of_qp(latest->second, qpn);
}

void CmService::forget(CmConnection& connection) {
  open_ended(connection);
  if (connection.first_service_id) {
    agent_.stop_listening(*connection.first_service_id);
    listeners_.erase(*connection.first_service_id);
  }
  if (connection.bound) ports_.release(connection.type, *connection.bound);
  if (connection.has_borrowed_port) ports_.give_back(connection.own_port);
  // The QP may have gone on to another connection.
  const auto owner = connection.qpn ? by_qp_.find(*connection.qpn) : by_qp_.end();
  if (owner != by_qp_.end() && owner->second.get() == &connection) by_qp_.erase(owner);
  by_agent_id_.erase(connection.agent_id);
  agent_.destroy(now(), connection.agent_id);
  pump();
}

std::string_view CmService::receive(std::uint8_t port, const wire::Packet& packet) {
  const std::optional<wire::Mad> mad = wire::mad_of(packet);
  if (!mad) return "a MAD that is not 256 bytes long";
  const std::optional<std::uint16_t> pkey_index = pkey_index_for(packet.bth.pkey);
  if (!pkey_index) return "wrong P_Key";
  adapter_.monitor().mad_received();
  const cm::Peer sender = peer_at(way_back(packet.route), port, *pkey_index);
  if (const auto verdict = subnet_ ? subnet_->receive(sender, *mad) : std::nullopt) return *verdict;
  refusal_ = agent_.receive(now(), sender, *mad);
  pump();
  return refusal_;
}

void CmService::pump() {
  while (powered_) {
    if (!agent_.outgoing().empty()) {
      const cm::Outgoing message = agent_.outgoing().pop();
      send_mad(message.peer, message.mad);
    } else if (!agent_.reports().empty()) {
      dispatch(agent_.reports().pop());
    } else if (!queued_opens_.empty() && opens_ < config_.most_concurrent_opens.value_or(UINT32_MAX)) {
      const CmConnectionPtr connection = queued_opens_.pop();
      if (connection->destroyed) continue;
      connection->opening = true;
      ++opens_;
      connection->channel->send_request(connection);
    } else {
      timer_.set(agent_.deadline());
      return;
    }
  }
}

void CmService::dispatch(const cm::Report& report) {
  if (report.input == Input::kWaitOver) time_wait_over_.notify(report.id);
  if (report.input == Input::kNewReq || report.input == Input::kNewSidrReq) {
    admit(report);
  } else if (const auto entry = by_agent_id_.find(report.id); entry != by_agent_id_.end()) {
    const CmConnectionPtr connection = entry->second;
    open_ended(*connection);
    connection->channel->on_report(connection, report);
  }
}

void CmService::admit(const cm::Report& report) {
  // Both kinds of request have their service ID at the same place.
  const CmConnectionPtr listener =
      listeners_.at(*agent_.range_of(wire::message_in<wire::SidrReq>(report.mad).service_id));
  if (adapter_.platform().behaviour.arms_mra_before_backlog_check)
    agent_.call(now(), report.id, Input::kDefer);
  if (listener->backlog_room == 0) {
    agent_.call(now(), report.id, Input::kDiscard);
    if (agent_.outgoing().empty()) refusal_ = "the listener's backlog is full";
    return;
  }
  listener->channel->on_request(listener, report);
  // Unless the application has answered at once, a repeated REQ now draws an MRA.
  agent_.call(now(), report.id, Input::kDefer);
}

void CmService::on_eqe(const hca::Eqe& event) {
  if (event.type == hca::EventType::kPortChange && subnet_)
    subnet_->port_changed(event.port, event.subtype == hca::Eqe::kPortActive);
  if (event.type == hca::EventType::kCommunicationEstablished ||
      event.type == hca::EventType::kPathMigrated) {
    background_.add(on_qp_event(event.type, event.object));
  }
}

// Passes a QP's event to the CM, as an application does with rdma_notify.
sim::Task<> CmService::on_qp_event(hca::EventType type, std::uint32_t qpn) {
  co_await sim::Sleep(queue_, 0);
  const auto entry = by_qp_.find(qpn);
  if (entry == by_qp_.end()) co_return;
  CmConnection& connection = *entry->second;
  if (type == hca::EventType::kCommunicationEstablished) {
    if (config_.establishes_on_data && !connection.param.needs_notify)
      agent_.call(now(), connection.agent_id, Input::kNotify);
  } else if (connection.has_alternate_path) {
    connection.has_alternate_path = false;
    QpAttr& attributes = connection.attributes;
    attributes.ah_attr = attributes.alt_ah_attr;
    attributes.port_num = attributes.alt_port_num;
    agent_.set_peer(connection.agent_id,
                    peer_at(attributes.ah_attr, attributes.port_num, attributes.pkey_index));
  }
  pump();
}

void CmService::on_device_lost() {
  if (subnet_) subnet_->client().forget_paths();
  for (CmChannel* channel : channels_) channel->on_device_lost();
}

void CmService::power_off() {
  powered_ = false;
  timer_.stop();
  if (subnet_) subnet_->client().power_off();
}

}  // namespace rdmasim::driver
