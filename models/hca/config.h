#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "models/base/nth.h"
#include "models/base/quirks.h"
#include "models/hca/command.h"
#include "models/hca/request_faults.h"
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

struct Config {
  base::QuirkSet quirks;
  sim::Time command_latency = 0;
  std::vector<std::pair<Opcode, sim::Time>> command_latencies;
  std::vector<std::uint16_t> pkeys = {wire::kDefaultPkey};

  std::vector<CommandFault> command_faults;
  std::vector<RequestFault> request_faults;
};

}  // namespace rdmasim::hca
