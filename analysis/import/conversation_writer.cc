#include "analysis/import/conversation_writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/transport/timers.h"

namespace rdmasim::analysis {
namespace {

using wire::PacketKind;
using Cause = TransferPlan::Cause;

// Half of what a send queue holds by default.
constexpr std::uint64_t kMostUnpolled = 128;
constexpr std::int64_t kLongestCapsule = 65536;

std::string keyword_for(const Event& request) {
  if (request.is(PacketKind::kRcAtomic)) return request.find("add") != nullptr ? "fetch_add" : "cmp_swap";
  if (request.name.ends_with(".SEND")) return "send";
  return request.name.ends_with(".WRITE") ? "write" : "read";
}

}  // namespace

ConversationWriter::ConversationWriter(DraftContext& context, const Conversation& conversation,
                                       std::array<std::size_t, 2> hosts)
    : context_(context),
      conversation_(conversation),
      hosts_(hosts),
      plans_{TransferPlan(conversation, 0), TransferPlan(conversation, 1)},
      qp_name_(context.has_many_qps ? fmt::format("qp{}", conversation.number) : "") {
  note_drep_data();
}

const Event* ConversationWriter::first_of(std::size_t side, PacketKind kind) const {
  const std::vector<Event>& events = conversation_.sides[side][Lane::kControl];
  const auto found = std::ranges::find_if(events, [kind](const Event& event) { return event.is(kind); });
  return found == events.end() ? nullptr : &*found;
}

std::uint64_t ConversationWriter::count_of(std::size_t side, PacketKind kind,
                                           std::uint64_t before_frame) const {
  return static_cast<std::uint64_t>(std::ranges::count_if(
      conversation_.sides[side][Lane::kControl],
      [&](const Event& event) { return event.is(kind) && event.frame < before_frame; }));
}

bool ConversationWriter::is_terminated() const {
  return count_of(0, PacketKind::kRdmapTerminate) + count_of(1, PacketKind::kRdmapTerminate) > 0;
}

void ConversationWriter::add(std::size_t side, DraftStep step) {
  if (!qp_name_.empty()) step.keys.push_back("qp: " + qp_name_);
  host(side).add(std::move(step));
}

void ConversationWriter::take(const Located& located) {
  if (!has_begun_) {
    has_begun_ = true;
    open();
    if (is_open_) {
      add_regions();
      add_faulty_receives();
    }
  }
  if (!is_open_) return;
  const Event& event = *located.event;
  if (located.lane == Lane::kRequests) {
    const std::size_t index = located.index_in_lane();
    if (index >= plans_[located.side].first) post(located.side, index);
  } else if (event.is(PacketKind::kCmDreq) || event.name == kCloseEvent) {
    close(located.side);
  } else if (event.is(PacketKind::kCmLap)) {
    add(located.side, {"load_alt_path", {"expect: any"}});
  }
}

void ConversationWriter::finish() {
  if (!is_open_) return;
  for (const std::size_t side : {0U, 1U}) {
    if (is_terminated()) {
      host(side).add({"wait", {"DISCONNECTED"}});
    } else {
      poll_sends(side);
    }
  }
}

std::string ConversationWriter::receive_size(std::size_t requester) const {
  const bool is_datagram = conversation_.type == traces::Connection::Type::kUd;
  return fmt::format("size: {}", plans_[requester].longest_receive + (is_datagram ? wire::kGrhSize : 0));
}

std::uint64_t ConversationWriter::early_receives(std::size_t requester) const {
  const TransferPlan& plan = plans_[requester];
  return plan.rnr_naks.contains(plan.first) ? 0 : plan.receives_from(plan.first);
}

void ConversationWriter::add_regions() {
  for (const std::size_t side : {0U, 1U}) {
    for (const auto& [key, region] : plans_[side].regions) {
      const std::string name = fmt::format("buf{}", ++context_.regions);
      region_names_[side][key] = fmt::format("{}.{}", host(1 - side).name, name);
      host(1 - side).preparations.push_back(
          {"mr",
           {"name: " + name, fmt::format("size: {}", std::max<std::int64_t>(region.end - region.begin, 1))}});
    }
  }
}

void ConversationWriter::add_faulty_receives() {
  for (const std::size_t side : {0U, 1U}) {
    const std::optional<TransferPlan::Failure>& failure = plans_[side].failure;
    if (failure && failure->cause == Cause::kShortReceive) add(1 - side, {"recv", {"size: 0"}});
    if (failure && failure->cause == Cause::kBadReceive)
      add(1 - side, {"recv", {receive_size(side), "lkey: 0xbad"}});
  }
}

DraftStep ConversationWriter::step_for(std::size_t side, const Event& request) {
  DraftStep step{keyword_for(request), {}, 1};
  const bool is_send = step.keyword == "send";
  if (!request.is(PacketKind::kRcAtomic))
    step.keys.push_back(fmt::format("size: {}", request.number("size")));
  if (!request.capsule.empty() && request.number("size") <= kLongestCapsule) {
    step.keys.push_back("data: " + yaml_bytes(request.capsule));
    context_.draft.remark(
        "NVMe commands and responses are plain sends here, with no host or target behind them.");
  }
  if (const Attribute* const key = request.find("key")) {
    const TransferPlan::Region& region = plans_[side].regions.at(key->number);
    step.keys.push_back("remote: " + region_names_[side].at(key->number));
    const std::int64_t offset =
        std::clamp(request.number("offset"), region.begin, region.end + request.number("size", 8)) -
        region.begin;
    if (offset != 0) step.keys.push_back(fmt::format("offset: {}", offset));
    if (region.has_bad_key) step.keys.emplace_back("rkey: 0xbad");
  } else if (!is_send) {
    step.keys.emplace_back("rkey: 0");
  }
  if (const Attribute* const key = request.find("invalidates"))
    step.keys.push_back("invalidate: " + region_names_[side].at(key->number));
  for (const std::string_view name : {"imm", "add", "compare", "swap"}) {
    if (const Attribute* const value = request.find(name))
      step.keys.push_back(fmt::format("{}: {:#x}", name, static_cast<std::uint64_t>(value->number)));
  }
  if (request.find("solicited") != nullptr) step.keys.emplace_back("solicited: true");
  if (is_aimed_by_sidr_ && side == 1) step.keys.push_back("to: " + host(0).name);
  return step;
}

void ConversationWriter::post(std::size_t side, std::size_t index) {
  const TransferPlan& plan = plans_[side];
  const Event& request = plan.requests[index];
  if (request.find("partial") != nullptr)
    context_.draft.remark(
        "Some messages are only partly in the capture; they are as long here as what it holds of them.");
  // A read must complete before its key is invalidated.
  const bool must_wait = unpolled_[side] == kMostUnpolled || request.find("invalidates") != nullptr;
  if (must_wait && plan.is_delivered(index)) poll_sends(side);
  add(side, step_for(side, request));
  if (!plan.is_delivered(index)) {
    has_failed_[side] = true;
    return;
  }
  ++unpolled_[side];
  if (takes_receive(request)) receive(side, index);
}

void ConversationWriter::receive(std::size_t requester, std::size_t index) {
  const TransferPlan& plan = plans_[requester];
  const std::size_t side = 1 - requester;
  // A QP that has failed delivers nothing more.
  if (has_failed_[side]) return;
  if (!is_terminated()) poll_sends(side);
  if (const auto refusals = plan.rnr_naks.find(index); refusals != plan.rnr_naks.end()) {
    const sim::Time wait = transport::rnr_wait(*plan.rnr_timer);
    host(side).add({"sleep", {yaml_time(wait * std::min(refusals->second, 10'000U) - wait / 2)}});
    add(side, {"recv", {receive_size(requester)}, plan.receives_from(index)});
  }
  add(side, {"poll", {"queue: recv"}, 1});
}

void ConversationWriter::poll_sends(std::size_t side) {
  if (has_failed_[1 - side]) return;
  if (unpolled_[side] > 0) add(side, {"poll", {"queue: send"}, std::exchange(unpolled_[side], 0)});
  if (has_failed_[side] && !plans_[side].failure->status.empty())
    add(side, {"poll", {"queue: send", "status: " + plans_[side].failure->status}});
}

}  // namespace rdmasim::analysis
