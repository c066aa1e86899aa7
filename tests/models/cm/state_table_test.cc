// Offers every input in every state that an agent can be brought to.
#include "models/cm/state_table.h"

#include <gtest/gtest.h>

#include <deque>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "tests/models/cm/expected_transitions.h"
#include "tests/support/cm_rig.h"

namespace rdmasim::cm {
namespace {

using enum State;
using namespace test::cm_inputs;
using test::CmRig;

using History = std::vector<Input>;
using Entries = std::set<std::tuple<Role, State, Input>>;

constexpr Set<Input> kOpenActively = {kSendReq, kSendSidrReq};
constexpr Set<Input> kOpenPassively = {kNewReq, kNewSidrReq};

std::string text_of(const History& history) {
  std::string text;
  for (const Input input : history) text += std::string(base::name_of(kInputs, input)) + "; ";
  return text;
}

bool has_told_its_qpn(const History& history) {
  return history.front() == kSendReq || std::count(history.begin(), history.end(), kSendRep) > 0;
}

// Some inputs are what they are only after a certain history: a duplicate needs its original.
bool can_follow(const History& history, const CmRig& rig, Input input) {
  if (kOpenActively.has(input) || kOpenPassively.has(input)) return false;
  switch (input) {
    case kDuplicateReq: return history.front() == kNewReq;
    case kDuplicateSidrReq: return history.front() == kNewSidrReq;
    case kQpReused: return rig.knows_peer;
    case kDreq: return rig.knows_peer && (rig.state() != kTimeWait || has_told_its_qpn(history));
    case kDrep: return rig.state() != kDreqReceived || rig.dreq_transaction != 0;
    case kRetriesOut:
    case kLapRetriesOut: return false;  // kWaitOver lets any timer run out
    default: return true;
  }
}

// Applies the last input of a history, and holds the outcome against the expected one.
void check_last_step(CmRig& rig, const History& history, const Dialect& dialect) {
  const unsigned stack = dialect.is_illumos ? expected::kOnIllumos : expected::kOnLinux;
  const unsigned side = kOpenActively.has(history.front()) ? expected::kOnActive : expected::kOnPassive;
  const State before = rig.state();
  const expected::Row row = expected::row_for(stack | side, before, history.back());
  rig.apply(history.back());

  SCOPED_TRACE(text_of(history));
  EXPECT_EQ(base::name_of(kStates, rig.state()), base::name_of(kStates, row.next.value_or(before)));
  EXPECT_EQ(rig.sent_names(), row.sends);
  const auto is_its = [&rig](const Report& report) { return report.id == rig.id; };
  EXPECT_EQ(std::count_if(rig.reports.begin(), rig.reports.end(), is_its), row.reported ? 1 : 0);
}

// Breadth first, with a new agent for each history. Returns the entries of the table that were taken.
Entries explore(const Dialect& dialect) {
  Entries taken;
  std::set<std::tuple<Input, State, bool, bool, bool>> visited;
  std::deque<History> histories = {{kSendReq}, {kNewReq}, {kSendSidrReq}, {kNewSidrReq}};
  for (; !histories.empty(); histories.pop_front()) {
    const History history = histories.front();
    CmRig rig({.dialect = &dialect});
    for (std::size_t i = 0; i + 1 < history.size(); ++i) rig.apply(history[i]);
    rig.agent.observe([&taken](Role role, State state, Input input) { taken.emplace(role, state, input); });
    check_last_step(rig, history, dialect);

    if (rig.state() == kIdle) continue;
    const std::tuple situation(history.front(), rig.state(), rig.knows_peer, has_told_its_qpn(history),
                               rig.dreq_transaction != 0);
    if (!visited.insert(situation).second) continue;
    for (const auto& next : kInputs) {
      if (!can_follow(history, rig, next.value)) continue;
      histories.push_back(history);
      histories.back().push_back(next.value);
    }
  }
  return taken;
}

// A row that is for several roles also spans combinations that no connection can be in.
bool can_occur(Role role, State state, Input input) {
  constexpr Set<State> kActiveStates = {kReqSent, kMraReqReceived, kRepReceived, kMraRepSent, kSidrReqSent};
  constexpr Set<State> kPassiveStates = {kReqReceived,    kMraReqSent,      kRepSent,
                                         kMraRepReceived, kSidrReqReceived, kSidrRepSent};
  switch (role) {
    case Role::kIllumosActive:
      return !kPassiveStates.has(state) && !kOpenPassively.has(input) && input != kDuplicateReq;
    case Role::kIllumosPassive:
      return !kActiveStates.has(state) && !kOpenActively.has(input) && input != kRep;
    case Role::kLinux: return input != kTimeoutRej || (state != kReqSent && state != kMraReqReceived);
  }
  return true;
}

void expect_every_entry_taken(const Entries& taken, Role role) {
  for (const auto& state : kStates) {
    for (const auto& input : kInputs) {
      const bool is_entry = find_transition(role, state.value, input.value) != nullptr;
      EXPECT_EQ(taken.contains({role, state.value, input.value}),
                is_entry && can_occur(role, state.value, input.value))
          << "role " << static_cast<int>(role) << ", " << state.name << ", " << input.name;
    }
  }
}

TEST(CmStateTable, EveryEntryActsAsLinuxDoes) {
  expect_every_entry_taken(explore(kLinuxDialect), Role::kLinux);
}

TEST(CmStateTable, EveryEntryActsAsIllumosDoes) {
  const Entries taken = explore(kIllumosDialect);
  expect_every_entry_taken(taken, Role::kIllumosActive);
  expect_every_entry_taken(taken, Role::kIllumosPassive);
}

TEST(CmStateTable, NoRowHidesAnother) {
  for (const Role role : {Role::kLinux, Role::kIllumosActive, Role::kIllumosPassive}) {
    for (const auto& state : kStates) {
      for (const auto& input : kInputs) {
        const auto covers = [&](const Transition& row) {
          return row.roles.has(role) && row.from.has(state.value) && row.inputs.has(input.value);
        };
        EXPECT_LE(std::count_if(kTransitions.begin(), kTransitions.end(), covers), 1)
            << state.name << ", " << input.name;
      }
    }
  }
}

}  // namespace
}  // namespace rdmasim::cm
