#pragma once

#include <set>
#include <string>

#include "scenarios/run/journal.h"
#include "scenarios/run/verifier.h"
#include "scenarios/run/watched_region.h"
#include "scenarios/scenario.h"
#include "sim/flat_lookup.h"

namespace rdmasim::scenarios {

// Verifies every byte that a simulation delivers, from outside: it sees what applications post and what
// devices write to memory, and nothing of the transport. Each message is a pattern of its own, so a
// misplaced, repeated or stale byte is caught, and comparing descriptions makes that cost nothing per byte.
class DataCheck final : public Verifier {
 public:
  // The pattern that a scripted host sends. No application has posted it, so in a scenario with such a host
  // these go unchecked: this pattern, given bytes, and immediates and atomics that no step explains.
  static constexpr std::uint64_t kScriptedPattern = UINT64_MAX;

  // Each zone has a check of its own. A request is judged by that of its responder's zone.
  struct Place {
    sim::Zones* zones = nullptr;
    sim::ZoneId zone = 0;
    const std::vector<DataCheck*>* all = nullptr;  // by zone
  };

  DataCheck(const Scenario& scenario, Journal& journal, Place place);

  std::shared_ptr<Region> new_region(fabric::NodeId host, base::HostMemory& memory, std::uint64_t size,
                                     std::uint64_t pattern) override;
  void note_given(const HostRegion& /*region*/, const base::Payload& content) override {
    note_given(content);
  }
  void note_posted(Transfer& transfer, const Target& target) override;
  void check_succeeded(const Transfer& transfer) override;
  void note_ended(const Transfer& transfer) override;
  void check_received(fabric::NodeId host, const Message& message) override;
  // Call this at the end, once every CQ is drained.
  void check_all_received(bool has_any_qp_failed);

 private:
  friend class WatchedRegion;

  // A send or a write whose bytes are still to arrive.
  struct Expected {
    Sender* sender = nullptr;
    std::uint64_t size = 0;
    std::optional<std::uint32_t> imm;
    bool is_write = false;
    const Region* region = nullptr;
    std::uint64_t offset = 0;
    std::uint64_t placed = 0;
    // Each piece adds the hashes of its two ends by XOR. They cancel where pieces meet exactly.
    std::uint64_t edges = 0;
    std::optional<fabric::NodeId> succeeded_on;  // of a send, or of an iWARP write
  };

  // Calls `call` with the check that judges the transfer, at once if that is this one.
  template <class Call>
  void at_responder(const Transfer& transfer, Call call);

  bool has_scripts() const { return has_scripts_; }
  // Records that a step sends bytes of its own choosing. Other steps must check those.
  void note_given(const base::Payload& content);
  void expect(std::uint64_t pattern, const Expected& message);
  void check_placement(fabric::NodeId host, const WatchedRegion& region, std::uint64_t offset,
                       const base::Payload& data);
  void check_send(fabric::NodeId host, const base::Payload& data, std::optional<std::uint32_t> imm);
  // For a message whose data does not come with the completion: a write with immediate, or an empty send.
  void check_immediate(fabric::NodeId host, std::uint32_t imm, std::uint64_t size);
  // A reliable send or write has succeeded. A write must be in place; a send's receive may be polled later.
  void check_delivered(fabric::NodeId host, std::uint64_t pattern);
  void check_read(const Transfer& read);
  void check_atomic(const Transfer& atomic);
  void report(fabric::NodeId host, std::string what) {
    journal_.violate(traces::Rule::kDataNotAsSent, host, std::move(what));
  }
  // Whether bytes that no message explains may still be correct, because a script or a step chose them.
  bool is_unforeseen(const base::Extent& data) const {
    if (has_scripts_ && (data.pattern == kScriptedPattern || data.stored)) return true;
    return given_patterns_.contains(data.pattern);
  }
  bool is_write_into(const Region& region, const base::Extent& data) const;
  std::string_view fault_in_write(const Region& region, std::uint64_t offset, const base::Extent& data);
  std::string_view fault_in_send(const base::Payload& data, std::optional<std::uint32_t> imm);

  const Scenario& scenario_;
  Journal& journal_;
  Place place_;
  bool has_scripts_;
  bool success_means_placed_;
  bool is_placed_in_order_;
  // Reliable messages are removed once they have arrived. Unreliable ones stay, since they may come twice.
  sim::FlatLookup<std::uint64_t, Expected> messages_;
  std::set<std::pair<std::uint32_t, std::uint64_t>> immediates_;  // each with its message's size
  std::set<std::uint64_t> given_patterns_;                        // 0 stands for zeros and for stored bytes
};

}  // namespace rdmasim::scenarios
