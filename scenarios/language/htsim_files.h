#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "scenarios/language/included_files.h"
#include "scenarios/triggers.h"

namespace rdmasim::scenarios {

// A connection matrix of the htsim simulator.
struct HtsimMatrix {
  struct Connection {
    Location where;
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    std::uint64_t size = 0;
    sim::Time start = 0;
  };

  std::vector<Connection> connections;
  Triggers triggers;
};

// Starts count in `time_unit`, or without one in picoseconds. Throws InputError.
HtsimMatrix read_htsim_matrix(const IncludedFile& file, std::optional<sim::Time> time_unit,
                              std::vector<Remark>& warnings);

}  // namespace rdmasim::scenarios
