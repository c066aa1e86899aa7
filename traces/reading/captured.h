#pragma once

#include <cstdint>
#include <string_view>

#include "models/fabric/pattern.h"
#include "models/iwarp/mpa_parser.h"
#include "models/wire/memory_placement.h"
#include "traces/reading/dissect.h"
#include "traces/rules/fate.h"

namespace rdmasim::traces {

// How to treat a packet that the capture has already shown a moment ago.
enum class Repeat : std::uint8_t {
  kNone,
  kCopy,       // a mirror or a second interface has shown it again
  kUnsure,     // it could be a copy or a duplicate, and is treated as a copy
  kDuplicate,  // the packet really was on the wire twice
};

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
  Icrcs icrcs;
  bool is_xrc = false;
  std::optional<std::uint32_t> xrc_srq;
  // The checksum is bad, although the sender is known to produce good ones.
  bool is_damaged = false;
  bool is_copy = false;  // whether that is certain or not
  Repeat repeat = Repeat::kNone;
  std::uint32_t times_seen_before = 0;
  Fate fate = Fate::kUntouched;
  std::string_view comment;

  // On iWARP, this is the parsed frame if the stream has been followed from its start. It is null for a
  // guessed frame.
  const iwarp::ParsedFrame* parsed = nullptr;
  std::uint32_t end_sequence = 0;
  // Every byte that the sender has acknowledged has been followed too.
  bool knows_peer = false;

  fabric::SentPacket sighting() const { return {frame, time, from, to, kind, *packet}; }
  bool is_bare_tcp() const { return wire::is_plain_tcp(kind) && parsed == nullptr; }
  // This is true of DC and RD packets, for example.
  bool has_unknown_opcode() const {
    return kind == wire::PacketKind::kUnknown && !wire::placement_request_in(*packet);
  }
  // Whether the packet's fields can be trusted.
  bool is_usable() const { return !is_damaged && !is_copy && !(wire::is_mad(kind) && bytes_cut > 0); }
};

}  // namespace rdmasim::traces
