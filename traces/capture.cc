#include "traces/capture.h"

#include "models/fabric/directory.h"
#include "traces/capture_format.h"

namespace rdmasim::traces {
namespace {

std::string vantage_of(const fabric::Config& network, const CaptureScope& scope) {
  const std::optional<fabric::NodeId> host = scope.host;
  if (scope.link) return "on a link";
  if (!host) return std::string(kTakenAtSenders);
  const fabric::Directory directory(network);
  std::string addresses;
  for (unsigned port = 1; port <= fabric::kPortsPerHost; ++port) {
    const fabric::PortAddress& address = directory.address(*host, port);
    addresses += port == 1 ? "" : " ";
    addresses += network.is_infiniband() ? lid_text(address.lid) : wire::format_ip(address.ip);
  }
  return std::string(kTakenAtHost) + addresses;
}

}  // namespace

Capture::Capture(OutputFile& file, const fabric::Config& network, const fabric::Faults& faults,
                 const CaptureScope& scope)
    : writer_(file, network.link_layer, vantage_of(network, scope), scope.snap_length),
      scope_(scope),
      waits_for_fate_(!faults.outages.empty()),
      tells_all_(!scope.link) {}

void Capture::sent(const fabric::SentPacket& sent, std::string_view fault_note) {
  if (scope_.link || (scope_.host && sent.from != *scope_.host)) return;
  Record& record = held_.emplace_back(Record{sent.time, sent.packet, std::string(fault_note),
                                             sent.forgery != nullptr ? *sent.forgery : wire::Forgery()});
  if (waits_for_fate_ && fault_note.empty()) {
    record.is_fate_known = false;
    in_flight_[sent.serial] = &record;
  }
  write_decided();
}

void Capture::hold_as_received(const fabric::Cargo& cargo, sim::Time time) {
  held_.push_back(
      {time, cargo.packet, std::string(cargo.note()), cargo.forgery_or_none(), cargo.flipped_bit()});
}

void Capture::crossed(const fabric::Cargo& cargo, fabric::NodeId from, fabric::NodeId to, sim::Time time) {
  if (scope_.link != std::pair(from, to) && scope_.link != std::pair(to, from)) return;
  hold_as_received(cargo, time);
  write_decided();
}

void Capture::arrived(const fabric::Cargo& cargo, fabric::NodeId node, sim::Time time) {
  if (node == scope_.host) hold_as_received(cargo, time);
  note_fate(cargo.serial, {});
}

void Capture::lost(std::uint64_t serial, const fabric::Loss& loss) {
  if (!loss.reason.empty() && !loss.by_fault && !loss.by_receiver) tells_all_ = false;
  note_fate(serial, loss);
}

void Capture::note_fate(std::uint64_t serial, const fabric::Loss& loss) {
  if (const auto entry = in_flight_.extract(serial)) {
    entry.mapped()->is_fate_known = true;
    if (loss.by_fault) entry.mapped()->comment = "fault: lost, " + std::string(loss.reason);
  }
  write_decided();
}

void Capture::write_decided() {
  for (; !held_.empty() && held_.front().is_fate_known; held_.pop_front()) {
    const Record& record = held_.front();
    wire::emit(record.packet, frame_, record.forgery);
    if (record.flipped_bit) wire::flip_bit(frame_, *record.flipped_bit);
    writer_.write(record.time, frame_, record.comment);
  }
}

void Capture::finish(sim::Time end) {
  while (!in_flight_.empty()) note_fate(in_flight_.begin()->first, {});
  writer_.close(end, tells_all_ ? kNothingUntold : "");
}

}  // namespace rdmasim::traces
