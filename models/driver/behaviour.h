#pragma once

namespace rdmasim::driver {

// The ways in which a driver may differ from what its stack usually does. The defaults are the correct
// behaviour.
struct Behaviour {
  bool reads_length_of_failed_receive = false;
  bool keeps_port_of_refused_call = false;
  bool swaps_retry_masks = false;
  bool refuses_misaligned_atomic = false;
  bool reports_remote_invalidation = true;
  bool too_many_send_entries_are_enomem = false;
  bool too_many_receive_entries_are_enomem = false;
  bool accepts_early_posts = false;
  bool has_no_send_room_before_rts = false;
  bool has_sqd = true;
  bool needs_grh = false;  // even on InfiniBand, as a virtual function does
  // These concern the driver's rdma_cm.
  bool answers_repeated_rep_with_mra = true;
  bool arms_mra_before_backlog_check = false;
  bool lowers_rep_depths_to_req = true;
};

}  // namespace rdmasim::driver
