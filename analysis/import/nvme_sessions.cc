#include "analysis/import/nvme_sessions.h"

#include <algorithm>
#include <map>

#include "models/wire/nvme_cm.h"
#include "models/wire/nvme_discovery.h"

namespace rdmasim::analysis {
namespace {

std::vector<NvmeExchange> exchanges_in(const Conversation& conversation) {
  std::vector<NvmeExchange> exchanges;
  std::multimap<std::uint16_t, std::size_t> unanswered;  // by command ID, and then in order
  for (const Event& event : conversation.sides[0][Lane::kRequests]) {
    if (event.capsule.size() < wire::NvmeCommand::kSize) continue;
    exchanges.push_back({wire::decode<wire::NvmeCommand>(event.capsule), event.frame});
    unanswered.emplace(exchanges.back().command.id, exchanges.size() - 1);
  }
  for (const Event& event : conversation.sides[1][Lane::kRequests]) {
    if (event.capsule.size() != wire::NvmeResponse::kSize) continue;
    const auto response = wire::decode<wire::NvmeResponse>(event.capsule);
    const auto oldest = unanswered.lower_bound(response.command_id);
    if (oldest == unanswered.end() || oldest->first != response.command_id) continue;
    NvmeExchange& exchange = exchanges[unanswered.extract(oldest).mapped()];
    exchange.response = response;
    exchange.response_frame = event.frame;
  }
  return exchanges;
}

bool starts_with_good_connect(const std::vector<NvmeExchange>& exchanges) {
  return !exchanges.empty() && exchanges.front().command.is(wire::FabricsType::kConnect) &&
         exchanges.front().response && exchanges.front().response->status == wire::NvmeStatus::kSuccess;
}

void take_admin_command(const NvmeExchange& exchange, NvmeSession& session) {
  namespace property = wire::nvme_property;
  const wire::NvmeCommand& command = exchange.command;
  if (command.opcode == wire::NvmeOpcode::kGetLogPage &&
      wire::decode<wire::LogArguments>(command.arguments).log == wire::kDiscoveryLog)
    session.is_discovery = true;
  const auto change = wire::decode<wire::PropertyArguments>(command.arguments);
  if (command.is(wire::FabricsType::kPropertySet) && change.offset == property::kConfiguration &&
      (change.value & property::kShutdown) != 0 && !session.shutdown_frame)
    session.shutdown_frame = exchange.frame;
}

bool goes_to_target_of(const Conversation& conversation, const NvmeSession& session) {
  return conversation.sides[1].host == session.target && conversation.sides[1].port == session.port;
}

// The response to each queue's Connect has the controller's ID. Some targets give it for the admin queue
// only.
NvmeSession* session_joined(std::vector<NvmeSession>& sessions, const Conversation& queue,
                            std::uint16_t cntlid) {
  const auto found = std::find_if(sessions.rbegin(), sessions.rend(), [&](const NvmeSession& session) {
    return session.host == queue.sides[0].host && goes_to_target_of(queue, session) &&
           !session.is_discovery && (cntlid == 0 || cntlid == session.cntlid);
  });
  return found == sessions.rend() ? nullptr : &*found;
}

}  // namespace

bool NvmeSessions::have_commands() const {
  return std::ranges::any_of(sessions,
                             [](const NvmeSession& each) { return each.is_discovery || !each.io.empty(); });
}

bool NvmeSessions::have_unanswered_io() const {
  return std::ranges::any_of(sessions, [](const NvmeSession& each) {
    return std::ranges::any_of(each.io, [](const NvmeExchange& exchange) { return !exchange.response; });
  });
}

NvmeSessions find_nvme_sessions(const Outline& outline) {
  NvmeSessions found;
  for (const Conversation& conversation : outline.conversations) {
    const std::vector<NvmeExchange> exchanges = exchanges_in(conversation);
    if (!starts_with_good_connect(exchanges)) continue;
    found.conversations.insert(conversation.number);
    const NvmeExchange& connect = exchanges.front();
    const auto queue = wire::decode<wire::ConnectArguments>(connect.command.arguments);
    const auto cntlid = static_cast<std::uint16_t>(connect.response.value_or(wire::NvmeResponse()).result);
    NvmeSession* session = queue.qid == 0 ? nullptr : session_joined(found.sessions, conversation, cntlid);
    if (session == nullptr) {
      found.sessions.push_back({conversation.sides[0].host, conversation.sides[1].host,
                                conversation.sides[1].port.value_or(wire::kNvmePort), connect.frame, cntlid});
      session = &found.sessions.back();
    }
    if (queue.qid == 0) {
      session->admin_queue = queue;
      for (const NvmeExchange& exchange : exchanges) take_admin_command(exchange, *session);
    } else {
      session->io_queues.push_back(queue);
      session->io.insert(session->io.end(), exchanges.begin() + 1, exchanges.end());
    }
  }
  for (NvmeSession& session : found.sessions) std::ranges::stable_sort(session.io, {}, &NvmeExchange::frame);
  for (const Conversation& conversation : outline.conversations) {
    const auto is_its_target = [&](const NvmeSession& each) { return goes_to_target_of(conversation, each); };
    if (std::ranges::any_of(found.sessions, is_its_target) &&
        found.conversations.insert(conversation.number).second)
      ++found.failed_queues;
  }
  return found;
}

}  // namespace rdmasim::analysis
