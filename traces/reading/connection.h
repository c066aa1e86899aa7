#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>

#include "models/wire/cm_messages.h"
#include "models/wire/cm_other_messages.h"
#include "models/wire/nvme_capsules.h"
#include "models/wire/terminate.h"
#include "sim/fifo.h"
#include "traces/reading/captured.h"
#include "traces/reading/psn_history.h"
#include "traces/rules/dialogue.h"

namespace rdmasim::traces {

// What a capture shows of one connection, or of the datagrams between two QPs.
struct Connection {
  enum class Type : std::uint8_t { kRc, kUc, kUd, kSidr, kIwarp, kXrc };
  enum class State : std::uint8_t {
    kUnknown,
    kRequested,
    kAccepted,
    kEstablished,
    kRejected,
    kClosing,
    kClosed
  };

  // A packet, and which side sent it.
  struct Mark {
    std::uint64_t frame = 0;
    std::size_t side = 0;
    wire::PacketKind kind = wire::PacketKind::kUnknown;
    sim::Time time = 0;
  };
  struct Request {
    std::int64_t position = 0;
    std::uint64_t frame = 0;
    wire::PacketKind kind = wire::PacketKind::kUnknown;
    std::uint32_t length = 0;  // for a send, the length of its first packet
    std::uint64_t va = 0;
    std::uint32_t rkey = 0;
    std::string_view name;  // if its kind has none
  };
  struct Refusal : Mark {
    std::uint8_t syndrome = 0;
    std::optional<Request> request;
  };
  // A requester that is making no progress.
  struct Stall {
    std::int64_t position = 0;
    std::uint64_t frame = 0;
    std::uint32_t count = 0;
    std::uint8_t syndrome = 0;
  };
  struct NvmeTotals {
    std::uint64_t commands = 0;
    std::uint64_t errors = 0;
    // Asynchronous Event Requests are left out, since they wait for ever.
    std::set<std::uint16_t> unanswered;
  };
  struct Side {
    fabric::NodeId host = 0;
    std::optional<std::uint32_t> qpn;
    std::optional<std::uint16_t> port;
    std::uint64_t packets = 0;
    std::uint64_t bytes = 0;  // of data, each counted once
    std::uint64_t retransmissions = 0;
    std::uint64_t sequence_naks = 0;
    std::uint64_t first_sequence_nak = 0;
    std::uint64_t rnr_naks = 0;

    // These describe the side as a requester.
    PsnHistory requests;
    PsnHistory responses;  // to its reads and atomics
    std::optional<std::int64_t> latest_position;
    std::optional<Request> unsized_read;  // the latest request, if the MTU is not known
    sim::Fifo<Request> unanswered;
    Stall resends;  // since the last answer
    Stall rnr_refusals;
    Stall longest_rnr_refusals;
  };

  std::uint64_t number = 0;  // from 1
  Transport transport = Transport::kRoce;
  Type type = Type::kRc;
  State state = State::kUnknown;
  // The first side is the one that began the connection, or else the first that was seen.
  std::array<Side, 2> sides;
  std::uint64_t first_frame = 0;
  std::uint64_t last_frame = 0;
  sim::Time first_time = 0;
  std::uint32_t mtu = 0;
  std::optional<std::uint64_t> service_id;  // if its request names no port
  bool is_nvme = false;
  std::uint16_t nvme_qid = 0;
  // Several QPs had the same PSNs, so responses may have been put with the wrong requests.
  bool is_guessed = false;
  // A later connection has reused its QP or its ports.
  bool is_superseded = false;

  std::optional<wire::Req> req;
  std::optional<wire::Rep> rep;
  std::optional<wire::Rej> rej;
  std::optional<wire::SidrRep> sidr_rep;
  std::optional<wire::StartFrame> mpa_request;
  std::optional<wire::StartFrame> mpa_reply;
  std::uint32_t requests_sent = 0;  // REQs
  std::uint32_t replies_sent = 0;
  std::uint32_t closings_sent = 0;  // DREQs
  bool has_mra = false;
  std::uint64_t second_reply_frame = 0;
  std::optional<Mark> rejection;
  std::optional<Refusal> refusal;
  std::optional<Mark> termination;
  wire::Terminate terminate;
  std::optional<Mark> closing;
  bool closings_crossed = false;
  std::optional<Mark> nvme_failure;
  wire::NvmeStatus nvme_status{};
  NvmeTotals nvme_totals;

  // What the rules know of it, if the capture is being judged.
  std::shared_ptr<Dialogue> dialogue;

  bool is_reliable() const { return type == Type::kRc || type == Type::kXrc; }

  // Counts that side's request packets that its peer acknowledged but the capture lacks.
  std::uint64_t missed_requests(std::size_t side) const {
    return is_guessed ? 0 : sides[side].requests.missed();
  }
};

inline constexpr base::Named<Connection::Type> kConnectionTypes[] = {
    {Connection::Type::kRc, "RC"},     {Connection::Type::kUc, "UC"},     {Connection::Type::kUd, "UD"},
    {Connection::Type::kSidr, "SIDR"}, {Connection::Type::kIwarp, "MPA"}, {Connection::Type::kXrc, "XRC"}};
inline constexpr base::Named<Connection::State> kConnectionStates[] = {
    {Connection::State::kUnknown, "open"},      {Connection::State::kRequested, "requested"},
    {Connection::State::kAccepted, "accepted"}, {Connection::State::kEstablished, "established"},
    {Connection::State::kRejected, "rejected"}, {Connection::State::kClosing, "closing"},
    {Connection::State::kClosed, "closed"}};

// Where a packet stands in its connection.
struct Place {
  Connection* connection = nullptr;  // null if the packet belongs to no connection
  std::size_t side = 0;
  // The position of a request or a response among the requester's PSNs.
  std::int64_t position = 0;
  bool is_new = true;
  bool is_resent = false;
  bool goes_back = false;  // it starts a run of resent requests
  bool names_new_qp = false;
  bool changes_state = false;
  // The number of another connection that has turned out to be the other half of this one.
  std::uint64_t absorbed = 0;
};

}  // namespace rdmasim::traces
