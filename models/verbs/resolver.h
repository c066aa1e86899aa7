#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "models/fabric/host_port.h"
#include "models/verbs/cm_config.h"
#include "models/verbs/rdma_cm.h"

namespace rdmasim::verbs {

// Address and route resolution, which take time and can fail. Their packets are not simulated, but
// the caller may give a query that finds the route.
class Resolver {
 public:
  // The second argument is the port that has the address, once that is known.
  using Listener = std::function<void(CmEvent, const fabric::PortAddress*)>;
  // Finds the route to a port within a timeout.
  using RouteQuery = std::function<sim::Task<Outcome>(const fabric::PortAddress&, sim::Time)>;

  // `link` is the host's first port. Only InfiniBand has to query for a route.
  Resolver(sim::EventQueue& queue, const CmConfig& config, const fabric::Directory& directory,
           const fabric::HostPort& link, bool infiniband)
      : queue_(queue),
        config_(config),
        directory_(directory),
        round_trip_(2 * link.cable().delay),
        infiniband_(infiniband) {
    for (std::size_t i = 0; i < config.resolution_faults.size(); ++i)
      resolutions_[static_cast<std::size_t>(config.resolution_faults[i].stage)].add(
          i, config.resolution_faults[i].nth);
  }

  // Goes through the stages from `first` on, as far as `param` says.
  sim::Task<> resolve(ResolveParam param, ResolutionStage first, Listener tell, RouteQuery query = nullptr);
  std::uint64_t count_of(ResolutionStage stage) const {
    return resolutions_[static_cast<std::size_t>(stage)].occurrences();
  }

 private:
  // Returns kNever if no answer will come.
  sim::Time next_answer_time(ResolutionStage stage, bool has_query);

  sim::EventQueue& queue_;
  const CmConfig& config_;
  const fabric::Directory& directory_;
  sim::Time round_trip_;
  bool infiniband_;
  std::array<base::NthCounter, 2> resolutions_;  // by stage
};

}  // namespace rdmasim::verbs
