#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "sim/invariant.h"
#include "sim/prefetch.h"
#include "sim/time.h"

namespace rdmasim::sim {

// A few words that are handed to a recipient at a set time. Unlike an event, a parcel cannot be cancelled.
struct Parcel {
  using Words = std::array<std::uint64_t, 2>;

  void* subject = nullptr;  // what the recipient will work on
  Words words{};
};

class Recipient {
 public:
  virtual ~Recipient() = default;
  virtual void take(const Parcel& parcel) = 0;
  // Shortly before take(), this may prefetch what that will touch. It must change nothing. It is called for
  // many parcels in a row, so that their cache misses overlap, and only if `anticipates` is set.
  virtual void anticipate(const Parcel& /*parcel*/) const {}

  bool anticipates = false;
};

// Keeps parcels in order of time. Those of one instant stay in the order they were posted.
//
// The calendar is a ring of buckets, one for each of the coming ticks. Buckets are arrays, so posting a
// parcel touches only the end of one, and the next deliveries are known early enough to prefetch for them.
class Calendar : Pinned {
 public:
  struct Entry {
    Time when;
    Recipient* recipient;
    Parcel parcel;
  };

  Calendar();
  ~Calendar();

  bool empty() const { return !is_open() && ring_count_ == 0 && distant_.empty(); }
  void post(Time now, const Entry& entry);

  // Whether the bucket of the current tick has entries left.
  bool is_open() const { return next_ != open_.size; }
  const Entry& front() const { return at(next_); }
  void pop() { ++next_; }

  // Call these two only when the current bucket is used up. The start is kNever if no parcel is left.
  Time start_of_next_bucket() const;
  void open_bucket(Time start);

 private:
  // This is not a vector, because g++ does not inline a vector's push_back.
  struct Bucket {
    Entry* entries;
    std::uint32_t size;
    std::uint32_t capacity;
  };

  static constexpr unsigned kTickBits = 15;
  static constexpr std::size_t kBuckets = 512;

  static std::uint64_t tick_of(Time when) { return static_cast<std::uint64_t>(when) >> kTickBits; }
  const Entry& at(std::size_t rank) const { return open_.entries[order_[rank]]; }

  static std::unique_ptr<Bucket[]>& idle_ring();

  void grow(Bucket& bucket);
  void add_to_ring(const Entry& entry);
  [[gnu::noinline]] void make_room(std::size_t slot);
  [[gnu::noinline]] void post_outside_ring(Time now, const Entry& entry);
  void add_to_open_bucket(const Entry& entry);
  void turn_to(std::uint64_t tick);
  void sort_open_bucket();

  std::uint64_t tick_ = 0;  // the open bucket's tick; the ring holds the later ones
  Bucket open_{};
  std::vector<std::uint32_t> order_;  // indexes into the open bucket, in order; may be longer than the bucket
  std::uint32_t next_ = 0;
  // Few buckets are in use at a time, so they share their storage, which then stays in the cache.
  std::unique_ptr<Bucket[]> ring_;
  std::vector<Bucket> spare_;
  std::vector<std::unique_ptr<Entry[]>> storage_;
  std::size_t ring_count_ = 0;
  std::array<std::uint64_t, kBuckets / 64> used_{};
  std::multimap<Time, Entry> distant_;
};

[[gnu::always_inline]] inline void Calendar::add_to_ring(const Entry& entry) {
  const std::size_t slot = tick_of(entry.when) % kBuckets;
  Bucket& bucket = ring_[slot];
  if (bucket.size == bucket.capacity) [[unlikely]]
    make_room(slot);
  bucket.entries[bucket.size++] = entry;
}

[[gnu::always_inline]] inline void Calendar::post(Time now, const Entry& entry) {
  if (tick_of(entry.when) - tick_ - 1 < kBuckets) [[likely]] {
    add_to_ring(entry);
  } else {
    post_outside_ring(now, entry);
  }
}

}  // namespace rdmasim::sim
