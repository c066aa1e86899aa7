#include "scenarios/language/cycles.h"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/yaml/location.h"

namespace rdmasim::scenarios {

// The search keeps its own stack, since a chain may have a million links.
std::vector<std::uint32_t> find_cycle(const std::vector<std::vector<std::uint32_t>>& prerequisites) {
  std::vector<std::size_t> followed(prerequisites.size());
  std::vector<bool> is_on_path(prerequisites.size());
  std::vector<std::uint32_t> path;
  for (std::uint32_t root = 0; root < prerequisites.size(); ++root) {
    for (path = {root}; !path.empty();) {
      const std::uint32_t item = path.back();
      is_on_path[item] = followed[item] < prerequisites[item].size();
      if (!is_on_path[item]) {
        path.pop_back();
        continue;
      }
      const std::uint32_t next = prerequisites[item][followed[item]++];
      if (is_on_path[next]) return {std::ranges::find(path, next), path.end()};
      path.push_back(next);
    }
  }
  return {};
}

std::string describe_cycle(const std::vector<std::uint32_t>& cycle,
                           const std::function<std::string_view(std::uint32_t)>& name_of) {
  constexpr std::size_t kMostNamed = 6;
  const std::string first = quoted(name_of(cycle.front()));
  if (cycle.size() == 1) return first + " waits for itself, so it can never start";
  std::string text = first + " waits";
  for (std::size_t i = 1; i < std::min(cycle.size(), kMostNamed); ++i)
    text += fmt::format(" for {}, which waits", quoted(name_of(cycle[i])));
  if (cycle.size() > kMostNamed) text += fmt::format(" through {} more", cycle.size() - kMostNamed);
  return fmt::format("{} for {}, so it can never start", text, first);
}

}  // namespace rdmasim::scenarios
