// Compares a run on a real device with the simulator's.
#pragma once

#include <compare>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "analysis/replay/saved_replay.h"
#include "models/base/verdict.h"

namespace rdmasim::analysis {

struct QueueComparison {
  std::string queue;
  std::vector<Item> simulated;
  std::vector<Item> real;
  // The departures of the device's profile that explain the difference between the two, if any do.
  std::vector<base::Departure> known;

  bool is_same() const;
  bool is_different() const { return !is_same() && known.empty(); }
  // Returns the index of the first item that differs, or that only one side has.
  std::size_t first_difference() const;
};

// An error completion that agrees in all but its vendor code.
struct OtherVendorCode {
  std::string status;
  std::uint8_t simulated = 0;
  std::uint8_t real = 0;

  auto operator<=>(const OtherVendorCode&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

struct Comparison {
  std::vector<QueueComparison> queues;
  // No card stands behind the profiles of ConnectX cards, so these two tell where such a profile is wrong.
  // Neither is a failure.
  std::set<base::Departure> absent;  // the device did what the ideal card does
  std::set<OtherVendorCode> vendor_codes;

  std::set<base::Departure> known() const;
  // Returns the queue that differed first on the device, or null if none differs.
  const QueueComparison* first_different() const;
  // Where neither side completed or saw anything, nothing has been compared.
  base::Verdict verdict() const {
    if (first_different() != nullptr) return base::Verdict::kFail;
    return queues.empty() ? base::Verdict::kInconclusive : base::Verdict::kPass;
  }
};

// Simulates the recording's scenario, which messages call `source`. Throws InputError.
Comparison compare(const Recording& recording, const std::string& source, bool allows_programs);

}  // namespace rdmasim::analysis
