#include "models/cm/state_table.h"

#include <algorithm>
#include <span>

namespace rdmasim::cm {
namespace {

// For each input and state, the first row that has both, so that a search need not start at the top.
constexpr auto kFirstRows = [] {
  std::array<std::array<std::uint8_t, std::size(kStates)>, std::size(kInputs)> rows{};
  for (const auto& input : kInputs) {
    for (const auto& state : kStates) {
      const auto* const first = std::ranges::find_if(kTransitions, [&](const Transition& row) {
        return row.inputs.has(input.value) && row.from.has(state.value);
      });
      rows[static_cast<std::size_t>(input.value)][static_cast<std::size_t>(state.value)] =
          static_cast<std::uint8_t>(first - kTransitions.begin());
    }
  }
  return rows;
}();

}  // namespace

const Transition* find_transition(Role role, State state, Input input) {
  const std::size_t first = kFirstRows[static_cast<std::size_t>(input)][static_cast<std::size_t>(state)];
  for (const Transition& row : std::span(kTransitions).subspan(first)) {
    if (row.inputs.has(input) && row.from.has(state) && row.roles.has(role)) return &row;
  }
  return nullptr;
}

}  // namespace rdmasim::cm
