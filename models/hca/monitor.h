#pragma once

#include <cstdint>

#include "models/hca/entries.h"

namespace rdmasim::hca {

// Watches what a device writes, like a bus analyser, and changes nothing.
class Monitor {
 public:
  virtual ~Monitor() = default;
  virtual void cqe_written(const Entry& /*entry*/) {}
  virtual void eqe_written(const Entry& /*entry*/) {}
};

}  // namespace rdmasim::hca
