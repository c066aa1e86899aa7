#include "traces/nvme_rules.h"

#include <fmt/core.h>

#include <utility>

#include "models/wire/cm_messages.h"
#include "models/wire/ip_cm.h"
#include "models/wire/nvme_capsules.h"
#include "models/wire/nvme_cm.h"
#include "models/wire/stream_frame.h"

namespace rdmasim::traces {

using wire::PacketKind;

void NvmeRules::queue_requested(fabric::NodeId host, std::uint32_t entries, sim::Time time) {
  if (entries <= wire::kNvmeLargestQueue) return;
  report_({Rule::kQueueTooLarge, host, 0, time,
           fmt::format("it set out to make a queue of {} entries, but the most is {}", entries,
                       wire::kNvmeLargestQueue)});
}

void NvmeRules::forget(fabric::NodeId host) {
  qps_.erase(qps_.lower_bound({host, 0}), qps_.upper_bound({host, UINT32_MAX}));
  erase_host(requests_, host);
  erase_host(streams_, host);
  erase_host(associations_, host);
  retries_owed_.excuse(host);
}

void NvmeRules::sent(const Sighting& sighting, const wire::Mad& mad) {
  if (sighting.kind != PacketKind::kCmReq) return;
  const auto req = wire::message_in<wire::Req>(mad);
  if (!qps_.contains({sighting.from, req.local_qpn})) return;
  const auto request =
      wire::decode<wire::NvmeRequest>(base::ByteView(req.private_data).subspan(wire::IpCmHeader::kSize));
  const Queue queue{sighting.from, req.local_qpn, request.hsqsize, sighting.serial};
  if (!requests_.try_emplace({sighting.from, req.local_comm_id}, queue).second) return;
  retries_owed_.settle({sighting.from, sighting.to});
  judge_depth(sighting, request.qid, req.initiator_depth);
}

void NvmeRules::judge_depth(const Sighting& request, std::uint16_t qid, unsigned initiator_depth) {
  if (initiator_depth == 0) return;
  report_({Rule::kHostInitiatorDepth, request.from, request.serial, request.time,
           fmt::format("its REQ for queue {} asks for an initiator depth of {}", qid, initiator_depth)});
}

void NvmeRules::stream_opened(const HostKey& qp, std::uint16_t port) {
  streams_.erase({qp.first, port});
  if (qps_.contains(qp)) streams_[{qp.first, port}] = {qp.first, qp.second};
}

void NvmeRules::frame_seen(const Sighting& frame, bool was_sent) {
  const wire::TcpHeader& tcp = frame.packet.tcp;
  const auto entry = streams_.find(was_sent ? HostKey(frame.from, tcp.source_port)
                                            : HostKey(frame.to, tcp.destination_port));
  if (entry == streams_.end()) return;
  Queue& queue = entry->second;
  if (!was_sent) return take_response(frame, queue.qpn);
  const std::optional<wire::StartFrame> start = wire::start_frame_in(frame.packet);
  if (!start || start->private_data.size() < wire::NvmeRequest::kSize) return judge_command(frame, queue);
  const auto request = wire::decode<wire::NvmeRequest>(start->private_data);
  queue.hsqsize = request.hsqsize;
  queue.frame = frame.serial;
  if (start->enhanced && start->enhanced->ord != wire::EnhancedWord::kUnnegotiated)
    judge_depth(frame, request.qid, start->enhanced->ord);
}

void NvmeRules::received(const Sighting& sighting, const wire::Mad& mad) {
  if (sighting.kind != PacketKind::kCmRep && sighting.kind != PacketKind::kCmRej) return;
  const auto request = requests_.extract({sighting.to, wire::message_in<wire::CommIds>(mad).remote});
  if (!request) return;
  Association& association = associations_[{sighting.to, sighting.from}];
  if (sighting.kind == PacketKind::kCmRep) {
    queues_[{sighting.from, wire::message_in<wire::Rep>(mad).local_qpn}] = request.mapped();
    association.was_told_stale = false;
    return;
  }
  // A host may tire of a target that says so again and again.
  const bool is_stale = wire::message_in<wire::Rej>(mad).reason == wire::RejectReason::kStaleConnection;
  if (!is_stale || std::exchange(association.was_told_stale, true)) return;
  retries_owed_.add(sighting.from,
                    {Rule::kStaleNotRetried, sighting.to, sighting.serial, sighting.time,
                     fmt::format("it received a stale-connection REJ in frame {}, and did not try again",
                                 sighting.serial)});
}

void NvmeRules::sent_send(const Sighting& sighting) {
  const auto entry = queues_.find({sighting.to, sighting.packet.bth.dest_qp});
  if (entry != queues_.end() && entry->second.host == sighting.from) judge_command(sighting, entry->second);
}

void NvmeRules::judge_command(const Sighting& sighting, Queue& queue) {
  const std::optional<wire::NvmeCommand> command = wire::nvme_command_in(sighting.packet);
  if (!command) return;
  Association& association = associations_[{sighting.from, sighting.to}];
  if (command->is(wire::FabricsType::kPropertyGet) &&
      wire::decode<wire::PropertyArguments>(command->arguments).offset ==
          wire::nvme_property::kCapabilities &&
      !std::exchange(queue.has_asked_for_cap, true)) {
    association.asking_for_cap = {queue.qpn, command->id};
  }
  if (!command->is(wire::FabricsType::kConnect)) return;
  const auto connect = wire::decode<wire::ConnectArguments>(command->arguments);
  if (connect.sqsize != queue.hsqsize) {
    report_({Rule::kSqsizeDiffersFromHsqsize, sighting.from, sighting.serial, sighting.time,
             fmt::format("its Connect for queue {} gives SQSIZE {}, but its REQ in frame {} gave HSQSIZE {}",
                         connect.qid, connect.sqsize, queue.frame, queue.hsqsize)});
  }
  if (connect.qid != 0 && connect.sqsize > association.mqes.value_or(UINT16_MAX)) {
    report_({Rule::kSqsizeAboveMqes, sighting.from, sighting.serial, sighting.time,
             fmt::format("its Connect for queue {} gives SQSIZE {}, but the controller's MQES is {}",
                         connect.qid, connect.sqsize, *association.mqes)});
  }
}

void NvmeRules::received_send(const Sighting& sighting) {
  take_response(sighting, sighting.packet.bth.dest_qp);
}

void NvmeRules::take_response(const Sighting& sighting, std::uint32_t qpn) {
  const auto entry = associations_.find({sighting.to, sighting.from});
  if (entry == associations_.end() || !entry->second.asking_for_cap) return;
  Association& association = entry->second;
  const std::optional<wire::NvmeResponse> response = wire::nvme_response_in(sighting.packet);
  if (!response || association.asking_for_cap != std::pair(qpn, response->command_id)) return;
  association.asking_for_cap.reset();
  if (response->status == wire::NvmeStatus::kSuccess)
    association.mqes = static_cast<std::uint16_t>(response->result);
}

}  // namespace rdmasim::traces
