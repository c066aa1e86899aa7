#include "analysis/outline/outline.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/text.h"

namespace rdmasim::analysis {

std::string Attribute::text() const {
  if (bytes) return base::to_hex(*bytes);
  const bool reads_best_in_hex = name == "syndrome" || name == "imm" || name == "cause" ||
                                 name.starts_with("nvme_") || name == "mad_status" || name == "service_id";
  return reads_best_in_hex ? fmt::format("{:#x}", static_cast<std::uint64_t>(number))
                           : std::to_string(number);
}

const Attribute* Event::find(std::string_view attribute) const {
  const auto found = std::find_if(attributes.begin(), attributes.end(),
                                  [attribute](const Attribute& each) { return each.name == attribute; });
  return found == attributes.end() ? nullptr : &*found;
}

std::int64_t Event::number(std::string_view attribute, std::int64_t otherwise) const {
  const Attribute* const found = find(attribute);
  return found == nullptr ? otherwise : found->number;
}

std::string Event::text() const {
  std::string line(name);
  for (const Attribute& attribute : attributes)
    line += fmt::format(" {}={}", attribute.name, attribute.text());
  return line;
}

std::vector<Located> in_order_of_frames(const Outline& outline) {
  std::vector<std::pair<std::uint64_t, Located>> all;
  for (const Conversation& conversation : outline.conversations) {
    for (std::size_t side = 0; side < conversation.sides.size(); ++side) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        std::uint64_t latest = 0;
        for (const Event& event : conversation.sides[side].lanes[lane]) {
          latest = std::max(latest, event.frame);
          all.push_back({latest, {&conversation, side, static_cast<Lane>(lane), &event}});
        }
      }
    }
  }
  std::stable_sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<Located> events;
  events.reserve(all.size());
  for (const auto& [frame, located] : all) events.push_back(located);
  return events;
}

}  // namespace rdmasim::analysis
