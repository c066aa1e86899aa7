// Sound, mutated and random MADs, in any state, between calls and the passing of time.
#include <gtest/gtest.h>

#include <set>
#include <vector>

#include "tests/support/cm_rig.h"
#include "tests/support/random_bytes.h"

namespace rdmasim::cm {
namespace {

using test::CmRig;

class Agitator {
 public:
  Agitator(const Dialect& dialect, std::uint64_t seed)
      : rig_({.dialect = &dialect}), random_(seed, "test", "agitator") {
    rig_.agent.observe([this](Role /*role*/, State state, Input /*input*/) { states_.insert(state); });
  }

  void step() {
    // Mostly the same connection, so that some get far.
    if (!ids_.empty() && random_.chance(0.05)) rig_.id = ids_[random_.below(ids_.size())];
    if (rig_.state() == State::kIdle) rig_.id = 0;
    const Input input = kInputs[random_.below(std::size(kInputs))].value;
    const std::uint64_t choice = random_.below(20);
    if (choice == 0) {
      rig_.deliver(noise());
    } else if (choice < 5) {
      rig_.deliver(mutated(rig_.peer_message(input)));
    } else if (choice == 19) {
      rig_.id = 0;
      rig_.establish(random_.chance(0.5));
    } else if (choice == 5 && rig_.agent.deadline() != sim::kNever) {
      rig_.expire();
    } else if (input != Input::kRetriesOut && input != Input::kWaitOver && input != Input::kLapRetriesOut) {
      rig_.apply(input);
    }
    note(rig_.id);
    for (const Report& report : rig_.reports) note(report.id);
  }

  // As a consumer that exits. Returns how many IDs are left when all timers have run out.
  std::size_t wind_up() {
    for (const Id id : ids_) rig_.agent.destroy(rig_.now, id);
    for (std::size_t i = 0; i <= ids_.size() && rig_.agent.deadline() != sim::kNever; ++i) rig_.expire();
    EXPECT_EQ(rig_.agent.deadline(), sim::kNever);
    return rig_.agent.connection_count();
  }

  // Nothing stays behind that makes the peer look like a duplicate or stale.
  bool still_connects() {
    rig_.id = 0;
    rig_.establish(false);
    return rig_.state() == State::kEstablished;
  }

  const std::set<State>& states() const { return states_; }

 private:
  void note(Id id) {
    if (id != 0 && std::find(ids_.begin(), ids_.end(), id) == ids_.end()) ids_.push_back(id);
  }

  // Random bytes, most often behind a sound header.
  wire::Mad noise() {
    wire::Mad mad{};
    const base::Bytes bytes = test::random_bytes(random_, mad.size());
    std::copy(bytes.begin(), bytes.end(), mad.begin());
    if (random_.chance(0.8))
      wire::encode(wire::MadHeader{.attribute = static_cast<wire::CmAttribute>(random_.below(0x1c))}, mad);
    return mad;
  }

  // The fields that the agent reads lie in the first half.
  wire::Mad mutated(wire::Mad mad) {
    for (std::uint64_t count = 1 + random_.below(4); count > 0; --count)
      mad[random_.below(mad.size() / 2)] = static_cast<std::uint8_t>(random_.next());
    return mad;
  }

  CmRig rig_;
  sim::Random random_;
  std::vector<Id> ids_;
  std::set<State> states_;
};

TEST(CmRandomInput, LeavesNoIdBehind) {
  std::set<State> states;
  for (const Dialect* dialect : {&kLinuxDialect, &kIllumosDialect}) {
    for (std::uint64_t seed = 1; seed <= 100; ++seed) {
      Agitator agitator(*dialect, seed);
      for (int step = 0; step < 300; ++step) agitator.step();
      ASSERT_EQ(agitator.wind_up(), 0U) << "seed " << seed;
      ASSERT_TRUE(agitator.still_connects()) << "seed " << seed;
      states.insert(agitator.states().begin(), agitator.states().end());
    }
  }
  // The walk must not be shallow.
  for (const State state : {State::kEstablished, State::kDreqSent, State::kTimeWait, State::kLapSent})
    EXPECT_TRUE(states.contains(state)) << base::name_of(kStates, state);
}

}  // namespace
}  // namespace rdmasim::cm
