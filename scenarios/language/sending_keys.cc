// The keys of `network` on paths, windows and loss recovery, and the defaults that follow from one another.
#include <fmt/core.h>

#include <bit>

#include "models/base/text.h"
#include "models/fabric/routing.h"
#include "scenarios/language/network_plan.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

using congestion::SpraySettings;
using fabric::Routing;
using Recovery = NetworkPlan::Recovery;

constexpr base::Named<Routing> kRoutings[] = {{Routing::kEcmp, "ecmp"},
                                              {Routing::kSpray, "spray"},
                                              {Routing::kFlowlet, "flowlet"},
                                              {Routing::kAdaptive, "adaptive"}};
constexpr base::Named<Recovery> kRecoveries[] = {{Recovery::kGoBackN, "go_back_n"},
                                                 {Recovery::kSelectiveRepeat, "selective_repeat"},
                                                 {Recovery::kSack, "sack"}};
constexpr base::Named<SpraySettings::Balance> kBalances[] = {
    {SpraySettings::Balance::kOblivious, "oblivious"},
    {SpraySettings::Balance::kBitmap, "bitmap"},
    {SpraySettings::Balance::kReps, "reps"},
    {SpraySettings::Balance::kMixed, "mixed"}};

Type<SpraySettings> spray_keys() {
  const auto entropies =
      integer(1, SpraySettings::kMostEntropies).then([](std::uint64_t count, const Node& node) {
        if (!std::has_single_bit(count)) node.fail("it must be a power of two");
        return count;
      });
  return Record<SpraySettings>("spray")
      .shorthand("balance")
      .key("balance", &SpraySettings::balance, value_of("way of spraying", kBalances),
           "How a sender picks each packet's port")
      .by_default("oblivious")
      .key("entropies", &SpraySettings::entropies, entropies,
           "How many UDP source ports a QP uses; by default 64 for bitmap and mixed, or else all 16384")
      .finally([](SpraySettings& spray, const Node& node, const Scope& /*scope*/) {
        using enum SpraySettings::Balance;
        // A penalty is of use only if its port comes round again soon.
        if (!node.find("entropies") && (spray.balance == kBitmap || spray.balance == kMixed))
          spray.entropies = 64;
      })
      .type();
}

Type<NetworkPlan::Sack> sack_keys() {
  using Sack = NetworkPlan::Sack;
  const auto above_zero = duration(sim::kSecond).then([](sim::Time time, const Node& node) {
    if (time == 0) node.fail("it must be above 0");
    return time;
  });
  return Record<Sack>("sack")
      .key("ack_every", &Sack::ack_every, size(1, 1 << 20),
           "The responder reports after so many bytes; by default 16KiB")
      .key("span", &Sack::span, integer(1, transport::kSelectiveWindow),
           "The most packets from the oldest unacknowledged one to the newest, which is how IRN caps a flow")
      .key("reorder_window", &Sack::reorder_window, duration(sim::kMinute),
           "A packet is lost if it is this much later than one sent after it; by default what the network "
           "can cause")
      .key("resend_after", &Sack::resend_after, above_zero,
           "It is also lost if no answer comes in this time; by default only without PFC, from the queues' "
           "size")
      .type();
}

Type<fabric::Amount> window_size() {
  const Type<fabric::Amount> amount = size_or_bdps();
  return {amount.shape, [amount](const Node& node, const Scope& scope) {
            return node.is_scalar() && base::lower_case(node.text) == "none" ? fabric::Amount()
                                                                             : amount.read(node, scope);
          }};
}

void check_sending(NetworkPlan& plan, const Node& node, const Scope& /*scope*/) {
  using Transport = NetworkPlan::Transport;
  const bool trims = plan.switches.trims;
  const Node& trimming = node.at_or_self("switch").at_or_self("trimming");
  if (plan.transport != Transport::kRoce) {
    if (plan.routing == Routing::kSpray)
      node.at_or_self("routing").fail(
          "spraying varies RoCE's UDP port, so it needs 'transport: roce'; try 'adaptive'");
    if (trims) trimming.fail("trimming needs 'transport: roce'");
  }
  if (plan.transport == Transport::kIwarp) {
    if (plan.recovery > Recovery::kGoBackN)
      node.at_or_self("recovery").fail("on iWARP it is TCP that recovers");
    if (plan.window) node.at_or_self("window").fail("on iWARP the window is TCP's");
    return;
  }
  if (trims && !node.find("pfc")) plan.pfc = 0;
  if (trims && (plan.pfc & fabric::lane_bit(fabric::kControlLane)) != 0)
    trimming.fail("only lossy queues trim, and trimmed packets use priority 6; leave that out of 'pfc'");
  const bool is_nscc =
      plan.algorithm != nullptr && plan.congestion.dialect->signal == congestion::Signal::kSack;
  if (!plan.recovery && (trims || is_nscc || plan.routing != Routing::kEcmp)) plan.recovery = Recovery::kSack;
  if ((trims || is_nscc) && plan.recovery != Recovery::kSack) {
    node.at_or_self("recovery")
        .fail(fmt::format("{} needs 'recovery: sack'", is_nscc ? plan.algorithm->name : "trimming"));
  }
}

// A full packet goes out and an ACK comes back, each stored and forwarded at every switch.
sim::Time longest_round_trip(const NetworkPlan& plan, const fabric::Config& network) {
  constexpr std::uint32_t kAckWireSize = 86;
  constexpr std::uint32_t kDataOverhead = 98;
  const std::uint32_t mtu = plan.path_mtu.value_or(std::max(network.largest_path_mtu(plan.link_mtu), 256U));
  const std::uint32_t bytes = mtu + kDataOverhead + kAckWireSize + 2 * network.own_header_room;
  sim::Time time = -2 * network.switches.latency;
  for (const fabric::Cable& cable : fabric::longest_path(network.topology))
    time += 2 * (cable.delay + network.switches.latency) + fabric::time_of(bytes, cable.bits_per_second);
  return time;
}

std::vector<fabric::Marking> usual_markings(const congestion::Marks& marks, sim::Time base_rtt) {
  using Unit = congestion::Marks::Unit;
  const std::uint64_t rate = marks.unit == Unit::kBytes ? 0 : 100'000 * congestion::kMbps;
  const double unit = marks.unit == Unit::kBdps ? static_cast<double>(fabric::bytes_in(base_rtt, rate)) : 1;
  return {{static_cast<std::uint64_t>(marks.min * unit), static_cast<std::uint64_t>(marks.max * unit),
           marks.probability, rate}};
}

transport::SackSettings sack_settings(const NetworkPlan& plan, const fabric::Config& network) {
  transport::SackSettings sack{.ack_every = plan.sack.ack_every.value_or(16 << 10),
                               .base_rtt = network.base_rtt};
  sack.span = plan.sack.span;
  if (network.is_infiniband() || network.pfc != 0 || network.buffers.empty()) {
    // Flow control can hold a packet for any time, and losses are rare.
    sack.reorder_window = 2 * sim::kMillisecond;
    sack.allows_for_round_trips = !plan.sack.reorder_window;
  } else {
    // As in the Ultra Ethernet simulator, this allows for six full queues.
    const std::uint64_t rate = std::ranges::min(network.topology.links(), {}, [](const fabric::Link& link) {
                                 return link.cable.bits_per_second;
                               }).cable.bits_per_second;
    const std::uint64_t queue = std::min(network.queue_limit_at(rate), std::ranges::max(network.buffers));
    sack.resend_after = std::min(
        sim::kMinute, std::max(15 * sim::kMicrosecond, network.base_rtt) + 6 * fabric::time_of(queue, rate));
    sack.reorder_window = network.routing == Routing::kEcmp ? network.base_rtt : sack.resend_after;
  }
  sack.reorder_window = plan.sack.reorder_window.value_or(sack.reorder_window);
  sack.resend_after = plan.sack.resend_after.value_or(sack.resend_after);
  return sack;
}

}  // namespace

void add_sending_keys(Record<NetworkPlan>& network) {
  using Plan = NetworkPlan;
  network
      .key("routing", &Plan::routing, value_of("routing", kRoutings),
           "How packets are spread over equal paths")
      .by_default("ecmp")
      .key("spray", &Plan::spray, spray_keys(), "For `routing: spray`")
      .key("flowlet_gap", &Plan::flowlet_gap, duration(sim::kMinute),
           "For `routing: flowlet`: the silence that ends one")
      .by_default("100us")
      .key("reroute_after", &Plan::reroute_after, duration(),
           "Routes are repaired this long after a link fails or returns; by default never")
      .key(
          "recovery", &Plan::recovery, value_of("recovery", kRecoveries),
          "How RC repairs a loss; by default go_back_n, or sack with trimming, nscc or routing that reorders")
      .key("sack", &Plan::sack, sack_keys(), "For `recovery: sack`")
      .key("window", &Plan::window, window_size(),
           "The bytes that a QP may have in flight: a size, `bdp`, a multiple such as `2bdp`, or `none`; by "
           "default "
           "`bdp` for hpcc and dctcp")
      .key("window_follows_rate", &Plan::window_follows_rate, boolean(),
           "The window shrinks in step with the QP's rate")
      .by_default("true")
      .key("base_rtt", &Plan::base_rtt, duration(sim::kMinute),
           "The round trip behind `bdp`; by default that of the longest path when it is idle")
      .finally(check_sending);
}

hca::Sending plan_sending(const NetworkPlan& plan, fabric::Config& network) {
  const congestion::Dialect needs =
      plan.algorithm != nullptr ? *plan.congestion.dialect : congestion::Dialect();
  hca::Sending sending{
      .congestion = plan.congestion,
      .window = needs.has_window ? plan.window.value_or(fabric::Amount{.bdps = 1}) : plan.window,
      .window_follows_rate = plan.window_follows_rate,
      .repeats_selectively = plan.recovery == Recovery::kSelectiveRepeat};
  if (sending.window && sending.window->bytes == 0 && sending.window->bdps == 0) sending.window.reset();
  if (plan.routing == Routing::kSpray) sending.spray = plan.spray;

  const bool has_sack = plan.recovery == Recovery::kSack;
  network.routing = plan.routing;
  network.flowlet_gap = plan.flowlet_gap;
  network.reroute_after = plan.reroute_after;
  network.has_telemetry = needs.signal == congestion::Signal::kTelemetry;
  // The placement header is no larger than the RETH of a first packet.
  if (has_sack) network.own_header_room = wire::OwnPreamble::kSize;
  if (network.has_telemetry) network.own_header_room = wire::own_header_bytes(wire::kTelemetry);
  if (network.switches.trims) {
    network.switches.strict_priority |= fabric::lane_bit(fabric::kControlLane);
    if (!network.switches.queue_limit) network.switches.queue_limit = {.bdps = 1};
  }
  if (plan.algorithm != nullptr || sending.window || has_sack || sending.spray ||
      network.switches.queue_limit)
    network.base_rtt = plan.base_rtt != 0 ? plan.base_rtt : longest_round_trip(plan, network);

  // Spraying that avoids congested paths needs marks, even if the congestion control does not.
  congestion::Marks marks = needs.marks;
  if (marks.unit == congestion::Marks::Unit::kNone && sending.spray &&
      plan.spray.balance != SpraySettings::Balance::kOblivious)
    marks = {0.2, 0.8, 1, congestion::Marks::Unit::kBdps};
  if (marks.unit != congestion::Marks::Unit::kNone)
    network.markings = plan.markings.empty() ? usual_markings(marks, network.base_rtt) : plan.markings;
  if (has_sack) sending.sack = sack_settings(plan, network);
  return sending;
}

}  // namespace rdmasim::scenarios
