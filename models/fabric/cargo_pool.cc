#include "models/fabric/cargo_pool.h"

#include <utility>

namespace rdmasim::fabric {

[[gnu::noinline]] void CargoDepot::lend(std::vector<Cargo*>& to) {
  std::unique_lock lock(mutex_);
  if (!spare_.empty()) {
    to.assign(spare_.end() - kBatch, spare_.end());
    spare_.resize(spare_.size() - kBatch);
    return;
  }
  // The first blocks are small, because many runs send only a handful of packets.
  const std::size_t count = blocks_.size() < 4 ? 8 : kBatch;
  // Fresh memory is slow to touch, and other zones need not wait for that.
  lock.unlock();
  std::vector<Cargo> block(count);
  for (Cargo& cargo : block) to.push_back(&cargo);
  lock.lock();
  blocks_.push_back(std::move(block));
}

[[gnu::noinline]] void CargoDepot::take_back(std::vector<Cargo*>& from) {
  const std::lock_guard lock(mutex_);
  spare_.insert(spare_.end(), from.begin(), from.begin() + kBatch);
  from.erase(from.begin(), from.begin() + kBatch);
}

}  // namespace rdmasim::fabric
