#pragma once

#include <cstdint>

#include "models/hca/command.h"
#include "models/hca/entries.h"

namespace rdmasim::driver {

// Watches what a driver does with its device, and changes nothing.
class Monitor {
 public:
  virtual ~Monitor() = default;

  // `command` holds the status. `traced` is false for the commands of applications that asked for no trace.
  virtual void command_done(const hca::Command& /*command*/, bool /*traced*/) {}

  // An instant command is reported here instead.
  virtual void instant_command_done(const hca::Command& /*command*/) {}
  // Bit n of `bytes_read` is set if the driver read byte n of the entry.
  virtual void cqe_parsed(const hca::Entry& /*entry*/, std::uint32_t /*bytes_read*/) {}
  // The packet that is arriving has passed the port's checks and reached the CM; and has been shown to an
  // application as a request.
  virtual void mad_received() {}
  virtual void request_reported() {}
  // The device is reset, and what it had not sent yet is lost.
  virtual void device_lost() {}
};

}  // namespace rdmasim::driver
