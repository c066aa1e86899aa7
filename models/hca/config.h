#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "models/base/nth.h"
#include "models/congestion/control.h"
#include "models/congestion/sprayer.h"
#include "models/fabric/config.h"
#include "models/hca/behaviour.h"
#include "models/hca/command.h"
#include "models/hca/timing.h"
#include "models/transport/engine.h"
#include "models/transport/request_faults.h"
#include "models/transport/work_request.h"
#include "models/wire/headers.h"
#include "sim/time.h"

namespace rdmasim::hca {

struct CommandFault {
  Opcode opcode = Opcode::kNop;
  base::Nth nth;
  std::optional<Status> status;  // returned in place of executing the command
  sim::Time delay = 0;           // kNever: the command never completes
};

// What a profile may change of the device's capabilities.
struct Limits {
  std::uint8_t log_queue_size = 14;
  std::uint8_t log_responder_resources = 4;
  std::uint8_t max_sge = 32;
  std::uint32_t max_inline_data = 1024;
};

// How QPs recover from loss, limit themselves and choose paths. All hosts of a network agree on it.
struct Sending {
  congestion::Settings congestion;
  std::optional<fabric::Amount> window;
  bool window_follows_rate = false;
  bool repeats_selectively = false;
  std::optional<transport::SackSettings> sack;
  std::optional<congestion::SpraySettings> spray;
  bool is_watched = false;  // QPs time their round trips, even if nothing needs that
};

struct Config {
  Behaviour behaviour;
  Limits limits;
  std::optional<Timing> timing;  // without it, packets and requests take no time
  Sending sending;
  sim::Time command_latency = 0;
  std::vector<std::pair<Opcode, sim::Time>> command_latencies;
  std::vector<std::uint16_t> pkeys = {wire::kDefaultPkey};

  std::vector<CommandFault> command_faults;
  std::vector<transport::RequestFault> request_faults;
};

}  // namespace rdmasim::hca
