#include "sim/calendar.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

#include "sim/invariant.h"

namespace rdmasim::sim {
namespace {

using EightKeys = std::int16_t __attribute__((vector_size(16)));

constexpr std::uint32_t kMostCounted = 512;
// A run with fewer parcels in a tick is small enough to stay in the cache.
constexpr std::uint32_t kFewestAnticipated = 8;
constexpr std::uint32_t kKeysAtOnce = 16;

// Ranks a batch of keys that starts at `first`. A key's rank is how many of the `count` keys are smaller.
std::array<std::uint16_t, kKeysAtOnce> ranks_of(const std::int16_t* keys, std::uint32_t count,
                                                std::uint32_t first) {
  std::array<EightKeys, kKeysAtOnce / 8> own;
  std::array<EightKeys, kKeysAtOnce / 8> ranks{};
  std::memcpy(own.data(), keys + first, sizeof(own));
  for (std::uint32_t other = 0; other < count; ++other) {
    // A vector comparison gives -1 where it is true, so subtracting it counts.
    for (std::size_t i = 0; i < own.size(); ++i) ranks[i] -= own[i] > keys[other];
  }
  return std::bit_cast<std::array<std::uint16_t, kKeysAtOnce>>(ranks);
}

}  // namespace

// Each thread keeps an empty ring for reuse, because clearing a new one would push a short run's code out of
// the cache.
std::unique_ptr<Calendar::Bucket[]>& Calendar::idle_ring() {
  thread_local std::unique_ptr<Bucket[]> ring;
  return ring;
}

Calendar::Calendar() : ring_(idle_ring() ? std::move(idle_ring()) : std::make_unique<Bucket[]>(kBuckets)) {}

Calendar::~Calendar() {
  if (ring_count_ == 0) idle_ring() = std::move(ring_);
}

void Calendar::grow(Bucket& bucket) {
  bucket.capacity = std::max(8U, 2 * bucket.capacity);
  Entry* const larger = storage_.emplace_back(std::make_unique<Entry[]>(bucket.capacity)).get();
  std::copy_n(bucket.entries, bucket.size, larger);
  bucket.entries = larger;
}

void Calendar::make_room(std::size_t slot) {
  Bucket& bucket = ring_[slot];
  if (bucket.size == 0) {
    used_[slot / 64] |= std::uint64_t{1} << (slot % 64);
    ++ring_count_;
  }
  if (bucket.size > 0 || spare_.empty()) {
    grow(bucket);
  } else {
    bucket = spare_.back();
    spare_.pop_back();
  }
}

void Calendar::add_to_open_bucket(const Entry& entry) {
  if (open_.size == open_.capacity) grow(open_);
  if (order_.size() <= open_.size) order_.resize(open_.capacity);
  const auto first = order_.begin() + next_;
  const auto end = order_.begin() + open_.size;
  const auto is_no_later = [&](std::uint32_t place) { return open_.entries[place].when <= entry.when; };
  const auto place = std::partition_point(first, end, is_no_later);
  std::move_backward(place, end, end + 1);
  *place = open_.size;
  open_.entries[open_.size++] = entry;
}

void Calendar::post_outside_ring(Time now, const Entry& entry) {
  invariant(entry.when >= now, "a parcel was posted for the past");
  // Events may have moved the clock on since the last delivery.
  if (tick_of(now) > tick_ + 1) turn_to(tick_of(now) - 1);
  if (tick_of(entry.when) == tick_) {
    add_to_open_bucket(entry);
  } else if (tick_of(entry.when) <= tick_ + kBuckets) {
    add_to_ring(entry);
  } else {
    distant_.emplace(entry.when, entry);
  }
}

void Calendar::turn_to(std::uint64_t tick) {
  tick_ = tick;
  while (!distant_.empty() && tick_of(distant_.begin()->first) <= tick_ + kBuckets) {
    add_to_ring(distant_.begin()->second);
    distant_.erase(distant_.begin());
  }
}

Time Calendar::start_of_next_bucket() const {
  if (ring_count_ == 0) return distant_.empty() ? kNever : distant_.begin()->first >> kTickBits << kTickBits;
  for (std::uint64_t tick = tick_ + 1;; tick = (tick | 63) + 1) {
    const std::uint64_t later = used_[tick % kBuckets / 64] >> (tick % 64);
    if (later != 0)
      return static_cast<Time>((tick + static_cast<unsigned>(std::countr_zero(later))) << kTickBits);
  }
}

// Sorts by counting the entries that come before each one. For the few entries of a usual tick this beats any
// other sort, since no branch depends on a comparison. The entries' recipients are prefetched meanwhile.
void Calendar::sort_open_bucket() {
  const std::uint32_t count = open_.size;
  const Entry* const entries = open_.entries;
  if (order_.size() < count) order_.resize(count);
  std::uint32_t* const order = order_.data();
  if (count > kMostCounted) {
    std::iota(order, order + count, 0);
    std::stable_sort(order, order + count, [entries](std::uint32_t a, std::uint32_t b) {
      return entries[a].when < entries[b].when;
    });
    return;
  }

  std::array<std::int16_t, kMostCounted + kKeysAtOnce> keys;
  std::array<std::uint16_t, kMostCounted> ties;  // how many entries have taken each rank
  for (std::uint32_t place = 0; place < count; ++place) {
    const Entry& entry = entries[place];
    prefetch(entry.recipient, 2);
    keys[place] = static_cast<std::int16_t>(entry.when & ((1 << kTickBits) - 1));
    ties[place] = 0;
  }
  std::fill_n(keys.begin() + count, kKeysAtOnce, 0);
  for (std::uint32_t first = 0; first < count; first += kKeysAtOnce) {
    const std::array<std::uint16_t, kKeysAtOnce> ranks = ranks_of(keys.data(), count, first);
    for (std::uint32_t place = first; place < std::min(count, first + kKeysAtOnce); ++place) {
      const std::uint16_t rank = ranks[place - first];
      order[rank + ties[rank]++] = place;
    }
  }
}

void Calendar::open_bucket(Time start) {
  if (ring_count_ == 0) turn_to(tick_of(start) - 1);
  const std::size_t slot = tick_of(start) % kBuckets;
  open_.size = 0;
  if (open_.capacity > 0) spare_.push_back(open_);
  open_ = std::exchange(ring_[slot], {});
  used_[slot / 64] &= ~(std::uint64_t{1} << (slot % 64));
  --ring_count_;
  turn_to(tick_of(start));
  sort_open_bucket();
  if (open_.size >= kFewestAnticipated) {
    for (const Entry& entry : std::span(open_.entries, open_.size)) {
      if (entry.recipient->anticipates) entry.recipient->anticipate(entry.parcel);
    }
  }
  next_ = 0;
}

}  // namespace rdmasim::sim
