#pragma once

#include <cstdint>
#include <iterator>

#include "models/base/names.h"

namespace rdmasim::base {

// A way in which a device is known to differ from the specifications' plain reading. A profile switches on
// those that bear its name.
enum class Departure : std::uint8_t {
  kRxeNoQpEvents,
};

inline constexpr Named<Departure> kDepartures[] = {
    {Departure::kRxeNoQpEvents, "rxe.no-qp-events",
     "A QP that fails raises no QP_ACCESS_ERR, QP_REQ_ERR or QP_FATAL."},
};

class Departures {
 public:
  void add(Departure departure) { bits_ |= bit(departure); }
  void remove(Departure departure) { bits_ &= ~bit(departure); }
  bool has(Departure departure) const { return (bits_ & bit(departure)) != 0; }

 private:
  static std::uint32_t bit(Departure departure) {
    return std::uint32_t{1} << static_cast<unsigned>(departure);
  }

  static_assert(std::size(kDepartures) <= 32);
  std::uint32_t bits_ = 0;
};

}  // namespace rdmasim::base
