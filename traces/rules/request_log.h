#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "sim/fifo.h"
#include "traces/rules/finding.h"

namespace rdmasim::traces {

// What a correct responder would have made of the requests that one QP has received: which messages have come
// in order, and which PSNs have come early. It judges nothing. Positions are PSNs that do not wrap.
class RequestLog {
 public:
  enum class Kind : std::uint8_t { kSend, kWrite, kRead, kAtomic, kPlacement };
  // How many messages, and how many Sends among them, have begun.
  struct Count {
    std::uint32_t messages = 0;
    std::uint32_t sends = 0;
  };
  struct Message {
    std::int64_t position = 0;
    std::uint64_t frame = 0;
    std::uint64_t va = 0;
    std::uint32_t rkey = 0;
    std::uint32_t length = 0;  // for a Send, that of its first packet
    std::uint32_t packets = 1;
    Count count;  // with this one
    Kind kind = Kind::kSend;
    std::uint8_t opcode = 0;
    // Its number of packets is final. For a read, that needs the MTU.
    bool is_whole = false;
    bool is_answered = false;
    bool was_repeated = false;
    bool may_be_stale = false;  // it may come from an earlier connection of these QPs

    static Message begun_by(const Sighting& sighting);
    std::int64_t end() const { return position + packets; }
    bool is_fetch() const { return kind >= Kind::kRead; }
  };

  // Each is 0 while it is unknown.
  std::uint16_t responder_mtu = 0;
  std::uint16_t requester_mtu = 0;

  bool has_origin() const { return has_origin_; }
  // The first request of a QP must also be the start of a message.
  void start_at(std::uint32_t psn, bool is_first_of_qp = false);
  // After this, the log starts again with the next request.
  void forget();

  std::int64_t position_of(std::uint32_t psn) const {
    return seen_end_ + wire::psn_distance(psn, static_cast<std::uint32_t>(seen_end_) & wire::kPsnMask);
  }
  std::int64_t expected() const { return expected_; }
  // A read of unknown MTU leaves open where the next request starts.
  std::int64_t latest_expected() const { return expected_ + slack_; }
  bool is_in_order(std::int64_t position) const {
    return position >= expected_ && position <= latest_expected();
  }
  // Whether a request within that slack may only ask again for the rest of the read.
  bool may_resume_read(const wire::Packet& packet) const;
  // The end of all that has come, in any order, also before the log was last forgotten.
  std::int64_t seen_end() const { return seen_end_; }
  // The end of what a responder may have put together from packets that came early.
  std::int64_t unbroken_end() const;
  bool has_early_packets() const { return !early_.empty(); }
  Count count() const { return count_; }

  // Says why no responder may accept this packet as the next, or nothing.
  std::string_view flaw_in(const wire::Packet& packet) const;
  void add_in_order(const Sighting& sighting, std::int64_t position, bool may_be_stale);
  void add_early(const Sighting& sighting, std::int64_t position);
  // Gives a read its true number of packets.
  void size_read(Message& read, std::uint32_t packets);

  [[gnu::always_inline]] void prefetch_latest() const { messages_.prefetch_at(messages_.size() - 1, 1); }
  sim::Fifo<Message>& messages() { return messages_; }
  // Null if the log does not reach that position.
  Message* message_at(std::int64_t position);
  // Keeps only a few of the messages that end by there, which is enough to recognise most duplicates.
  void drop_before(std::int64_t position);

 private:
  std::uint32_t most_packets_of(const wire::Packet& packet) const;

  std::int64_t expected_ = 0;
  std::int64_t seen_end_ = 0;
  std::uint32_t slack_ = 0;
  std::uint32_t write_left_ = 0;
  Count count_;
  bool has_origin_ = false;
  // Unset until the start or the end of a message has been seen.
  std::optional<bool> is_within_message_;
  sim::Fifo<Message> messages_;
  std::map<std::int64_t, std::int64_t> early_;  // from the start of each run of PSNs to its end
};

}  // namespace rdmasim::traces
