#include <fmt/core.h>

#include "models/base/text.h"
#include "scenarios/language/network_plan.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

using fabric::SwitchConfig;

Type<std::array<std::uint32_t, fabric::kLanes>> lane_weights() {
  return map_of(bits(3), integer(1, 1000)).then([](const auto& entries, const Node& /*node*/) {
    std::array<std::uint32_t, fabric::kLanes> weights{};
    weights.fill(1);
    for (const auto& entry : entries) weights[entry.key] = static_cast<std::uint32_t>(entry.value);
    return weights;
  });
}

void check_switch(const SwitchConfig& config, const Node& node, const Scope& /*scope*/) {
  if (config.xon && !config.xoff) node.at_or_self("xon").fail("'xon' needs 'xoff'");
  if (config.xon > config.xoff) node.at_or_self("xon").fail("it is above 'xoff'");
  if (config.pfc_watchdog == 0) node.at_or_self("pfc_watchdog").fail("it must be above 0");
}

}  // namespace

Type<fabric::LaneSet> lane_set() {
  const auto all_or_none = [](bool is_on, const Node& /*node*/) {
    return is_on ? fabric::kAllLanes : fabric::LaneSet{0};
  };
  const auto some = [](const std::vector<std::uint64_t>& priorities, const Node& /*node*/) {
    fabric::LaneSet lanes = 0;
    for (const std::uint64_t priority : priorities)
      lanes |= fabric::lane_bit(static_cast<unsigned>(priority));
    return lanes;
  };
  return scalar_or(boolean().then(all_or_none), list_of(bits(3)).then(some));
}

Type<fabric::Amount> size_or_bdps() {
  const Type<std::uint64_t> bytes = size(1, kLargestBuffer);
  return {choice_of({bytes.shape, text().shape}), [bytes](const Node& node, const Scope& scope) {
            std::string words = base::lower_case(node.text);
            if (!node.is_scalar() || !words.ends_with("bdp")) return fabric::Amount{bytes.read(node, scope)};
            words.resize(words.size() - 3);
            std::erase(words, ' ');
            const double multiple = words.empty() ? 1 : real().read(*make_scalar(words, node.where), scope);
            if (multiple < 0.01 || multiple > 1000)
              node.fail("the multiple of 'bdp' must be from 0.01 to 1000");
            return fabric::Amount{.bdps = multiple};
          }};
}

Type<SwitchConfig> switch_keys() {
  const auto alpha = real().then([](double given, const Node& node) {
    if (given < 1.0 / SwitchConfig::kAlphaOfOne || given > 1024) node.fail("it must be from 0.001 to 1024");
    return static_cast<std::uint64_t>(given * SwitchConfig::kAlphaOfOne);
  });
  return Record<SwitchConfig>("switch settings")
      .key("latency", &SwitchConfig::latency, duration(kLongestCable), "What each adds to a packet's way")
      .by_default("0")
      .key("cut_through", &SwitchConfig::cuts_through, boolean(),
           "Forward a packet once its first 64 bytes are there")
      .by_default("false")
      .key("alpha", &SwitchConfig::alpha, alpha,
           "Ethernet: a queue may hold this multiple of the free buffer; by default limits are fixed")
      .key("queue_limit", &SwitchConfig::queue_limit, size_or_bdps(),
           "What one lossy queue may hold: a size, or a multiple such as `5bdp`; with trimming, by default "
           "`bdp`")
      .key("trimming", &SwitchConfig::trims, boolean(),
           "RoCE: cut a packet that finds no room down to its headers, and send those first")
      .by_default("false")
      .key("xoff", &SwitchConfig::xoff, size(1, kLargestBuffer),
           "Pause a priority above so many bytes from one input; by default it follows from `buffer` and "
           "`ecn`")
      .key("xon", &SwitchConfig::xon, size(0, kLargestBuffer),
           "Resume it at so many; by default the headroom lower")
      .key("pfc_watchdog", &SwitchConfig::pfc_watchdog, duration(),
           "A queue that has been paused this long drops its packets until the pause ends")
      .key("strict_priority", &SwitchConfig::strict_priority, lane_set(),
           "These lanes, or all, go before the others, the highest first")
      .key("weights", &SwitchConfig::weights, lane_weights(),
           "The other lanes share bytes by these, as in `{3: 4, 0: 1}`; one that is left out has 1")
      .finally(check_switch)
      .type();
}

}  // namespace rdmasim::scenarios
