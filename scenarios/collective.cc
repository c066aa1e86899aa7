#include "scenarios/collective.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace rdmasim::scenarios {
namespace {

using Algorithm = Collective::Algorithm;
using Connection = Collective::Connection;
using Operation = Collective::Operation;

// NCCL's buffer for a connection has 8 slots. A ring's slice takes 2 of them, and its chunk is 2 slices.
constexpr std::uint32_t kSlots = 8;
constexpr std::uint32_t kSlotSize = 512 << 10;
constexpr std::uint32_t kPointToPointSlotSize = 128 << 10;
constexpr std::uint32_t kSlotsInRingSlice = 2;
constexpr std::uint32_t kSlicesInChunk = 2;
// A chunk that is no larger than this fraction of a slice is sent whole.
constexpr std::uint32_t kSmallestSliceFraction = 32;

// A ring works through its share in loops of one chunk for each rank. What is left after the full loops makes
// a last one with smaller chunks.
struct RingLoops {
  RingLoops(const Collective& plan, std::uint64_t share) {
    const std::uint64_t loop_size = std::uint64_t{plan.ranks} * kSlicesInChunk * plan.largest_slice;
    slices_in_full_loop = std::uint64_t{plan.ring_steps} * kSlicesInChunk;
    full_slices = share / loop_size * slices_in_full_loop;
    rest = share % loop_size;
    const bool is_small = even_part(rest, plan.ranks, 0) <= plan.largest_slice / kSmallestSliceFraction;
    slices_in_last_chunk = is_small ? 1 : kSlicesInChunk;
    last_slices = rest > 0 || share == 0 ? plan.ring_steps * slices_in_last_chunk : 0;
  }

  std::uint64_t slices_in_full_loop;
  std::uint64_t full_slices;  // of all full loops
  std::uint64_t rest;
  std::uint64_t slices_in_last_chunk;
  std::uint64_t last_slices;
};

Algorithm algorithm_for(const CollectiveRequest& request) {
  if (request.operation == Operation::kAllToAll) return Algorithm::kDirect;
  if (request.operation == Operation::kBroadcast) return Algorithm::kChain;
  return request.uses_trees ? Algorithm::kTree : Algorithm::kRing;
}

// NCCL makes a tree's slices smaller until there are enough of them to fill its levels.
std::uint32_t usual_tree_slice(const CollectiveRequest& request) {
  const std::uint64_t share = request.size / (2 * std::uint64_t{request.channels});
  const auto levels = static_cast<std::uint64_t>(std::bit_width(request.ranks) - 1);
  std::uint32_t slice = kSlotSize;
  while (share / slice < 8 * levels && slice > 128 << 10) slice /= 2;
  while (share / slice < 4 * levels && slice > 64 << 10) slice /= 2;
  while (share / slice < levels && slice > 32 << 10) slice /= 2;
  return slice;
}

std::uint32_t usual_slice(const CollectiveRequest& request) {
  switch (algorithm_for(request)) {
    case Algorithm::kRing: return kSlotsInRingSlice * kSlotSize;
    case Algorithm::kTree: return usual_tree_slice(request);
    case Algorithm::kChain: return kSlotSize;
    case Algorithm::kDirect: break;
  }
  return kPointToPointSlotSize;
}

std::uint32_t next_index(const Collective& plan) {
  return static_cast<std::uint32_t>(plan.connections.size());
}

void add_ring(Collective& plan, std::uint64_t share) {
  const std::uint32_t first = next_index(plan);
  for (std::uint32_t rank = 0; rank < plan.ranks; ++rank) {
    const std::uint32_t feeder = first + (rank + plan.ranks - 1) % plan.ranks;
    plan.connections.push_back({rank, (rank + 1) % plan.ranks, share, {feeder, Collective::kNoFeeder}});
  }
}

void add_chain(Collective& plan, std::uint64_t share) {
  for (std::uint32_t rank = 0; rank + 1 < plan.ranks; ++rank) {
    const std::uint32_t feeder = rank == 0 ? Collective::kNoFeeder : next_index(plan) - 1;
    plan.connections.push_back({rank, rank + 1, share, {feeder, Collective::kNoFeeder}});
  }
}

void add_all_pairs(Collective& plan, std::uint64_t share) {
  for (std::uint32_t shift = 1; shift < plan.ranks; ++shift) {
    for (std::uint32_t rank = 0; rank < plan.ranks; ++rank)
      plan.connections.push_back({rank, (rank + shift) % plan.ranks, share});
  }
}

// Place 0 is the root. The lowest set bit of any other place gives its level, so the odd ones are leaves.
std::uint32_t parent_in_tree(std::uint32_t place, std::uint32_t places) {
  const std::uint32_t level = 1U << std::countr_zero(place);
  const std::uint32_t above = (place ^ level) | level << 1;
  return above < places ? above : place ^ level;
}

// The second tree is the first one mirrored, or for an odd number of ranks shifted by one. That makes the
// leaves of each tree the inner nodes of the other.
void add_tree(Collective& plan, std::uint64_t share, bool is_second) {
  const std::uint32_t places = plan.ranks;
  const auto rank_at = [&](std::uint32_t place) {
    if (!is_second) return place;
    return places % 2 == 0 ? places - 1 - place : (place + 1) % places;
  };
  std::vector<std::uint32_t> upwards(places - 1);
  std::iota(upwards.begin(), upwards.end(), 1U);
  std::ranges::stable_sort(upwards, {}, [](std::uint32_t place) { return std::countr_zero(place); });

  // Each place first gathers from its children. All but the root then pass on what their parents send down.
  std::vector<std::array<std::uint32_t, 2>> feeders(places, {Collective::kNoFeeder, Collective::kNoFeeder});
  for (const std::uint32_t place : upwards) {
    const std::uint32_t parent = parent_in_tree(place, places);
    feeders[parent][feeders[parent][0] == Collective::kNoFeeder ? 0 : 1] = next_index(plan);
    plan.connections.push_back({rank_at(place), rank_at(parent), share, feeders[place]});
  }
  const std::vector<std::uint32_t> downwards(upwards.rbegin(), upwards.rend());
  for (const std::uint32_t place : downwards) {
    const std::uint32_t parent = parent_in_tree(place, places);
    feeders[place] = {next_index(plan), Collective::kNoFeeder};
    plan.connections.push_back({rank_at(parent), rank_at(place), share, feeders[parent]});
  }
}

}  // namespace

std::uint64_t Collective::slice_count(const Connection& connection) const {
  if (algorithm != Algorithm::kRing)
    return connection.share == 0 ? 1 : (connection.share - 1) / largest_slice + 1;
  const RingLoops loops(*this, connection.share);
  return loops.full_slices + loops.last_slices;
}

std::uint32_t Collective::slice_size(const Connection& connection, std::uint64_t index) const {
  if (algorithm != Algorithm::kRing) {
    return static_cast<std::uint32_t>(
        std::min<std::uint64_t>(largest_slice, connection.share - index * largest_slice));
  }
  const RingLoops loops(*this, connection.share);
  if (index < loops.full_slices) return largest_slice;
  index -= loops.full_slices;
  // A rank starts with the chunk that has its own number, and then passes on the one it has just received.
  const std::uint64_t step = index / loops.slices_in_last_chunk;
  const std::uint64_t chunk = (connection.from + 2 * std::uint64_t{ranks} - step) % ranks;
  return static_cast<std::uint32_t>(even_part(even_part(loops.rest, ranks, chunk), loops.slices_in_last_chunk,
                                              index % loops.slices_in_last_chunk));
}

std::uint64_t Collective::slices_needed(const Connection& connection, std::uint64_t index) const {
  if (algorithm != Algorithm::kRing) return index + 1;
  const RingLoops loops(*this, connection.share);
  const std::uint64_t in_chunk = index < loops.full_slices ? kSlicesInChunk : loops.slices_in_last_chunk;
  const std::uint64_t in_loop = index % loops.slices_in_full_loop;
  // The first step of a loop waits only for the end of the loop before it.
  return in_loop < in_chunk ? index - in_loop : index - in_chunk + 1;
}

Collective::QpLoad Collective::load_of(const Connection& connection, std::uint32_t qp) const {
  QpLoad load;
  const auto add = [&](std::uint64_t slices, std::uint64_t size) {
    if (slices == 0) return;
    const auto message = static_cast<std::uint32_t>(even_part(size, qps, qp));
    load.bytes += slices * message;
    load.largest_message = std::max(load.largest_message, message);
  };
  if (algorithm != Algorithm::kRing) {
    add(connection.share / largest_slice, largest_slice);
    add(1, connection.share % largest_slice);
    return load;
  }
  const RingLoops loops(*this, connection.share);
  add(loops.full_slices, largest_slice);
  // The first chunks of the last loop have a byte more. In each n - 1 steps, a rank sends all but one chunk.
  const std::uint64_t larger_chunks = loops.rest % ranks;
  std::uint64_t larger_sent = 0;
  for (std::uint32_t pass = 1; pass <= ring_steps / (ranks - 1); ++pass)
    larger_sent += larger_chunks - ((connection.from + pass) % ranks < larger_chunks ? 1 : 0);
  for (std::uint64_t slice = 0; slice < loops.slices_in_last_chunk; ++slice) {
    add(larger_sent, even_part(loops.rest / ranks + 1, loops.slices_in_last_chunk, slice));
    add(ring_steps - larger_sent, even_part(loops.rest / ranks, loops.slices_in_last_chunk, slice));
  }
  return load;
}

std::uint64_t CollectiveRequest::connection_count() const {
  const std::uint64_t all = ranks;
  switch (algorithm_for(*this)) {
    case Algorithm::kRing: return channels * all;
    case Algorithm::kTree: return channels * (all - 1) * 4;
    case Algorithm::kChain: return channels * (all - 1);
    case Algorithm::kDirect: break;
  }
  return channels * all * (all - 1);
}

std::uint32_t CollectiveRequest::usual_depth() const {
  return algorithm_for(*this) == Algorithm::kRing ? kSlots / kSlotsInRingSlice : kSlots;
}

double CollectiveRequest::algorithm_bytes() const {
  return static_cast<double>(size) * static_cast<double>(iterations) *
         (operation == Operation::kAllToAll ? ranks : 1);
}

double CollectiveRequest::bus_bytes() const {
  if (operation == Operation::kBroadcast) return algorithm_bytes();
  return algorithm_bytes() * (operation == Operation::kAllReduce ? 2 : 1) * (ranks - 1) / ranks;
}

Collective plan_collective(const CollectiveRequest& request) {
  Collective plan{.algorithm = algorithm_for(request),
                  .ranks = request.ranks,
                  .ring_steps = (request.operation == Operation::kAllReduce ? 2 : 1) * (request.ranks - 1),
                  .largest_slice = request.slice != 0 ? request.slice : usual_slice(request),
                  .qps = request.qps,
                  .iterations = request.iterations};
  plan.connections.reserve(request.connection_count());
  const std::uint32_t parts = request.channels * (plan.algorithm == Algorithm::kTree ? 2 : 1);
  for (std::uint32_t part = 0; part < parts; ++part) {
    const std::uint64_t share = even_part(request.size, parts, part);
    switch (plan.algorithm) {
      case Algorithm::kRing: add_ring(plan, share); break;
      case Algorithm::kTree: add_tree(plan, share, part % 2 == 1); break;
      case Algorithm::kChain: add_chain(plan, share); break;
      case Algorithm::kDirect: add_all_pairs(plan, share); break;
    }
  }
  return plan;
}

}  // namespace rdmasim::scenarios
