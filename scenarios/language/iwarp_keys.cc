#include <algorithm>

#include "scenarios/language/keys.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

using iwarp::MpaSettings;
using iwarp::TcpSettings;

constexpr base::Named<bool MpaSettings::*> kDepths[] = {{&MpaSettings::negotiates_ird, "ird"},
                                                        {&MpaSettings::negotiates_ord, "ord"}};
constexpr sim::Time kLongestTcpTimer = 120 * sim::kSecond;

Type<wire::RtrSet> rtr_types() {
  return one_or_more(value_of("RTR type", wire::kRtrs))
      .then([](const std::vector<wire::Rtr>& types, const Node& node) {
        if (types.empty()) node.fail("a host supports at least one RTR type");
        const auto has = [&types](wire::Rtr type) {
          return std::find(types.begin(), types.end(), type) != types.end();
        };
        return wire::RtrSet{has(wire::Rtr::kWrite), has(wire::Rtr::kRead), has(wire::Rtr::kSend)};
      });
}

Type<sim::Time> positive_time(sim::Time longest) {
  return duration(longest).then([](sim::Time time, const Node& node) {
    if (time == 0) node.fail("this time must be above 0");
    return time;
  });
}

}  // namespace

Type<MpaSettings> mpa_keys() {
  const auto leave_open = [](MpaSettings& settings, const std::vector<bool MpaSettings::*>& depths) {
    for (bool MpaSettings::*negotiates : depths) settings.*negotiates = false;
  };
  return Record<MpaSettings>("mpa")
      .key("revision", &MpaSettings::revision, integer(1, 2),
           "1 is RFC 5044 alone; 2 negotiates read depths and an RTR")
      .by_default("2")
      .key("crc", &MpaSettings::crc, boolean(), "Ask for CRCs; they are used if either side does")
      .by_default("true")
      .key("markers", &MpaSettings::markers, boolean(), "Ask for markers in what it receives")
      .by_default("false")
      .key("peer_to_peer", &MpaSettings::peer_to_peer, boolean(),
           "As initiator, offer an RTR, after which either side may send first; a responder always agrees")
      .by_default("false")
      .key("rtr", &MpaSettings::rtr, rtr_types(), "The RTR types that it supports; by default all")
      .key("rtr_stag", &MpaSettings::rtr_stag, bits(32), "The STag in its RTR")
      .by_default("0")
      .key("unnegotiated", leave_open, one_or_more(value_of("read depth", kDepths)),
           "The depths that its Request gives as 0x3FFF")
      .key("fall_back", &MpaSettings::falls_back, boolean(),
           "If the peer closes without a Reply, connect again with a revision 1 Request")
      .by_default("false")
      .key("timeout", &MpaSettings::timeout, positive_time(kLongestTime),
           "How long it waits for a Request, a Reply or an RTR")
      .by_default("10s")
      .finally([](const MpaSettings& settings, const Node& node, const Scope& /*scope*/) {
        if (settings.revision == 1 && settings.peer_to_peer)
          node.at_or_self("peer_to_peer").fail("peer-to-peer mode needs revision 2");
      })
      .type();
}

Type<TcpSettings> tcp_keys() {
  return Record<TcpSettings>("tcp")
      .key("mss", &TcpSettings::mss, size(iwarp::kSmallestMss, 0xffff),
           "Its largest segment, if less than the link MTU allows")
      .key("receive_window", &TcpSettings::receive_window, size(1 << 10, 1 << 29),
           "The window that it offers")
      .by_default("4MiB")
      .key("initial_window", &TcpSettings::initial_window, integer(1, 1'000'000),
           "Its first congestion window, in segments")
      .by_default("10")
      .key("initial_sequence", &TcpSettings::initial_sequence, bits(32),
           "The sequence number of its SYNs; by default random")
      .key("min_rto", &TcpSettings::min_rto, positive_time(kLongestTcpTimer),
           "The least that a retransmission timeout lies above the round trip")
      .by_default("200ms")
      .key("delayed_ack", &TcpSettings::delayed_ack, duration(kLongestTcpTimer),
           "How long an ACK waits for a second segment")
      .by_default("40ms")
      .key("ack_on_push", &TcpSettings::acks_push_at_once, boolean(),
           "Acknowledge the last segment of a message at once")
      .by_default("true")
      .key("syn_retries", &TcpSettings::syn_retries, bits(8), "How often a SYN is sent again")
      .by_default("6")
      .key("retries", &TcpSettings::retries, bits(8), "Timeouts in a row that a connection survives")
      .by_default("15")
      .type();
}

}  // namespace rdmasim::scenarios
