#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "models/wire/advertisement.h"
#include "models/wire/cm_messages.h"
#include "scenarios/run/script_stream.h"
#include "scenarios/run/step_result.h"
#include "scenarios/run/world.h"
#include "sim/signal.h"

namespace rdmasim::scenarios {

// What a scripted host has received, and what it remembers of it.
class Script : sim::Pinned {
 public:
  // The QP that a script pretends to have, unless it says otherwise.
  static constexpr std::uint32_t kUsualQpn = 0x11;

  struct Seen {
    wire::Packet packet;
    wire::PacketKind kind = wire::PacketKind::kUnknown;
    fabric::NodeId from = 0;
    sim::Time time = 0;
    std::uint64_t frame = 0;
    std::shared_ptr<ScriptStream> stream;  // on iWARP
  };

  // The exchange with one peer so far, from which a packet's other fields get their values.
  struct Conversation {
    wire::CommIds ids{.local = 1};
    std::uint64_t transaction_id = 0;  // of the peer's latest message
    std::uint64_t service_id = 0;
    std::optional<wire::Mad> sa_request;  // the peer's latest
    std::uint32_t local_qpn = kUsualQpn;
    std::optional<std::uint32_t> remote_qpn;
    std::optional<std::uint32_t> remote_qkey;
    std::uint8_t responder_resources = 16;
    std::uint8_t initiator_depth = 16;
    wire::Answered answering = wire::Answered::kOther;
    std::uint32_t path_mtu = 0;
    std::uint32_t request_psn = 0;   // of its own next request
    std::uint32_t response_psn = 0;  // of its next response
    std::uint32_t read_left = 0;
    std::uint32_t msn = 0;
    std::optional<wire::Advertisement> advertised;

    std::shared_ptr<ScriptStream> stream;  // the last that it opened, or awaited something on
  };

  Script(World& world, fabric::NodeId host);

  bool has_provoked = false;

  RawPorts& ports() { return world_.backend.raw_ports(host_); }
  std::shared_ptr<ScriptStream> new_stream(fabric::NodeId peer, bool initiates);
  std::deque<Seen>& inbox() { return inbox_; }
  sim::Signal& arrival() { return arrival_; }
  Conversation& conversation(fabric::NodeId peer);
  // The sender of the packet that was awaited last, or the other host of two.
  std::optional<fabric::NodeId> usual_peer() const { return usual_peer_; }

  // An empty name binds nothing.
  void note_awaited(const Seen& seen, const Name& as);
  void note_sent(const wire::Packet& packet, wire::PacketKind kind, fabric::NodeId to, const Name& as);

  // Whether each packet that the step refers to has come, and has the field.
  StepResult check_references(const AwaitPacketStep& step) const;
  StepResult check_references(const SendPacketStep& step) const;
  // Call these only for steps that have passed check_references(). A sum wraps at `largest`.
  std::uint64_t value_of(const ScriptNumber& number, std::uint64_t largest) const;
  base::Bytes value_of(const ScriptValue<base::Bytes>& bytes) const;

 private:
  void add_to_inbox(const wire::Packet& packet, fabric::NodeId from, std::uint64_t frame,
                    std::shared_ptr<ScriptStream> stream);
  StepResult check_all(const std::vector<std::optional<Reference>>& references) const;

  World& world_;
  fabric::NodeId host_;

  std::deque<Seen> inbox_;
  sim::Signal arrival_;
  std::map<fabric::NodeId, Conversation> conversations_;
  std::map<std::string, Seen> bound_;
  std::optional<fabric::NodeId> usual_peer_;
};

}  // namespace rdmasim::scenarios
