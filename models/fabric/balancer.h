#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "models/fabric/config.h"
#include "models/fabric/frame.h"
#include "sim/random.h"

namespace rdmasim::fabric {

class SwitchPort;

// Chooses among a switch's equally short ways by their state: adaptive routing, or flowlets. Neither uses a
// link that is down while another is up.
class Balancer {
 public:
  using Ports = std::vector<std::unique_ptr<SwitchPort>>;

  Balancer(const Config& config, const Ports& ports, sim::Random random)
      : config_(config), ports_(ports), random_(random) {}

  // Only RC and TCP can recover from reordering, so other packets keep to their hash.
  static bool may_steer(const Frame& frame);
  // `choices` are port indexes, and so is the result.
  std::uint32_t choose(std::span<const std::uint32_t> choices, const Frame& frame, sim::Time now);

 private:
  // As in a real switch, flows whose hashes collide share an entry.
  struct Flowlet {
    sim::Time ends_at = -1;
    std::uint64_t draw = 0;
  };

  std::uint32_t least_loaded(std::span<const std::uint32_t> choices, unsigned lane);
  std::uint32_t of_flowlet(std::span<const std::uint32_t> choices, std::uint32_t flow_hash, sim::Time now);

  const Config& config_;
  const Ports& ports_;
  sim::Random random_;
  std::vector<Flowlet> flowlets_;
};

}  // namespace rdmasim::fabric
