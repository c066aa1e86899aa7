#pragma once

#include "models/transport/behaviour.h"

namespace rdmasim::hca {

// The ways in which real devices differ. The defaults are a ConnectX's.
struct Behaviour {
  transport::Behaviour transport;
  bool raises_qp_events = true;
  bool has_sqe_state = true;
  bool flushes_receive_posted_in_error = true;
  bool reports_local_errors_as_flushes = false;
  bool survives_cq_overrun = false;
  bool lets_peer_invalidate_regions = true;  // ordinary ones, which a command has registered
  bool has_mlx5_vendor_codes = false;
};

}  // namespace rdmasim::hca
