#include <gtest/gtest.h>

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>
#include <vector>

#include "sim/event_queue.h"
#include "sim/random.h"
#include "sim/signal.h"
#include "sim/task_group.h"
#include "sim/timer.h"

namespace rdmasim::sim {
namespace {

using Times = std::vector<Time>;

class Action final : public Event {
 public:
  explicit Action(std::function<void()> action) : action_(std::move(action)) {}

 private:
  void fire() override { action_(); }

  std::function<void()> action_;
};

// Does everything to both a queue and a sorted map, and checks each event as it fires.
class CheckedQueue {
 public:
  explicit CheckedQueue(std::uint64_t seed) : random_(seed, "test", "events") {
    for (std::size_t id = 0; id < kEvents; ++id) events_.emplace_back([this, id] { fired(id); });
  }

  void act_at_random() {
    const std::uint64_t choice = random_.below(10);
    if (choice < 7) {
      schedule_any();
    } else if (choice < 9) {
      const std::size_t id = random_.below(kEvents);
      events_[id].cancel();
      forget(id);
    } else {
      run(later());
    }
  }

  void run(Time limit) {
    queue_.run(limit);
    EXPECT_EQ(queue_.empty(), reference_.empty());
    if (reference_.empty()) return;
    EXPECT_GT(reference_.begin()->first, limit);
    EXPECT_EQ(queue_.now(), limit);
  }

 private:
  static constexpr std::size_t kEvents = 64;

  // From picoseconds to minutes, and often a time that another event has.
  Time later() {
    const Event& other = events_[random_.below(kEvents)];
    if (other.scheduled() && random_.chance(0.25)) return other.when();
    return queue_.now() + static_cast<Time>(random_.below(std::uint64_t{1} << random_.below(51)));
  }

  void forget(std::size_t id) {
    std::erase_if(reference_, [id](const auto& entry) { return entry.second == id; });
  }

  void schedule_any() {
    const std::size_t id = random_.below(kEvents);
    const Time when = later();
    forget(id);
    reference_.emplace(when, id);
    queue_.schedule(events_[id], when);
  }

  void fired(std::size_t id) {
    ASSERT_FALSE(reference_.empty());
    EXPECT_EQ(queue_.now(), reference_.begin()->first);
    EXPECT_EQ(id, reference_.begin()->second);
    forget(id);
    if (random_.chance(0.3)) schedule_any();
  }

  Random random_;
  EventQueue queue_;
  std::deque<Action> events_;
  std::multimap<Time, std::size_t> reference_;  // equal times stay in the order of insertion
};

TEST(EventQueue, FiresInTheOrderOfASortedReference) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    CheckedQueue queue(seed);
    for (int step = 0; step < 2000 && !HasFailure(); ++step) queue.act_at_random();
    queue.run(kNever);
    ASSERT_FALSE(HasFailure()) << "seed " << seed;
  }
}

TEST(EventQueue, AnEventThatAParcelSchedulesFiresBetweenTheParcelsAroundIt) {
  struct Setter final : Recipient {
    void take(const Parcel& /*parcel*/) override {
      seen.push_back(queue.now());
      if (seen.size() == 1) queue.schedule(event, due);
    }

    EventQueue queue;
    Times seen;
    Action event{[this] { seen.push_back(queue.now()); }};
    Time due = 0;
  };
  for (Time due = 3; due < kMinute; due *= 3) {
    Setter setter;
    setter.due = due;
    for (const Time when : {Time{1}, due - 1, due + 1}) setter.queue.post(when, setter, {});
    setter.queue.run();
    EXPECT_EQ(setter.seen, (Times{1, due - 1, due, due + 1}));
  }
}

TEST(EventQueue, ReachesEveryPowerOfTwoOnTheClock) {
  EventQueue queue;
  Times fired;
  Times expected;
  std::deque<Action> events;
  for (int bit = 62; bit >= 0; --bit) {
    queue.schedule(events.emplace_back([&] { fired.push_back(queue.now()); }), Time{1} << bit);
    expected.insert(expected.begin(), Time{1} << bit);
  }
  queue.run();
  EXPECT_EQ(fired, expected);
}

TEST(EventQueue, KeepsToItsBudgetAndStopsForGood) {
  EventQueue queue;
  Action again([&] { queue.schedule(again, queue.now() + 10); });
  Action stop([&] { queue.stop(); });
  queue.schedule(again, 10);
  queue.schedule(stop, 55);
  EXPECT_EQ(queue.run(kNever, 3), 3U);
  EXPECT_EQ(queue.now(), 30);
  EXPECT_EQ(queue.run(), 3U);
  EXPECT_EQ(queue.run(), 0U);
  EXPECT_EQ(queue.now(), 55);
}

TEST(EventQueue, ForgetsADestroyedEventAndRefusesThePast) {
  EventQueue queue;
  Action kept([] {});
  {
    Action gone([] {});
    queue.schedule(gone, 5);
  }
  queue.schedule(kept, 10);
  EXPECT_EQ(queue.run(), 1U);
  EXPECT_THROW(queue.schedule(kept, 9), std::logic_error);
}

TEST(Timer, FiresOnceAtItsLatestDeadline) {
  const std::pair<Times, Times> cases[] = {{{100}, {100}},
                                           {{100, 300}, {300}},
                                           {{300, 100}, {100}},
                                           {{100, 300, 200}, {200}},
                                           {{100, kNever}, {}}};
  for (const auto& [deadlines, expected] : cases) {
    EventQueue queue;
    Times fired;
    Timer timer(queue, [&] { fired.push_back(queue.now()); });
    for (const Time deadline : deadlines) timer.set(deadline);
    queue.run();
    EXPECT_EQ(fired, expected);
    EXPECT_FALSE(timer.armed());
  }
}

TEST(Timer, RestartsFromItsActionUntilStopped) {
  EventQueue queue;
  Times fired;
  Timer timer(queue, [&] {
    fired.push_back(queue.now());
    timer.set_after(7);
  });
  timer.set_after(7);
  queue.run(21);
  timer.stop();
  queue.run();
  EXPECT_EQ(fired, (Times{7, 14, 21}));
}

TEST(Random, DependsOnSeedOwnerAndPurposeAlone) {
  const std::uint64_t first = Random(1, "ab", "c").next();
  EXPECT_EQ(Random(1, "ab", "c").next(), first);
  const std::set<std::uint64_t> draws = {first,
                                         Random(2, "ab", "c").next(),
                                         Random(1, "ax", "c").next(),
                                         Random(1, "ab", "x").next(),
                                         Random(1, "a", "bc").next(),
                                         Random(1, "c", "ab").next()};
  EXPECT_EQ(draws.size(), 6U);
}

TEST(Random, DrawsEvenly) {
  Random random(1, "test", "even");
  std::array<int, 6> faces{};
  int hits = 0;
  for (int i = 0; i < 60'000; ++i) {
    ++faces.at(random.below(faces.size()));
    hits += random.chance(0.25) ? 1 : 0;
    ASSERT_FALSE(random.chance(0));
    ASSERT_TRUE(random.chance(1));
  }
  // Five standard deviations.
  for (const int count : faces) EXPECT_NEAR(count, 10'000, 456);
  EXPECT_NEAR(hits, 15'000, 530);
}

Task<Time> time_after(EventQueue& queue, Time duration) {
  co_await Sleep(queue, duration);
  co_return queue.now();
}

Task<> note_after(EventQueue& queue, Time duration, Times& notes) {
  const Time time = co_await time_after(queue, duration);
  notes.push_back(time);
}

Task<> note_when_notified(Signal& signal, int name, std::vector<int>& notes) {
  co_await signal.wait();
  notes.push_back(name);
}

Task<> throw_after(EventQueue& queue, Time duration) {
  co_await Sleep(queue, duration);
  throw std::runtime_error("thrown by a task");
}

TEST(Task, ReturnsItsValueOrItsException) {
  EventQueue queue;
  Task<Time> good = time_after(queue, 5);
  Task<> bad = throw_after(queue, 1);
  EXPECT_FALSE(good.done());
  queue.run();
  ASSERT_TRUE(good.done());
  EXPECT_EQ(good.result(), 5);
  EXPECT_THROW(bad.result(), std::runtime_error);
}

TEST(Task, IsAbandonedWhenDestroyed) {
  EventQueue queue;
  Signal signal(queue);
  Times times;
  std::vector<int> names;
  {
    const Task<> sleeping = note_after(queue, 5, times);
    const Task<> waiting = note_when_notified(signal, 1, names);
  }
  signal.notify();
  EXPECT_EQ(queue.run(), 0U);
}

TEST(Signal, WakesEarlierWaitersInOrderFromTheQueue) {
  EventQueue queue;
  Signal signal(queue);
  std::vector<int> notes;
  const Task<> first = note_when_notified(signal, 1, notes);
  const Task<> second = note_when_notified(signal, 2, notes);
  signal.notify();
  const Task<> too_late = note_when_notified(signal, 3, notes);
  EXPECT_TRUE(notes.empty());
  queue.run();
  EXPECT_EQ(notes, (std::vector{1, 2}));
}

TEST(TaskGroup, JoinsWhenItsLastTaskEnds) {
  EventQueue queue;
  Times notes;
  TaskGroup group(queue);
  group.add(note_after(queue, 30, notes));
  group.add(note_after(queue, 10, notes));
  const Task<> joined = group.join();
  queue.run(29);
  EXPECT_FALSE(joined.done());
  queue.run();
  EXPECT_TRUE(joined.done());
  EXPECT_EQ(notes, (Times{10, 30}));
}

TEST(TaskGroup, LetsAnExceptionLeaveTheRun) {
  EventQueue queue;
  TaskGroup group(queue);
  group.add(throw_after(queue, 1));
  EXPECT_THROW(queue.run(), std::runtime_error);
}

}  // namespace
}  // namespace rdmasim::sim
