#include "backends/sim/watchdog.h"

#include <fmt/format.h>

#include <optional>

#include "models/wire/mad.h"
#include "sim/hash.h"

namespace rdmasim::backends {
namespace {

using wire::PacketKind;

// This allows for the 16 x 16 REPs of a CM that restarts its retries at each repeated REQ.
constexpr unsigned kMostRepeats = 300;
// Most runs never get this far without progress, and so never pay for the counting.
constexpr std::uint64_t kPacketsNotCounted = 32;
// An RNR retry count of 7 asks for endless retries, so this many RNR NAKs end the run without blaming a host.
constexpr std::uint64_t kMostRnrNaks = 200;

// Returns a hash that is the same for each copy of a request. Responses and window probes have none.
std::optional<std::uint64_t> identity_of(const fabric::SentPacket& sent) {
  const wire::Packet& packet = sent.packet;
  sim::Hash hash;
  hash.add(std::uint64_t{sent.from} << 32 | sent.to);
  hash.add(static_cast<std::uint64_t>(sent.kind));
  switch (sent.kind) {
    case PacketKind::kRcSend:
    case PacketKind::kRcWrite:
    case PacketKind::kRcReadRequest:
    case PacketKind::kRcAtomic: hash.add(std::uint64_t{packet.bth.dest_qp} << 32 | packet.bth.psn); break;
    case PacketKind::kTcpAck:
    case PacketKind::kTcpRst: return std::nullopt;
    default:
      if (wire::is_stream(sent.kind)) {
        hash.add(std::uint64_t{packet.tcp.source_port} << 32 | packet.tcp.sequence);
      } else if (const std::optional<wire::Mad> mad = wire::mad_of(packet); mad && wire::is_mad(sent.kind)) {
        hash.add(*mad);
      } else {
        return std::nullopt;
      }
  }
  return hash.value();
}

}  // namespace

// The count grows whenever an application gets a completion, an event or data.
std::uint64_t Watchdog::progress() const {
  const scenarios::RunResult& result = journal_.result();
  return journal_.news_count() + result.metrics.bytes_delivered + result.metrics.connections +
         result.metrics.connect_failures;
}

void Watchdog::start_counting_anew() {
  packets_since_excuse_ = 0;
  if (!repeats_.empty()) repeats_ = {};
}

void Watchdog::sent(const fabric::SentPacket& sent, std::string_view fault_note) {
  ++packets_;
  if (const std::uint64_t now = progress(); now != last_progress_) {
    last_progress_ = now;
    rnr_naks_ = 0;
    start_counting_anew();
  }
  if (sent.kind == PacketKind::kRcRnrNak && ++rnr_naks_ == kMostRnrNaks) queue_.stop();
  if (sent.kind == PacketKind::kRcRnrNak || !fault_note.empty()) start_counting_anew();
  if (++packets_since_excuse_ <= kPacketsNotCounted) return;
  const std::optional<std::uint64_t> identity = identity_of(sent);
  if (!identity || scenario_.hosts[sent.from].is_outsider() || ++repeats_[*identity] != kMostRepeats) return;
  journal_.violate(traces::Rule::kEndlessRetry, sent.from,
                   fmt::format("it has sent the same {} {} times, and nothing has come of it",
                               base::name_of(wire::kPacketKinds, sent.kind), kMostRepeats));
  queue_.stop();
}

void Watchdog::lost(std::uint64_t /*serial*/, const fabric::Loss& loss) {
  if (!loss.by_receiver) start_counting_anew();
}

void Watchdog::look_for_endless_timer() {
  constexpr std::uint64_t kEvents = 1000;
  // Longer than any timeout that a protocol can ask for, and far from the end of the clock.
  constexpr sim::Time kWeek = sim::kSecond * 3600 * 24 * 7;
  const std::uint64_t packets_before = packets_;
  if (queue_.now() > sim::kNever - kWeek) return;
  if (queue_.run(queue_.now() + kWeek, kEvents) < kEvents || packets_ != packets_before) return;
  journal_.violate(traces::Rule::kLeakedTimer, 0,
                   "a timer of some host keeps running after all steps are done");
}

}  // namespace rdmasim::backends
