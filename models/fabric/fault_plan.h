// The faults that a run is to have.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/base/nth.h"
#include "models/fabric/pattern.h"
#include "sim/time.h"

namespace rdmasim::fabric {

struct FieldValue {
  const wire::Field* field = nullptr;
  std::uint64_t value = 0;
};

struct PacketFault {
  enum class Action : std::uint8_t { kDrop, kDuplicate, kCorrupt, kDelay, kRewrite, kSplit };

  Action action = Action::kDrop;
  Pattern pattern;
  base::Nth nth;
  std::optional<double> probability;
  sim::Time by = 0;
  std::optional<Pattern> until;
  std::vector<FieldValue> changes;
  std::vector<FieldBytes> changed_bytes;
  bool past_tcp = false;                    // a corruption that the checksums below MPA miss
  std::optional<std::uint32_t> piece_size;  // the size of a split's pieces
  std::string identity;                     // names its random stream; independent of the other faults
};

// The packet after which a fault strikes.
struct Trigger {
  Pattern pattern;
  std::uint64_t nth = 1;
};

struct LinkOutage {
  std::vector<std::size_t> links;  // indexes into the topology
  sim::Time at = 0;
  sim::Time duration = sim::kNever;
  std::uint64_t rate = 0;        // to which the links slow down; with 0 they are cut
  std::optional<NodeId> from;    // if set, only what this node sends is slowed
  std::optional<Trigger> after;  // in place of `at`
};

struct Faults {
  std::vector<PacketFault> packets;
  std::vector<LinkOutage> outages;
};

}  // namespace rdmasim::fabric
