#include "traces/rules/judge.h"

#include <utility>

#include "traces/rules/packet_rules.h"

namespace rdmasim::traces {
namespace {

constexpr sim::Time kPatience = sim::kSecond;

std::optional<wire::Mad> cm_message_in(const Sighting& sighting) {
  if (!wire::mad_header_of(sighting.packet).is_cm_message()) return std::nullopt;
  return wire::mad_of(sighting.packet);
}

}  // namespace

Judge::Judge(std::size_t hosts, Findings report)
    : report_(std::move(report)),
      rc_(report_, hosts),
      nvme_(report_),
      cm_(report_, [this](const ConnectedQp& end) { rc_.connected(end); }),
      iwarp_(report_, [this](const Sighting& frame, bool was_sent) { nvme_.frame_seen(frame, was_sent); }) {}

void Judge::sent(const Sighting& sighting) {
  if (sighting.to == fabric::kNoNode || sighting.kind == wire::PacketKind::kPfc) return;
  if (wire::is_stream(sighting.kind)) return iwarp_.sent(sighting);
  if (!is_plainly_sound(sighting.packet)) judge_packet(sighting, report_);
  if (!wire::is_cm(sighting.kind)) {
    rc_.sent(sighting);
    if (!nvme_.is_idle()) nvme_.sent_request(sighting);
  } else if (const std::optional<wire::Mad> mad = cm_message_in(sighting)) {
    cm_.sent(sighting, *mad);
    nvme_.sent(sighting, *mad);
  }
}

void Judge::received(const Sighting& sighting, bool is_as_sent) {
  if (wire::is_stream(sighting.kind)) {
    iwarp_.received(sighting);
  } else if (!wire::is_cm(sighting.kind)) {
    rc_.received(sighting, is_as_sent);
    if (sighting.kind == wire::PacketKind::kRcSend && !nvme_.is_idle()) nvme_.received_send(sighting);
  } else if (const std::optional<wire::Mad> mad = cm_message_in(sighting)) {
    cm_.received(sighting, *mad);
    nvme_.received(sighting, *mad);
  }
}

void Judge::qp_reset(fabric::NodeId host, std::uint32_t qpn) {
  rc_.forget(HostKey(host, qpn));
  nvme_.forget(HostKey(host, qpn));
}

void Judge::device_reset(fabric::NodeId host) {
  cm_.forget(host);
  rc_.forget(host);
  iwarp_.forget(host);
  nvme_.forget(host);
}

void Judge::finish(sim::Time now, bool ran_out) {
  const sim::Time overdue = ran_out ? sim::kNever : now - kPatience;
  cm_.finish(overdue);
  nvme_.finish(overdue);
}

}  // namespace rdmasim::traces
