#pragma once

#include <cstdint>

namespace rdmasim::transport {

// The ways in which real RC engines differ. The defaults are the specification's.
struct Behaviour {
  bool restarts_message_after_loss = false;
  bool ack_timer_runs_during_rnr_wait = false;
  bool replayed_read_abandons_write = false;
  bool acks_duplicate_with_latest_psn = false;
  bool reports_bad_receive_as_qp_error = false;
  bool reports_wrong_mtu_as_length_error = false;
  std::uint8_t most_read_slots = UINT8_MAX;
};

}  // namespace rdmasim::transport
