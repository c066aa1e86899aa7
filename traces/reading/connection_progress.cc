#include "traces/reading/connection_progress.h"

#include <algorithm>
#include <utility>

#include "models/transport/segmentation.h"
#include "models/wire/ip_cm.h"
#include "models/wire/nvme_cm.h"
#include "models/wire/nvme_commands.h"

namespace rdmasim::traces {
namespace {

using wire::PacketKind;
using State = Connection::State;

class Progress {
 public:
  Progress(const Captured& item, Place& place)
      : item_(item),
        packet_(*item.packet),
        place_(place),
        connection_(*place.connection),
        sender_(connection_.sides[place.side]),
        receiver_(connection_.sides[1 - place.side]) {}

  void run() {
    const State before = connection_.state;
    connection_.last_frame = item_.frame;
    sender_.packets += item_.is_bare_tcp() ? 0 : 1;
    if (wire::is_stream(item_.kind)) {
      stream();
    } else if (wire::is_cm(item_.kind)) {
      management(*wire::mad_of(packet_));
    } else if (packet_.info().is_response()) {
      response();
    } else if (item_.kind == PacketKind::kUdSend || wire::is_sa(item_.kind)) {
      sender_.bytes += packet_.payload.size();
    } else if (item_.kind != PacketKind::kCnp && !item_.has_unknown_opcode()) {
      request();
    }
    sender_.retransmissions += place_.is_resent ? 1 : 0;
    place_.changes_state = connection_.state != before;
  }

 private:
  Connection::Mark mark() const { return {item_.frame, place_.side, item_.kind, item_.time}; }
  void reach(State state) { connection_.state = std::max(connection_.state, state); }

  void management(const wire::Mad& mad) {
    switch (item_.kind) {
      case PacketKind::kCmReq: requested(wire::message_in<wire::Req>(mad)); break;
      case PacketKind::kCmRep: replied(wire::message_in<wire::Rep>(mad)); break;
      case PacketKind::kCmMra: connection_.has_mra = true; break;
      case PacketKind::kCmRtu: reach(State::kEstablished); break;
      case PacketKind::kCmRej:
        if (connection_.rej) break;
        connection_.rej = wire::message_in<wire::Rej>(mad);
        connection_.rejection = mark();
        reach(State::kRejected);
        break;
      case PacketKind::kCmDreq:
        place_.is_resent = connection_.closing && connection_.closing->side == place_.side;
        connection_.closings_crossed =
            connection_.closings_crossed || (connection_.closing && !place_.is_resent);
        ++connection_.closings_sent;
        begin_closing();
        break;
      case PacketKind::kCmDrep: reach(State::kClosed); break;
      case PacketKind::kCmSidrReq:
        place_.is_resent = ++connection_.requests_sent > 1;
        if (const std::uint64_t id = wire::message_in<wire::SidrReq>(mad).service_id;
            wire::is_ip_service(id)) {
          receiver_.port = static_cast<std::uint16_t>(id);
        } else {
          connection_.service_id = id;
        }
        reach(State::kRequested);
        break;
      case PacketKind::kCmSidrRep:
        connection_.sidr_rep = wire::message_in<wire::SidrRep>(mad);
        if (connection_.sidr_rep->status != wire::SidrStatus::kSuccess) connection_.rejection = mark();
        reach(connection_.rejection ? State::kRejected : State::kClosed);
        break;
      default: break;
    }
  }

  void requested(const wire::Req& req) {
    place_.is_resent = ++connection_.requests_sent > 1;
    if (place_.is_resent) return;
    connection_.req = req;
    connection_.mtu = wire::is_mtu_code(req.path_mtu) ? wire::mtu_bytes(req.path_mtu) : 0;
    receiver_.requests.set_origin(req.starting_psn);
    reach(State::kRequested);
    const auto header = wire::decode<wire::IpCmHeader>(req.private_data);
    if (!wire::is_ip_service(req.service_id) || !header.is_sound()) {
      connection_.service_id = req.service_id;
      return;
    }
    sender_.port = header.source_port;
    receiver_.port = static_cast<std::uint16_t>(req.service_id);
    take_request_data(base::ByteView(req.private_data).subspan(wire::IpCmHeader::kSize), *receiver_.port);
  }

  void take_request_data(base::ByteView data, std::uint16_t port) {
    connection_.is_nvme = wire::is_nvme_request(data, port);
    if (connection_.is_nvme) connection_.nvme_qid = wire::decode<wire::NvmeRequest>(data).qid;
  }

  void replied(const wire::Rep& rep) {
    place_.is_resent = ++connection_.replies_sent > 1;
    if (connection_.replies_sent == 2) connection_.second_reply_frame = item_.frame;
    if (place_.is_resent) return;
    connection_.rep = rep;
    if (!receiver_.latest_position) receiver_.requests.set_origin(rep.starting_psn);
    reach(State::kAccepted);
  }

  void begin_closing() {
    if (!connection_.closing) connection_.closing = mark();
    reach(State::kClosing);
  }

  void request() {
    const wire::OpcodeInfo& info = packet_.info();
    if (!sender_.requests.has_origin()) sender_.requests.set_origin(packet_.bth.psn);
    const std::int64_t position = place_.position = sender_.requests.position_of(packet_.bth.psn);
    if (!info.ends() && connection_.mtu == 0) connection_.mtu = packet_.payload_size();
    if (std::exchange(sender_.unsized_read, std::nullopt)) sender_.requests.extend_to(position);

    const bool is_read = item_.kind == PacketKind::kRcReadRequest;
    const PsnHistory::Verdict seen =
        sender_.requests.add(position, is_read ? packets_for(packet_.reth.dma_length) : 1);
    place_.is_new = seen.is_new;
    place_.is_resent = seen.is_behind && connection_.is_reliable();
    place_.goes_back = place_.is_resent && position <= sender_.latest_position.value_or(position);
    sender_.latest_position = position;
    if (place_.goes_back) count_stall(sender_.resends);
    if (!seen.is_new) return;
    if (connection_.state == State::kAccepted) reach(State::kEstablished);
    const std::optional<wire::PlacementRequest> placement = wire::placement_request_in(packet_);
    sender_.bytes += placement ? placement->data_size : packet_.payload.size();
    if (connection_.is_nvme) place_.side == 0 ? nvme_command() : nvme_response();
    if (!info.starts() || seen.is_behind || !connection_.is_reliable()) return;

    Connection::Request begun{position, item_.frame, item_.kind, packet_.payload_size()};
    if (info.has(wire::kReth))
      begun = {position,        item_.frame,      item_.kind, packet_.reth.dma_length,
               packet_.reth.va, packet_.reth.rkey};
    if (info.has(wire::kAtomicEth))
      begun = {position, item_.frame, item_.kind, 8, packet_.atomic.va, packet_.atomic.rkey};
    if (placement) {
      const wire::Reth& target = placement->target;
      begun = {position, item_.frame, item_.kind, target.dma_length, target.va, target.rkey, placement->name};
    }
    // Old requests are dropped, because a capture of one direction never shows their answers.
    while (!sender_.unanswered.empty() && sender_.unanswered.front().position < position - kWidestPsnWindow)
      sender_.unanswered.pop();
    sender_.unanswered.push(begun);
    if (is_read && connection_.mtu == 0) sender_.unsized_read = begun;
  }

  std::int64_t packets_for(std::uint32_t length) const {
    return connection_.mtu == 0 ? 1 : transport::packet_count(length, connection_.mtu);
  }

  void count_stall(Connection::Stall& stall) const {
    if (stall.count == 0 || stall.position != place_.position) stall = {place_.position, item_.frame};
    ++stall.count;
  }

  void response() {
    Connection::Side& requester = receiver_;
    if (!requester.requests.has_origin()) {
      sender_.bytes += packet_.payload.size();
      return;
    }
    const std::int64_t position = place_.position = requester.requests.position_of(packet_.bth.psn);
    const bool is_nak = item_.kind == PacketKind::kRcNak || item_.kind == PacketKind::kRcRnrNak;
    sim::Fifo<Connection::Request>& unanswered = requester.unanswered;
    while (unanswered.size() > 1 && unanswered[1].position <= position) unanswered.pop();
    if (position + 1 >= requester.resends.position + (is_nak ? 0 : 1)) requester.resends = {};
    if (item_.kind == PacketKind::kRcReadResponse || item_.kind == PacketKind::kRcAtomicAck)
      fetched(requester);
    requester.requests.acknowledge(is_nak ? position : position + 1);
    if (is_nak) return refused(requester);
    if (position >= requester.rnr_refusals.position) requester.rnr_refusals = {};
  }

  void fetched(Connection::Side& requester) {
    if (!packet_.info().ends() && connection_.mtu == 0) connection_.mtu = packet_.payload_size();
    if (const auto& read = requester.unsized_read; read && place_.position >= read->position)
      requester.requests.extend_to(std::max(place_.position + 1, read->position + packets_for(read->length)));
    const PsnHistory::Verdict seen = requester.responses.add(place_.position);
    place_.is_new = seen.is_new;
    place_.is_resent = seen.is_behind;
    if (seen.is_new) sender_.bytes += packet_.payload.size();
  }

  void refused(Connection::Side& requester) {
    const std::uint8_t syndrome = packet_.aeth.syndrome;
    if (item_.kind == PacketKind::kRcRnrNak) {
      ++sender_.rnr_naks;
      count_stall(requester.rnr_refusals);
      requester.rnr_refusals.syndrome = syndrome;
      if (requester.rnr_refusals.count > requester.longest_rnr_refusals.count)
        requester.longest_rnr_refusals = requester.rnr_refusals;
    } else if (syndrome == wire::Aeth::kSequenceError) {
      // Some responders send a sequence NAK for the packet after one that got an RNR NAK. That shows no new
      // loss.
      place_.is_new = requester.rnr_refusals.count == 0 || requester.rnr_refusals.position != place_.position;
      if (place_.is_new && sender_.sequence_naks++ == 0) sender_.first_sequence_nak = item_.frame;
    } else if (!connection_.refusal) {
      const sim::Fifo<Connection::Request>& unanswered = requester.unanswered;
      const bool is_known = !unanswered.empty() && unanswered.front().position <= place_.position;
      connection_.refusal = {mark(), syndrome, is_known ? std::optional(unanswered.front()) : std::nullopt};
    }
  }

  void nvme_command() {
    const std::optional<wire::NvmeCommand> command = wire::nvme_command_in(packet_);
    if (!command) return;
    ++connection_.nvme_totals.commands;
    if (connection_.nvme_qid != 0 || command->opcode != wire::kAsyncEventRequest)
      connection_.nvme_totals.unanswered.insert(command->id);
  }

  void nvme_response() {
    const std::optional<wire::NvmeResponse> answer = wire::nvme_response_in(packet_);
    if (!answer) return;
    connection_.nvme_totals.unanswered.erase(answer->command_id);
    if (answer->status == wire::NvmeStatus::kSuccess || connection_.nvme_totals.errors++ > 0) return;
    connection_.nvme_failure = mark();
    connection_.nvme_status = answer->status;
  }

  void stream() {
    place_.is_resent = packet_.tag.is_resent;
    receiver_.resends = {};
    if (place_.is_resent) count_stall(sender_.resends);
    if (wire::is_start_frame(item_.kind)) return started();
    if (item_.kind == PacketKind::kTcpFin || item_.kind == PacketKind::kTcpRst) {
      place_.is_new = !connection_.closing;
      begin_closing();
      if (item_.kind == PacketKind::kTcpRst || connection_.closing->side != place_.side)
        reach(State::kClosed);
      return;
    }
    const std::optional<wire::DdpSegment> segment =
        item_.parsed != nullptr ? item_.parsed->segment : wire::segment_in(packet_);
    if (!segment) return;
    if (item_.kind == PacketKind::kRdmapTerminate) {
      if (connection_.termination) return;
      connection_.termination = mark();
      connection_.terminate = wire::Terminate::from(segment->payload);
      return;
    }
    if (connection_.state == State::kAccepted) reach(State::kEstablished);
    if (item_.kind != PacketKind::kRdmapReadRequest) sender_.bytes += segment->payload.size();
    if (connection_.is_nvme) place_.side == 0 ? nvme_command() : nvme_response();
  }

  void started() {
    const std::optional<wire::StartFrame> start =
        item_.parsed != nullptr ? item_.parsed->start : std::nullopt;
    if (!start) return;
    if (item_.kind == PacketKind::kMpaReq) {
      connection_.mpa_request = start;
      if (item_.bytes_cut == 0) take_request_data(start->private_data, packet_.tcp.destination_port);
      return reach(State::kRequested);
    }
    connection_.mpa_reply = start;
    if (start->header.rejected) connection_.rejection = mark();
    reach(start->header.rejected ? State::kRejected : State::kAccepted);
  }

  const Captured& item_;
  const wire::Packet& packet_;
  Place& place_;
  Connection& connection_;
  Connection::Side& sender_;
  Connection::Side& receiver_;
};

}  // namespace

void advance_connection(const Captured& item, Place& place) {
  Progress(item, place).run();
}

}  // namespace rdmasim::traces
