// SIDR: finding the UD QP behind a port.
#include <algorithm>

#include "models/driver/cm_channel.h"
#include "models/driver/vocabulary.h"

namespace rdmasim::driver {

sim::Task<Outcome> CmChannel::make_datagram_qp_ready(CmConnectionPtr connection) {
  connection->attributes.qkey = wire::kUdpSpaceQkey;
  Outcome outcome;
  QpState from = QpState::kReset;
  for (const QpState to : {QpState::kInit, QpState::kRtr, QpState::kRts}) {
    if (outcome.ok())
      outcome = co_await move_qp(connection, to, attributes_for(from, to, QpType::kUd).required);
    from = to;
  }
  co_return outcome;
}

cm::Id CmChannel::send_sidr_req(CmConnection& connection) {
  const cm::Peer peer = service_.peer_at(connection.attributes.ah_attr, connection.attributes.port_num, 0);
  wire::SidrReq req{.pkey = peer.pkey, .service_id = service_asked_for(connection)};
  fill_request(connection, req.private_data);
  return agent().send_sidr_req(now(), peer, req);
}

Outcome CmChannel::answer_sidr(const CmConnection& connection, wire::SidrRep rep,
                               const base::Bytes& private_data) {
  if (Outcome outcome = check({.private_data = private_data}, kSidrReplyPrivateData); !outcome.ok())
    return outcome;
  std::copy(private_data.begin(), private_data.end(), rep.private_data.begin());
  if (!agent().send_sidr_rep(now(), connection.agent_id, rep)) return wrong_state("answer", connection);
  service_.pump();
  return {};
}

void CmChannel::on_sidr_rep(const CmConnection& connection, const wire::SidrRep& rep) {
  CmEvent event{.type = CmEventType::kUnreachable,
                .status = static_cast<int>(rep.status),
                .private_data = base::Bytes(rep.private_data.begin(), rep.private_data.end())};
  if (rep.status == wire::SidrStatus::kSuccess) {
    event.type = CmEventType::kEstablished;
    event.datagram_peer = {connection.attributes.ah_attr, rep.qpn, rep.qkey};
  } else if (rep.status == wire::SidrStatus::kRedirect) {
    event.redirect = wire::decode<wire::ClassPortInfo>(rep.info).redirect_gid;
  }
  tell(connection, std::move(event));
}

}  // namespace rdmasim::driver
