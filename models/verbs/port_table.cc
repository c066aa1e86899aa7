#include "models/verbs/port_table.h"

#include "models/wire/address.h"

namespace rdmasim::verbs {

bool PortTable::is_free(QpType space, const BindParam& range) const {
  const auto next = first_by_last_.lower_bound({space, range.first_port});
  return next == first_by_last_.end() || next->first.first != space || next->second > range.last_port;
}

Result<BindParam> PortTable::bind(QpType space, BindParam range) {
  const bool wants_any = range.takes_any_port;
  for (std::uint32_t tries = 0; wants_any && tries < wire::kEphemeralPorts; ++tries) {
    range.first_port = range.last_port =
        static_cast<std::uint16_t>(wire::kFirstEphemeralPort + ephemeral_binds_++ % wire::kEphemeralPorts);
    if (is_free(space, range)) break;
  }
  if (!is_free(space, range))
    return wants_any ? Outcome{EADDRNOTAVAIL, "every port is in use"}
                     : Outcome{EADDRINUSE, "something listens on that port already"};
  first_by_last_[{space, range.last_port}] = range.first_port;
  return range;
}

std::uint16_t PortTable::borrow(std::uint16_t drawn) {
  std::uint16_t port = drawn;
  while (borrowers_.size() < wire::kEphemeralPorts && borrowers_.contains(port)) {
    if (++port == wire::kFirstEphemeralPort + wire::kEphemeralPorts) port = wire::kFirstEphemeralPort;
  }
  ++borrowers_[port];
  return port;
}

void PortTable::give_back(std::uint16_t port) {
  if (--borrowers_.at(port) == 0) borrowers_.erase(port);
}

}  // namespace rdmasim::verbs
