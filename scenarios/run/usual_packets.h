// Builds the packet that a correct peer would send next, as the starting point for a scripted one.
#pragma once

#include "scenarios/run/script.h"

namespace rdmasim::scenarios {

struct PacketContext {
  const Script::Conversation& talk;
  const fabric::PortAddress& own;
  const fabric::PortAddress& peer;
  wire::Route route;
  wire::CmPath path;
  wire::CmPath alternate_path;
  std::uint32_t remote_qpn = 0;
};

wire::Packet usual_mad(const PacketContext& context, wire::PacketKind kind);
// A query asks for a path to the peer, or names a service of the script's own. A response answers the peer's
// latest request as an administrator would that knows no service.
wire::Packet usual_sa_mad(const PacketContext& context, wire::PacketKind kind,
                          const fabric::Directory& directory, const fabric::Topology& topology);
// Without `size`, a read response has what is left of the read, and a send or write 64 bytes.
wire::Packet usual_transport_packet(const PacketContext& context, const SendPacketStep& step,
                                    std::optional<std::uint32_t> size);

// Builds the usual packet on iWARP. `capsule` replaces the step's data.
wire::Packet usual_stream_packet(const Script& script, const ScriptStream& stream, const SendPacketStep& step,
                                 std::optional<std::uint32_t> size, std::optional<wire::TaggedPlace> remote,
                                 const base::Payload* capsule = nullptr);

}  // namespace rdmasim::scenarios
