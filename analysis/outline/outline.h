#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "traces/reading/connection.h"

// An outline is the meaning of a trace: messages instead of packets, with the values that each run chooses
// freely removed or renumbered. `diff` compares outlines, golden traces hold them, and `import` reads them.
namespace rdmasim::analysis {

// What one side sends falls into lanes. Within a lane the order is the sender's; between lanes it depends on
// timing, and on where a capture was taken.
enum class Lane : std::uint8_t { kControl, kRequests, kResponses, kRefusals, kResends, kAcks };
inline constexpr std::size_t kLanes = 6;

struct Attribute {
  std::string_view name;
  std::int64_t number = 0;
  std::optional<base::Bytes> bytes;  // in place of the number

  bool operator==(const Attribute&) const = default;
  std::string text() const;
};

struct Event {
  // A packet's name, or one of the two below.
  std::string_view name;
  std::vector<Attribute> attributes;
  std::uint64_t frame = 0;  // of its first packet
  sim::Time time = 0;
  // The PSNs that it covers, counted from the requester's first.
  std::int64_t position = 0;
  std::int64_t packets = 1;
  base::Bytes capsule;  // an NVMe command or response
  // The value that an atomic found. Like other payload, it is not an attribute.
  std::optional<std::uint64_t> atomic_result;

  bool is(wire::PacketKind kind) const { return name == base::name_of(wire::kPacketKinds, kind); }
  const Attribute* find(std::string_view attribute) const;
  std::int64_t number(std::string_view attribute, std::int64_t otherwise = 0) const;
  std::string text() const;
};

inline constexpr std::string_view kResendEvent = "resend";
inline constexpr std::string_view kCloseEvent = "close";

struct Conversation {
  struct Side {
    fabric::NodeId host = 0;
    std::optional<std::uint32_t> qpn;
    std::optional<std::uint16_t> port;
    std::array<std::vector<Event>, kLanes> lanes;

    const std::vector<Event>& operator[](Lane lane) const { return lanes[static_cast<std::size_t>(lane)]; }
    std::vector<Event>& operator[](Lane lane) { return lanes[static_cast<std::size_t>(lane)]; }
  };

  std::uint64_t number = 0;
  traces::Connection::Type type{};
  traces::Transport transport{};
  std::uint32_t mtu = 0;
  std::array<Side, 2> sides;
  // These are of a request that names no port. They are not compared, since they often hold addresses: IPoIB
  // has a QPN in each.
  std::optional<std::uint64_t> service_id;
  base::Bytes raw_request_data;
};

struct Outline {
  std::vector<std::string> hosts;
  std::vector<Conversation> conversations;  // in the order they began
  // Packets that belong to no conversation, or cannot be read.
  std::uint64_t packets_left_out = 0;
};

// An event with its place in an outline.
struct Located {
  const Conversation* conversation = nullptr;
  std::size_t side = 0;
  Lane lane{};
  const Event* event = nullptr;

  std::size_t index_in_lane() const {
    return static_cast<std::size_t>(event - conversation->sides[side][lane].data());
  }
};

// Each lane keeps its own order, even where loss has mixed up its frames.
std::vector<Located> in_order_of_frames(const Outline& outline);

}  // namespace rdmasim::analysis
