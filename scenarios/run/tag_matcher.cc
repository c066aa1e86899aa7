#include "scenarios/run/tag_matcher.h"

#include <algorithm>

#include "scenarios/goal_schedule.h"

namespace rdmasim::scenarios {
namespace {

std::array<TagMatcher::Envelope, 4> envelopes_that_fit(TagMatcher::Envelope message) {
  constexpr std::uint32_t kAny = GoalSchedule::kAny;
  return {{message, {message.sender, kAny}, {kAny, message.tag}, {kAny, kAny}}};
}

template <class Map>
auto oldest_under(Map& map, TagMatcher::Envelope envelope) {
  const auto found = map.lower_bound({envelope.sender, envelope.tag, 0});
  const bool fits = found != map.end() && std::get<0>(found->first) == envelope.sender &&
                    std::get<1>(found->first) == envelope.tag;
  return fits ? found : map.end();
}

}  // namespace

bool TagMatcher::post(Envelope wanted, std::uint32_t receive) {
  const auto found = oldest_under(messages_, wanted);
  if (found == messages_.end()) {
    receives_.emplace(Key(wanted.sender, wanted.tag, next_order_++), receive);
    return false;
  }
  const std::uint64_t order = std::get<2>(found->first);
  for (const Envelope& envelope : envelopes_that_fit(found->second))
    messages_.erase({envelope.sender, envelope.tag, order});
  return true;
}

std::optional<std::uint32_t> TagMatcher::deliver(Envelope message) {
  auto oldest = receives_.end();
  for (const Envelope& envelope : envelopes_that_fit(message)) {
    const auto found = oldest_under(receives_, envelope);
    if (found == receives_.end()) continue;
    if (oldest == receives_.end() || std::get<2>(found->first) < std::get<2>(oldest->first)) oldest = found;
  }
  if (oldest != receives_.end()) return receives_.extract(oldest).mapped();
  for (const Envelope& envelope : envelopes_that_fit(message))
    messages_.emplace(Key(envelope.sender, envelope.tag, next_order_), message);
  ++next_order_;
  return std::nullopt;
}

std::optional<std::uint32_t> TagMatcher::oldest_waiting() const {
  if (receives_.empty()) return std::nullopt;
  return std::ranges::min_element(receives_, {}, [](const auto& entry) { return std::get<2>(entry.first); })
      ->second;
}

}  // namespace rdmasim::scenarios
