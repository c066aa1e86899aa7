#pragma once

#include <cstdint>
#include <string_view>

#include "models/fabric/pattern.h"
#include "models/iwarp/mpa_parser.h"
#include "traces/reading/dissect.h"

namespace rdmasim::traces {

// What a fault did to a frame, as the simulator's comment on it says.
enum class Fate : std::uint8_t { kUntouched, kLost, kMoved, kAltered };

// An RDMA packet, an iWARP frame, or a TCP segment of an iWARP connection that completes no frame. An iWARP
// frame bears the number and the TCP header of the segment that completes it.
struct Captured {
  std::uint64_t frame = 0;
  sim::Time time = 0;
  fabric::NodeId from = 0;
  fabric::NodeId to = 0;
  wire::PacketKind kind = wire::PacketKind::kUnknown;
  const wire::Packet* packet = nullptr;
  Transport transport = Transport::kRoce;
  std::uint32_t bytes_cut = 0;
  Checksum checksum = Checksum::kUnknown;
  // Its checksum is bad, and its sender's are not always so.
  bool is_damaged = false;
  // A mirror or a second interface has shown the same packet again.
  bool is_copy = false;
  Fate fate = Fate::kUntouched;
  std::string_view comment;

  // iWARP: the frame, if the stream has been followed from its start and not just guessed at.
  const iwarp::ParsedFrame* parsed = nullptr;
  std::uint32_t end_sequence = 0;
  // All that its sender has acknowledged has been followed too.
  bool knows_peer = false;

  fabric::SentPacket sighting() const { return {frame, time, from, to, kind, *packet}; }
  bool is_bare_tcp() const { return kind >= wire::PacketKind::kTcpSyn && parsed == nullptr; }
  // Whether its fields can be built on.
  bool is_usable() const { return !is_damaged && !is_copy && !(wire::is_cm(kind) && bytes_cut > 0); }
};

}  // namespace rdmasim::traces
