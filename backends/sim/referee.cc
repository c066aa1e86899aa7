#include "backends/sim/referee.h"

namespace rdmasim::backends {

void Referee::sent(const fabric::SentPacket& sent, std::string_view /*fault_note*/) {
  sim::Hash& digest = journal_.digest();
  digest.add(static_cast<std::uint64_t>(sent.time));
  sent.packet.add_to(digest);
  ++journal_.result().packet_counts[static_cast<std::size_t>(sent.kind)];
  journal_.judge().sent(sent);
}

void Referee::delivered(const fabric::Cargo& cargo, fabric::NodeId host, sim::Time time) {
  if (!wire::is_for_gsi(cargo.packet)) received(cargo, host, time);
}

void Referee::mad_received(fabric::NodeId host) {
  received(arriving(), host, queue_.now());
}

void Referee::received(const fabric::Cargo& cargo, fabric::NodeId host, sim::Time time) {
  journal_.judge().received(
      {cargo.serial, time, cargo.source, host, wire::kind_of(cargo.packet), cargo.packet},
      !cargo.note().empty() ? std::max(traces::Fate::kMoved, traces::fate_in(cargo.note()))
                            : traces::Fate::kUntouched);
}

}  // namespace rdmasim::backends
