#include "scenarios/run/data_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "models/base/text.h"
#include "scenarios/run/transport_traits.h"

namespace rdmasim::scenarios {

namespace {

// Every region in a simulation is a WatchedRegion.
WatchedRegion* watched(const std::shared_ptr<Region>& region) {
  return static_cast<WatchedRegion*>(region.get());
}

// Whether the device fetches the request's bytes from a region, which other writes may change meanwhile.
bool is_forwarding(const Transfer& transfer) {
  return transfer.local && transfer.step->verb != PostStep::Verb::kRead && !transfer.step->send_inline;
}

}  // namespace

DataCheck::DataCheck(const Scenario& scenario, Journal& journal, Place place)
    : scenario_(scenario),
      journal_(journal),
      place_(place),
      has_scripts_(!place.zones->is_divided() &&
                   std::ranges::any_of(scenario.hosts, &Host::has_unknown_data)),
      success_means_placed_(traits_of(scenario.network).success_means_placed),
      is_placed_in_order_(!scenario.hosts.front().device.sending.sack) {
  // Changed bytes can leave an iWARP receiver waiting for ever, with all of them acknowledged.
  for (const fabric::PacketFault& fault : scenario.faults.packets) {
    if (!success_means_placed_ && (fault.past_tcp || fault.action == fabric::PacketFault::Action::kRewrite))
      note_lost_completions();
  }
}

std::shared_ptr<Region> DataCheck::new_region(fabric::NodeId host, base::HostMemory& memory,
                                              std::uint64_t size, std::uint64_t /*pattern*/) {
  return std::make_shared<WatchedRegion>(*this, host, memory, size);
}

template <class Call>
void DataCheck::at_responder(const Transfer& transfer, Call call) {
  const sim::ZoneId zone = transfer.sender->peer_zone;
  if (zone == place_.zone) return call(*this);
  place_.zones->tell(place_.zone, zone,
                     [check = (*place_.all)[zone], call = std::move(call)] { call(*check); });
}

void DataCheck::note_posted(Transfer& transfer, const Target& target) {
  const PostStep& step = *transfer.step;
  WatchedRegion* const remote = watched(transfer.remote);
  if (step.verb == PostStep::Verb::kRead) {
    if (transfer.local) watched(transfer.local)->note_taken_as_sink();
    if (remote == nullptr) return;
    // Another zone's region is a flow's, which no write changes, so any mark will do for it.
    if (transfer.sender->peer_zone == place_.zone) transfer.mark = remote->mark();
    at_responder(transfer, [remote](DataCheck& /*check*/) { remote->begin_read(); });
  } else if (step.is_atomic()) {
    if (remote != nullptr) at_responder(transfer, [remote](DataCheck& /*check*/) { remote->begin_atomic(); });
  } else if (transfer.pattern == 0 || step.advertised) {
    note_given(transfer.content());
    if (is_forwarding(transfer)) watched(transfer.local)->begin_forwarding();
  } else if (!target.peer || !scenario_.hosts[*target.peer].has_unknown_data()) {
    // Messages to a script or a real peer are not tracked, because its ACK does not prove that they were
    // placed.
    const Expected message{transfer.sender, transfer.size,
                           step.imm,        step.verb == PostStep::Verb::kWrite,
                           remote,          transfer.remote_offset};
    at_responder(transfer,
                 [pattern = transfer.pattern, message](DataCheck& check) { check.expect(pattern, message); });
  }
}

void DataCheck::check_succeeded(const Transfer& transfer) {
  if (transfer.step->is_atomic()) {
    check_atomic(transfer);
  } else if (transfer.step->verb == PostStep::Verb::kRead) {
    check_read(transfer);
  } else if (transfer.pattern != 0 && transfer.sender->is_reliable) {
    at_responder(transfer, [host = transfer.sender->host, pattern = transfer.pattern](DataCheck& check) {
      check.check_delivered(host, pattern);
    });
  }
}

void DataCheck::note_ended(const Transfer& transfer) {
  if (transfer.step->verb == PostStep::Verb::kRead && transfer.remote)
    at_responder(transfer, [remote = watched(transfer.remote)](DataCheck& /*check*/) { remote->end_read(); });
  if (is_forwarding(transfer)) watched(transfer.local)->end_forwarding();
}

void DataCheck::check_read(const Transfer& read) {
  // A read into a region is counted by that region.
  if (read.local) return;
  base::Payload got = read.content();
  if (!read.remote) return journal_.add_unverified(got.size());
  at_responder(read, [got = std::move(got), region = watched(read.remote), offset = read.remote_offset,
                      mark = read.mark, host = read.sender->host](DataCheck& check) {
    if (region->could_have_held(offset, got, mark)) return check.journal_.add_delivered(got.size());
    check.report(host, fmt::format("a read of {} bytes at offset {} returned what the region did not hold",
                                   got.size(), offset));
  });
}

void DataCheck::check_atomic(const Transfer& atomic) {
  if (!atomic.remote) return;
  at_responder(
      atomic, [before = atomic.word_before(), after = atomic.word_after(), region = watched(atomic.remote),
               offset = atomic.remote_offset, host = atomic.sender->host](DataCheck& check) {
        if (region->claim_update(offset, before, after)) return;
        check.report(
            host, fmt::format("an atomic returned {}, but the word at offset {} never went from that to {}",
                              before, offset, after));
      });
}

void DataCheck::check_received(fabric::NodeId host, const Message& message) {
  if (!message.data.empty()) {
    check_send(host, message.data, message.imm);
  } else if (message.imm) {
    check_immediate(host, *message.imm, message.size);
  }
}

void DataCheck::expect(std::uint64_t pattern, const Expected& message) {
  if (message.size > 0) messages_.emplace(pattern, message);
  if (message.imm) immediates_.emplace(*message.imm, message.size);
}

void DataCheck::note_given(const base::Payload& content) {
  given_patterns_.insert(0);
  for (std::size_t i = 0; i < content.extent_count(); ++i) given_patterns_.insert(content.extent(i).pattern);
}

void DataCheck::check_immediate(fabric::NodeId host, std::uint32_t imm, std::uint64_t size) {
  if (has_scripts_ || !given_patterns_.empty() || immediates_.contains({imm, size})) return;
  report(host,
         fmt::format("a message of {} bytes came with immediate data {:#x}, which nobody sent", size, imm));
}

std::string_view DataCheck::fault_in_write(const Region& region, std::uint64_t offset,
                                           const base::Extent& data) {
  const auto found = messages_.find(data.pattern);
  if (found == messages_.end() || !found->second.is_write) return "no write under way holds them";
  Expected& write = found.value();
  if (write.region != &region || write.offset + data.offset != offset)
    return "they were written for another place";
  if (!write.sender->is_reliable) return {};
  if (!is_placed_in_order_) {
    write.edges ^= sim::mix(data.offset) ^ sim::mix(data.offset + data.length);
    const bool is_whole = write.edges == (sim::mix(0) ^ sim::mix(write.size));
    if (write.placed + data.length >= write.size && !is_whole) return "some bytes of their write came twice";
  } else if (data.offset != write.placed || data.pattern < write.sender->last_write) {
    return "they came out of order, or twice";
  }
  write.sender->last_write = data.pattern;
  write.placed += data.length;
  if (write.placed == write.size) messages_.erase(found);
  return {};
}

bool DataCheck::is_write_into(const Region& region, const base::Extent& data) const {
  const auto found = messages_.find(data.pattern);
  return found != messages_.end() && found->second.is_write && found->second.region == &region;
}

void DataCheck::check_placement(fabric::NodeId host, const WatchedRegion& region, std::uint64_t offset,
                                const base::Payload& data) {
  for (std::size_t i = 0; i < data.extent_count(); ++i) {
    const base::Extent& extent = data.extent(i);
    const std::string_view fault = fault_in_write(region, offset, extent);
    if (fault.empty()) {
      journal_.add_delivered(extent.length);
      journal_.data_moved_until_now();
    } else if (is_unforeseen(extent) || (region.is_sink() && !is_write_into(region, extent))) {
      journal_.add_unverified(extent.length);
      journal_.data_moved_until_now();
    } else {
      report(host,
             fmt::format("{} bytes landed at offset {} of a region, but {}", extent.length, offset, fault));
    }
    offset += extent.length;
  }
}

std::string_view DataCheck::fault_in_send(const base::Payload& data, std::optional<std::uint32_t> imm) {
  const auto found = messages_.find(data.extent(0).pattern);
  if (found == messages_.end() || found->second.is_write) return "no send under way holds them";
  const std::uint64_t pattern = found->first;
  const Expected send = found->second;
  if (send.sender->is_reliable) messages_.erase(found);
  if (!base::same_bytes(data, base::Payload(base::Extent::generated(pattern, send.size))))
    return "they differ from what was sent";
  if (imm != send.imm) return "their immediate data differs from what was sent";
  const bool overtaken = std::exchange(send.sender->last_send, pattern) > pattern;
  return send.sender->is_reliable && overtaken ? "a later send arrived before them" : "";
}

void DataCheck::check_send(fabric::NodeId host, const base::Payload& data, std::optional<std::uint32_t> imm) {
  const std::string_view fault = fault_in_send(data, imm);
  if (fault.empty()) {
    journal_.add_delivered(data.size());
  } else if (is_unforeseen(data.extent(0))) {
    journal_.add_unverified(data.size());
  } else {
    report(host, fmt::format("a receive got {} bytes, but {}", data.size(), fault));
  }
}

void DataCheck::check_delivered(fabric::NodeId host, std::uint64_t pattern) {
  const auto unfinished = messages_.find(pattern);
  if (unfinished == messages_.end()) return;
  if (!unfinished->second.is_write || !success_means_placed_) {
    unfinished.value().succeeded_on = host;
    return;
  }
  report(host, fmt::format("a write succeeded, but only {} of its {} bytes are in place",
                           unfinished->second.placed, unfinished->second.size));
}

void DataCheck::check_all_received(bool has_any_qp_failed) {
  if (has_lost_completions() || (!success_means_placed_ && has_any_qp_failed)) return;
  std::map<fabric::NodeId, std::uint64_t> missing;
  for (const auto& [pattern, message] : messages_) {
    if (message.succeeded_on) ++missing[*message.succeeded_on];
  }
  for (const auto& [host, count] : missing)
    report(host, base::counted(count, "request") + " succeeded, and the data never arrived");
}

}  // namespace rdmasim::scenarios
