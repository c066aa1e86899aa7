// How a conversation's steps begin and end.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/import/conversation_writer.h"
#include "models/transport/timers.h"
#include "models/verbs/cm_paths.h"
#include "models/wire/cm_codes.h"
#include "scenarios/scenario.h"

namespace rdmasim::analysis {
namespace {

using wire::PacketKind;
using Type = traces::Connection::Type;

constexpr std::uint16_t kUsualPort = 7471;

// These are a scenario's defaults.
constexpr std::uint64_t kUsualRqDepth = 256;
constexpr std::int64_t kUsualReadDepth = 16;
constexpr std::int64_t kUsualRetries = 7;
constexpr std::int64_t kUsualCmResponseTimeout = 20;
constexpr std::int64_t kUsualCmRetries = 15;
constexpr std::int64_t kUsualRnrTimerByCm = 0;
constexpr std::int64_t kUsualRnrTimerByPairing = 12;

constexpr auto kNobodyListens = static_cast<std::int64_t>(wire::RejectReason::kInvalidServiceId);
constexpr auto kRefusedByApplication = static_cast<std::int64_t>(wire::RejectReason::kConsumer);

void add_number(Keys& keys, std::string_view key, std::int64_t value, std::int64_t usual) {
  if (value != usual) keys.push_back(fmt::format("{}: {}", key, value));
}

void add_private_data(Keys& keys, const Event& message) {
  if (const Attribute* const data = message.find("private_data"))
    keys.push_back("private_data: " + yaml_bytes(*data->bytes));
}

void set_map(DraftHost& host, const std::string& name, const Keys& keys) {
  if (!keys.empty()) host.settings.try_emplace(name, fmt::format("{{{}}}", fmt::join(keys, ", ")));
}

void take_start_frame(const Event& start, DraftHost& host, Keys& step) {
  Keys settings;
  const bool is_enhanced = start.number("enhanced") != 0;
  if (!is_enhanced) settings.emplace_back("revision: 1");
  if (start.number("crc") == 0) settings.emplace_back("crc: false");
  if (start.number("markers") != 0) settings.emplace_back("markers: true");
  if (start.is(PacketKind::kMpaReq) && start.number("peer_to_peer") != 0)
    settings.emplace_back("peer_to_peer: true");
  std::vector<std::string_view> types;
  for (const auto& type : wire::kRtrs) {
    if (start.number("rtr_" + std::string(type.name)) != 0) types.push_back(type.name);
  }
  if (!types.empty()) settings.push_back(fmt::format("rtr: [{}]", fmt::join(types, ", ")));
  std::vector<std::string_view> unnegotiated;
  for (const auto& [field, key] :
       {std::pair("ord", "initiator_depth"), std::pair("ird", "responder_resources")}) {
    const std::int64_t depth = start.number(field, kUsualReadDepth);
    if (depth != wire::EnhancedWord::kUnnegotiated) {
      add_number(step, key, std::min<std::int64_t>(depth, UINT8_MAX), kUsualReadDepth);
    } else if (start.is(PacketKind::kMpaReq)) {
      unnegotiated.emplace_back(field);
    }
  }
  if (!unnegotiated.empty())
    settings.push_back(fmt::format("unnegotiated: [{}]", fmt::join(unnegotiated, ", ")));
  set_map(host, "mpa", settings);
}

}  // namespace

std::uint16_t ConversationWriter::port() const {
  const std::uint16_t given = conversation_.sides[1].port.value_or(0);
  return given == 0 ? kUsualPort : given;
}

std::string ConversationWriter::service_key() const {
  if (conversation_.service_id) return fmt::format("service_id: {:#x}", *conversation_.service_id);
  return fmt::format("port: {}", port());
}

void ConversationWriter::open() {
  if (const Event* const req = first_of(0, PacketKind::kCmReq)) return open_by_cm(*req);
  if (const Event* const request = first_of(0, PacketKind::kMpaReq)) return open_by_mpa(*request);
  if (const Event* const request = first_of(0, PacketKind::kCmSidrReq)) return open_by_sidr(*request);
  if (!plans_[0].requests.empty() || !plans_[1].requests.empty()) open_by_pairing();
}

void ConversationWriter::add_qp_keys(std::size_t side, Keys& keys) const {
  const TransferPlan& inbound = plans_[1 - side];
  const auto receives = static_cast<std::uint64_t>(std::ranges::count_if(inbound.requests, takes_receive));
  if (!qp_name_.empty()) keys.push_back("name: " + qp_name_);
  if (receives >= kUsualRqDepth) keys.push_back(fmt::format("rq_depth: {}", receives + 1));
}

void ConversationWriter::add_recv_key(std::size_t side, Keys& keys) const {
  if (const std::uint64_t count = early_receives(1 - side); count > 0)
    keys.push_back(fmt::format("recv: {{count: {}, {}}}", count, receive_size(1 - side)));
}

void ConversationWriter::add_cm_keys(Keys& keys, const Event& message) {
  static const scenarios::Host usual;
  const std::pair<std::string_view, std::int64_t> limits[] = {
      {"initiator_depth", usual.stack->max_initiator_depth},
      {"responder_resources", usual.stack->max_responder_resources}};
  for (const auto& [key, most] : limits) {
    add_number(keys, key, std::min(message.number(key), most), kUsualReadDepth);
    context_.has_lowered_depths = context_.has_lowered_depths || message.number(key) > most;
  }
  add_number(keys, "retry_count", message.number("retry_count", kUsualRetries), kUsualRetries);
  add_number(keys, "rnr_retry_count", message.number("rnr_retry_count"), kUsualRetries);
  if (message.number("flow_control") != 0) keys.emplace_back("flow_control: true");
  if (message.number("srq") != 0) keys.emplace_back("srq: true");
}

void ConversationWriter::answer(const std::string& keyword, Keys keys, const Event& message) {
  keys.insert(keys.begin(), service_key());
  if (conversation_.type == Type::kUc) keys.emplace_back("type: uc");
  add_private_data(keys, message);
  if (keyword == "accept") {
    add_qp_keys(1, keys);
    add_recv_key(1, keys);
  }
  // A host that is busy with another connection must be listening already.
  if (context_.has_many_qps && context_.listening.emplace(hosts_[1], service_key()).second)
    host(1).preparations.push_back(
        {"listen", {keys.front(), conversation_.type == Type::kUc ? "type: uc" : "type: rc"}});
  host(1).add({keyword, std::move(keys)});
}

void ConversationWriter::open_by_cm(const Event& req) {
  const Event* const rep = first_of(1, PacketKind::kCmRep);
  const Event* const rej = first_of(1, PacketKind::kCmRej);
  Keys settings;
  add_number(settings, "response_timeout", req.number("remote_response_timeout"), kUsualCmResponseTimeout);
  add_number(settings, "max_retries", req.number("max_cm_retries"), kUsualCmRetries);
  set_map(host(0), "cm", settings);

  Keys keys = {"to: " + host(1).name, service_key()};
  if (conversation_.type == Type::kUc) keys.emplace_back("type: uc");
  if (conversation_.mtu != 0) add_number(keys, "path_mtu", conversation_.mtu, wire::kLargestPathMtu);
  const bool is_infiniband = conversation_.transport == traces::Transport::kInfiniband;
  add_number(keys, "timeout", req.number("timeout"), verbs::usual_ack_timeout(is_infiniband));
  if (req.number("alt_path") != 0) keys.emplace_back("alt_path: true");
  add_cm_keys(keys, req);
  add_private_data(keys, req);
  if (!conversation_.raw_request_data.empty())
    keys.push_back("private_data: " + yaml_bytes(conversation_.raw_request_data));
  add_qp_keys(0, keys);
  if (plans_[1].rnr_timer) add_number(keys, "min_rnr_timer", *plans_[1].rnr_timer, kUsualRnrTimerByCm);
  add_recv_key(0, keys);
  if (const Event* const rtu = first_of(0, PacketKind::kCmRtu);
      rtu != nullptr && rep != nullptr && count_of(0, PacketKind::kCmMra) > 0)
    keys.push_back("after: " + yaml_time(rtu->time - rep->time));
  if (rep == nullptr)
    keys.push_back(rej == nullptr
                       ? "expect: UNREACHABLE"
                       : fmt::format("expect: {{event: REJECTED, status: {}}}", rej->number("reason")));
  host(0).add({"connect", std::move(keys)});

  Keys answers;
  const Event* const first_answer = rep != nullptr ? rep : rej;
  if (first_answer != nullptr && count_of(1, PacketKind::kCmMra) > 0)
    answers.push_back("after: " + yaml_time(first_answer->time - req.time));
  if (rep != nullptr) {
    add_cm_keys(answers, *rep);
    if (plans_[0].rnr_timer) add_number(answers, "min_rnr_timer", *plans_[0].rnr_timer, kUsualRnrTimerByCm);
    answer("accept", answers, *rep);
  } else if (rej != nullptr && (rej->number("reason") != kNobodyListens || context_.has_many_qps)) {
    add_number(answers, "reason", rej->number("reason"), kRefusedByApplication);
    answer("reject", answers, *rej);
  }
  is_open_ = rep != nullptr;
  add_handshake_losses();
}

void ConversationWriter::open_by_mpa(const Event& request) {
  const Event* const reply = first_of(1, PacketKind::kMpaRep);
  Keys keys = {"to: " + host(1).name, fmt::format("port: {}", port())};
  take_start_frame(request, host(0), keys);
  add_private_data(keys, request);
  add_qp_keys(0, keys);
  add_recv_key(0, keys);
  is_open_ = reply != nullptr && reply->number("rejected") == 0;
  // A Terminate can come before the connection counts as made.
  const bool may_fail = is_terminated() && plans_[0].requests.size() <= plans_[0].first;
  if (!is_open_ || may_fail) keys.emplace_back(is_open_ ? "expect: any" : "expect: REJECTED");
  host(0).add({"connect", std::move(keys)});
  if (reply == nullptr) {
    // No Reply is explained by a revision 1 responder, which closes the connection at an enhanced Request.
    set_map(host(1), "mpa", {"revision: 1"});
    host(1).preparations.push_back({"listen", {std::to_string(port())}});
    return;
  }
  Keys answers;
  take_start_frame(*reply, host(1), answers);
  if (may_fail) answers.emplace_back("expect: any");
  answer(is_open_ ? "accept" : "reject", answers, *reply);
  is_open_ = is_open_ && !may_fail;
}

void ConversationWriter::open_by_sidr(const Event& request) {
  const Event* const reply = first_of(1, PacketKind::kCmSidrRep);
  const auto is_answered_with = [reply](wire::SidrStatus status) {
    return reply != nullptr && reply->number("status") == static_cast<std::int64_t>(status);
  };
  const bool succeeds = is_answered_with(wire::SidrStatus::kSuccess);
  const bool has_listener = reply != nullptr && !is_answered_with(wire::SidrStatus::kUnsupported);
  Keys answers = {service_key()};
  if (!qp_name_.empty()) answers.push_back("name: " + qp_name_);
  Keys keys = answers;
  keys.insert(keys.begin(), "to: " + host(1).name);
  add_private_data(keys, request);
  if (!succeeds) keys.emplace_back("expect: UNREACHABLE");
  host(0).add({"sidr_query", std::move(keys)});
  if (has_listener && context_.listening.emplace(hosts_[1], service_key()).second) {
    add_private_data(answers, *reply);
    if (!succeeds) answers.emplace_back("reject: true");
    host(1).preparations.push_back({"sidr_listen", std::move(answers)});
    if (succeeds) context_.datagram_qps[{hosts_[0], hosts_[1]}] = qp_name_;
  }
  drop_first(0, PacketKind::kCmSidrReq, count_of(0, PacketKind::kCmSidrReq) - (reply == nullptr ? 0 : 1));
}

void ConversationWriter::open_by_pairing() {
  is_open_ = true;
  const auto resolved = context_.datagram_qps.extract({hosts_[0], hosts_[1]});
  is_aimed_by_sidr_ = resolved && conversation_.type == Type::kUd;
  if (is_aimed_by_sidr_) qp_name_ = resolved.mapped();
  for (const std::size_t side : {0U, 1U}) {
    if (!is_aimed_by_sidr_) add_pairing(side);
    if (early_receives(1 - side) > 0) add(side, {"recv", {receive_size(1 - side)}, early_receives(1 - side)});
  }
}

void ConversationWriter::add_pairing(std::size_t side) {
  Keys creation;
  if (conversation_.type == Type::kUc || conversation_.type == Type::kUd)
    creation.push_back(fmt::format("type: {}", base::name_of(traces::kConnectionTypes, conversation_.type)));
  add_qp_keys(side, creation);
  if (!creation.empty()) host(side).add({"qp", std::move(creation)});

  Keys keys = {"with: " + host(1 - side).name};
  if (wire::mtu_code(conversation_.mtu) != 0)
    add_number(keys, "path_mtu", conversation_.mtu, wire::kLargestPathMtu);
  if (plans_[1 - side].rnr_timer)
    add_number(keys, "min_rnr_timer", *plans_[1 - side].rnr_timer, kUsualRnrTimerByPairing);
  if (const auto& failure = plans_[side].failure; failure && failure->status.ends_with("RETRY_EXC_ERR")) {
    const std::uint32_t retries = failure->tries - 1;
    // An rnr_retry of 7 would never end.
    keys.push_back(failure->cause == TransferPlan::Cause::kNoAnswer
                       ? fmt::format("retry_cnt: {}", std::min(retries, 7U))
                       : fmt::format("rnr_retry: {}", std::min(retries, 6U)));
  }
  host(side).add({"pair", std::move(keys)});
}

// This also counts all messages of that kind, so call it once for each kind.
void ConversationWriter::drop_first(std::size_t side, PacketKind kind, std::uint64_t count) {
  const Draft::Victim victim(base::name_of(wire::kPacketKinds, kind), host(side).name);
  std::uint64_t& earlier = context_.messages_sent[victim];
  for (std::uint64_t i = 1; i <= count; ++i) context_.draft.drops[victim].insert(earlier + i);
  earlier += std::max(count, count_of(side, kind));
}

// A repeated message had no answer. A capture seldom tells whether the message or its answer was lost.
void ConversationWriter::add_handshake_losses() {
  const auto frame_of = [](const Event* event) { return event == nullptr ? UINT64_MAX : event->frame; };
  const std::vector<Event>& answers = conversation_.sides[1][Lane::kControl];
  const Event* const rtu = first_of(0, PacketKind::kCmRtu);
  const std::uint64_t unanswered =
      count_of(0, PacketKind::kCmReq, answers.empty() ? UINT64_MAX : answers.front().frame);
  const std::uint64_t spared = answers.empty() ? 0 : count_of(1, PacketKind::kCmMra) > 0 ? 2 : 1;
  drop_first(0, PacketKind::kCmReq, unanswered - std::min(unanswered, spared));
  if (!is_open_) return;
  const std::uint64_t early = count_of(1, PacketKind::kCmRep, frame_of(rtu));
  const std::uint64_t late = count_of(1, PacketKind::kCmRep) - early;
  const bool was_slow = count_of(0, PacketKind::kCmMra) > 0;
  drop_first(1, PacketKind::kCmRep, rtu == nullptr || was_slow || early == 0 ? 0 : early - 1);
  drop_first(0, PacketKind::kCmRtu, rtu == nullptr ? early : late);
  if (late == 0) return;
  // The client waits before it sends, because its data would establish the connection in place of the RTU.
  const auto last_rep = std::find_if(answers.rbegin(), answers.rend(),
                                     [](const Event& event) { return event.is(PacketKind::kCmRep); });
  host(0).add({"sleep", {yaml_time(last_rep->time - rtu->time + sim::kSecond)}});
}

void ConversationWriter::note_drep_data() {
  for (const std::size_t side : {0U, 1U}) {
    const Event* const drep = first_of(side, PacketKind::kCmDrep);
    const bool crosses = first_of(side, PacketKind::kCmDreq) != nullptr;
    if (drep == nullptr || drep->find("private_data") == nullptr || crosses) continue;
    context_.answer_dreqs_by_step.insert(hosts_[side]);
    host(side).settings.try_emplace("auto_disconnect", "false");
  }
}

// The step has the private data of that message of the side's.
void ConversationWriter::add_disconnect(std::size_t side, PacketKind message) {
  Keys keys;
  if (const Event* const sent = first_of(side, message)) add_private_data(keys, *sent);
  add(side, {"disconnect", std::move(keys)});
}

void ConversationWriter::close(std::size_t side) {
  is_open_ = false;
  poll_sends(0);
  poll_sends(1);
  if (first_of(0, PacketKind::kCmReq) == nullptr && conversation_.type != Type::kIwarp) return;
  // Nothing tells a host that its peer's requests are done.
  const TransferPlan& inbound = plans_[1 - side];
  const Event* const req = first_of(0, PacketKind::kCmReq);
  const sim::Time timeout = req == nullptr ? 0
                                           : transport::exponent_time(static_cast<unsigned>(
                                                 std::min<std::int64_t>(req->number("timeout"), 24)));
  const auto resends = std::min<sim::Time>(std::ssize(conversation_.sides[1 - side][Lane::kResends]), 100);
  constexpr std::uint64_t kBytesPerMicrosecond = 5000;
  const sim::Time settling = sim::kMillisecond + (resends == 0 ? 0 : 2 * (resends + 1) * timeout) +
                             static_cast<sim::Time>(inbound.bytes / kBytesPerMicrosecond) * sim::kMicrosecond;
  if (!inbound.requests.empty()) host(side).add({"sleep", {yaml_time(settling)}});
  add_disconnect(side, PacketKind::kCmDreq);
  if (count_of(1 - side, PacketKind::kCmDreq) == 0) {
    host(1 - side).add({"wait", {"DISCONNECTED"}});
    if (context_.answer_dreqs_by_step.contains(hosts_[1 - side]))
      add_disconnect(1 - side, PacketKind::kCmDrep);
  } else {
    if (!plans_[side].requests.empty()) host(1 - side).add({"sleep", {yaml_time(settling)}});
    add_disconnect(1 - side, PacketKind::kCmDreq);
    // Where DREQs cross, a second call sends the DREP.
    for (const std::size_t each : {side, 1 - side}) {
      if (context_.answer_dreqs_by_step.contains(hosts_[each])) add_disconnect(each, PacketKind::kCmDrep);
    }
  }
  if (req != nullptr) add_closing_losses(side);
}

void ConversationWriter::add_closing_losses(std::size_t side) {
  const bool cross = count_of(1 - side, PacketKind::kCmDreq) > 0;
  for (const std::size_t sender : {side, 1 - side}) {
    if (cross) {
      const Draft::Victim victim("cm.DREQ", host(sender).name);
      context_.draft.delays[victim].insert(context_.messages_sent[victim] + 1);
    }
    const std::uint64_t asked = count_of(sender, PacketKind::kCmDreq);
    const std::uint64_t answered = std::max<std::uint64_t>(count_of(1 - sender, PacketKind::kCmDrep), 1);
    drop_first(sender, PacketKind::kCmDreq, asked - std::min(asked, answered));
    drop_first(1 - sender, PacketKind::kCmDrep, asked == 0 ? 0 : answered - 1);
  }
}

}  // namespace rdmasim::analysis
