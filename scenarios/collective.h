#pragma once

#include <array>
#include <cstdint>
#include <vector>

// A collective operation as NCCL carries it out: connections between ranks, each with a fixed sequence of
// slices. Sizes and prerequisites are computed from a slice's index, so a plan takes no memory for them.
namespace rdmasim::scenarios {

// Divides `whole` into parts that differ by at most 1, and returns the one with that index.
constexpr std::uint64_t even_part(std::uint64_t whole, std::uint64_t parts, std::uint64_t index) {
  return whole / parts + (index < whole % parts ? 1 : 0);
}

struct Collective {
  enum class Operation : std::uint8_t { kAllReduce, kAllGather, kReduceScatter, kBroadcast, kAllToAll };
  enum class Algorithm : std::uint8_t { kRing, kTree, kChain, kDirect };
  static constexpr std::uint32_t kNoFeeder = UINT32_MAX;

  struct Connection {
    std::uint32_t from = 0;  // a rank
    std::uint32_t to = 0;
    std::uint64_t share = 0;  // the bytes of the array that its ring, tree or pair deals with
    // The connections into `from` whose slices this one passes on.
    std::array<std::uint32_t, 2> feeders = {kNoFeeder, kNoFeeder};
  };

  // Each slice is divided evenly among a connection's QPs. This is what one of them carries in an iteration.
  struct QpLoad {
    std::uint64_t bytes = 0;
    std::uint32_t largest_message = 0;
  };

  // These four describe one iteration.
  std::uint64_t slice_count(const Connection& connection) const;
  std::uint32_t slice_size(const Connection& connection, std::uint64_t index) const;
  // How many slices must have arrived from each feeder before that one is sent.
  std::uint64_t slices_needed(const Connection& connection, std::uint64_t index) const;
  QpLoad load_of(const Connection& connection, std::uint32_t qp) const;

  Algorithm algorithm = Algorithm::kRing;
  std::uint32_t ranks = 0;
  std::uint32_t ring_steps = 0;
  std::uint32_t largest_slice = 0;
  std::uint32_t qps = 1;
  std::uint64_t iterations = 1;
  // Except in a ring, a connection comes after its feeders. Its QPs are consecutive flows of the job.
  std::vector<Connection> connections;
};

struct CollectiveRequest {
  Collective::Operation operation = Collective::Operation::kAllReduce;
  bool uses_trees = false;
  std::uint32_t ranks = 0;
  std::uint64_t size = 0;  // of the whole array, or in an all-to-all of what one rank sends to another
  std::uint64_t iterations = 1;
  std::uint32_t qps = 1;
  std::uint32_t channels = 1;
  std::uint32_t slice = 0;  // with 0, NCCL's size is used

  std::uint64_t connection_count() const;
  // How many slices fit NCCL's buffer for a connection.
  std::uint32_t usual_depth() const;
  // The bytes of all iterations, as nccl-tests counts them for each of its two bandwidths.
  double algorithm_bytes() const;
  double bus_bytes() const;
};

Collective plan_collective(const CollectiveRequest& request);

}  // namespace rdmasim::scenarios
