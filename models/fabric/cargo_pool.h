#pragma once

#include <mutex>
#include <vector>

#include "models/fabric/frame.h"

namespace rdmasim::fabric {

// Owns every cargo of a run, and holds those that no zone has a use for now.
class CargoDepot {
 public:
  static constexpr std::size_t kBatch = 256;

  void lend(std::vector<Cargo*>& to);
  // Takes the first batch, which has lain unused for longest.
  void take_back(std::vector<Cargo*>& from);

 private:
  std::mutex mutex_;
  std::vector<std::vector<Cargo>> blocks_;
  std::vector<Cargo*> spare_;
};

// A zone's free cargo. The last one given back is the first reused, while it is still in the cache. A zone
// that gets more packets than it sends passes the surplus on to the depot.
class CargoPool {
 public:
  explicit CargoPool(CargoDepot& depot) : depot_(depot) {}

  // The cargo's packet still holds its old values, so the sender must set every field that matters.
  Cargo* take() {
    if (free_.empty()) depot_.lend(free_);
    Cargo* const cargo = free_.back();
    free_.pop_back();
    cargo->oddities.reset();
    return cargo;
  }

  void give_back(Cargo* cargo) {
    if (free_.size() == 3 * CargoDepot::kBatch) depot_.take_back(free_);
    free_.push_back(cargo);
  }

 private:
  std::vector<Cargo*> free_;
  CargoDepot& depot_;
};

}  // namespace rdmasim::fabric
