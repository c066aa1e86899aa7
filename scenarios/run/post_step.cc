#include "scenarios/run/perform.h"

#include <fmt/format.h>

#include "models/wire/advertisement.h"
#include "scenarios/run/script.h"

namespace rdmasim::scenarios {
namespace {

sim::Task<verbs::UdDestination> await_datagram_peer(Strand& strand, fabric::NodeId to) {
  HostState& host = strand.host;
  if (host.world.scenario.hosts[to].scripted) {
    co_return verbs::UdDestination{address_of(host.world, to, 1), Script::kUsualQpn, verbs::QpAttr().qkey};
  }
  co_await await_qp_of(strand, to);
  const HostQp& qp = *host.hosts[to]->latest_qp();
  co_return verbs::UdDestination{address_of(host.world, to, qp.port), qp.qpn, qp.qkey};
}

StepResult aim_at_advertised(Target& target, const PostStep& step, const HostQp& qp) {
  if (qp.last_message.size() < wire::Advertisement::kSize)
    return failed(fmt::format("an advertisement has 16 bytes, but the last message that was polled has {}",
                              qp.last_message.size()));
  const auto offer =
      wire::decode<wire::Advertisement>(qp.last_message.slice(0, wire::Advertisement::kSize).bytes());
  target.address = offer.address;
  target.key = offer.key;
  // The length comes from the peer, so it gets the same limit as a step's size.
  if (!step.has_size) target.size = std::min(offer.length, 1U << 31);
  return passed();
}

StepResult use_own_regions(Target& target, const PostStep& step, HostState& host) {
  if (step.advertise.empty() && step.local.empty()) return passed();
  const HostRegion* const own = host.find_region(step.local.empty() ? step.advertise : step.local);
  if (own == nullptr) return no_such_region();
  if (step.local.empty()) {
    const auto length = static_cast<std::uint32_t>(std::min<std::uint64_t>(own->size, UINT32_MAX));
    const auto bytes = wire::encode(wire::Advertisement{own->address, own->key, length});
    target.content.emplace(bytes.begin(), bytes.end());
    return passed();
  }
  if (own->kind == HostRegion::Kind::kWindow)
    return failed(fmt::format("{} is a window, which only peers can use", quoted(step.local.text)));
  target.local = *own;
  const std::uint32_t size = target.size.value_or(step.size);
  if (size <= own->size) return passed();
  return failed(fmt::format("{} has {} bytes, too few for {}", quoted(step.local.text), own->size, size));
}

sim::Task<> aim_datagram(Target& target, Strand& strand, const PostStep& step, const HostQp& qp) {
  std::optional<fabric::NodeId> to = step.to;
  if (!step.ah.empty()) {
    target.ah = strand.host.objects.handle_of(ObjectKind::kAh, step.ah);
    if (!to) to = target.peer = strand.host.objects.ah_destinations[step.ah.text];
  }
  target.datagram = qp.datagram_peer;
  if (to) target.datagram = co_await await_datagram_peer(strand, *to);
  if (target.datagram && step.remote_qkey) target.datagram->qkey = *step.remote_qkey;
}

}  // namespace

StepTask perform(Strand& strand, const PostStep& step, HostQp& qp) {
  HostState& host = strand.host;
  // The short sleep lets other hosts act first at this instant, as a link's delay would.
  if (host.world.backend.delivers_within_calls() && step.verb != PostStep::Verb::kRecv)
    co_await sim::Sleep(host.world.queue, sim::kNanosecond);
  Target target{.content = step.data, .peer = step.to ? step.to : qp.peer_host};
  StepResult result = step.advertised ? aim_at_advertised(target, step, qp) : passed();
  if (result.ok()) result = use_own_regions(target, step, host);
  if (!result.ok()) co_return result;
  if (step.remote) {
    const HostRegion remote = co_await await_region(strand, *step.remote);
    target.aim_at(remote);
  } else if (step.invalidate) {
    const HostRegion invalidated = co_await await_region(strand, *step.invalidate);
    target.key = invalidated.key;
  }
  if (qp.init.type == verbs::QpType::kUd) {
    co_await aim_datagram(target, strand, step, qp);
  } else if (step.to || step.remote_qkey || !step.ah.empty()) {
    co_return failed("'to', 'ah' and 'remote_qkey' are for UD, but this QP is connected");
  }

  verbs::Outcome outcome;
  for (std::uint64_t posted = 0; posted < step.count && outcome.ok(); ++posted) {
    outcome = host.transfers().post(qp.handle(), step, target);
    if (!outcome.ok() && step.count > 1)
      outcome.why += fmt::format(" (request {} of {})", posted + 1, step.count);
  }
  result = compare(step.expect, outcome);
  if (!result.ok() && outcome.ok() && host.transfers().is_overfull(qp.handle(), step)) {
    constexpr std::string_view kRounded = "the device has made the QP larger than was asked, as verbs allow";
    std::optional<Remark>& rounding = host.world.journal.result().rounding;
    if (!rounding) rounding = {strand.step->where, std::string(kRounded)};
    co_return failed(fmt::format("expected {}, but {}", step.expect.name, kRounded));
  }
  co_return result;
}

}  // namespace rdmasim::scenarios
