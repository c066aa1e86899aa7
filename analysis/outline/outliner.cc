#include "analysis/outline/outliner.h"

#include <algorithm>
#include <map>

#include "models/wire/payload_fields.h"

namespace rdmasim::analysis {

void Outliner::end(const traces::Connection& connection) {
  Conversation& conversation = outline_.conversations.emplace_back(std::exchange(ending_, {}));
  conversation.number = connection.number;
  conversation.type = connection.type;
  conversation.transport = connection.transport;
  conversation.mtu = connection.mtu;
  conversation.service_id = connection.service_id;
  if (connection.service_id && connection.req) {
    const auto& data = connection.req->private_data;
    conversation.raw_request_data = wire::without_padding({data.begin(), data.end()});
  }
  for (std::size_t i = 0; i < conversation.sides.size(); ++i) {
    conversation.sides[i].host = connection.sides[i].host;
    conversation.sides[i].qpn = connection.sides[i].qpn;
    conversation.sides[i].port = connection.sides[i].port;
  }
}

Outline Outliner::finish(std::vector<std::string> hosts) {
  reader_.finish();
  outline_.packets_left_out = reader_.packets_left_out();
  outline_.hosts = std::move(hosts);
  // Over loopback, one address stands for two hosts.
  std::map<fabric::NodeId, fabric::NodeId> other_ends;
  for (Conversation& conversation : outline_.conversations) {
    fabric::NodeId& host = conversation.sides[1].host;
    if (host != conversation.sides[0].host) continue;
    const auto [other, is_new] =
        other_ends.try_emplace(host, static_cast<fabric::NodeId>(outline_.hosts.size()));
    if (is_new) outline_.hosts.push_back(std::string(outline_.hosts[host]));
    host = other->second;
  }
  std::sort(outline_.conversations.begin(), outline_.conversations.end(),
            [](const Conversation& a, const Conversation& b) { return a.number < b.number; });
  return std::move(outline_);
}

}  // namespace rdmasim::analysis
