// Semaphores, and the cancelling of tasks that may hold or await them.
#include "sim/semaphore.h"

#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "sim/signal.h"
#include "sim/task_group.h"

namespace rdmasim::sim {
namespace {

// Who came in, and when.
using Admissions = std::vector<std::pair<char, Time>>;

struct Gate : testing::Test {
  Task<> visit(Semaphore& gate, char name, Time stay) {
    Semaphore::Turn turn(gate);
    co_await turn;
    admissions.emplace_back(name, queue.now());
    co_await Sleep(queue, stay);
    ++departures;
  }

  EventQueue queue;
  Semaphore one{queue, 1};
  Semaphore two{queue, 2};
  Admissions admissions;
  int departures = 0;
  TaskGroup group{queue};
  TaskGroup doomed{queue};
};

TEST_F(Gate, AdmitsSoManyAtATimeInOrder) {
  group.add(visit(two, 'a', 30));
  group.add(visit(two, 'b', 10));
  group.add(visit(two, 'c', 50));
  group.add(visit(two, 'd', 5));
  queue.run();
  EXPECT_EQ(admissions, (Admissions{{'a', 0}, {'b', 0}, {'c', 10}, {'d', 30}}));
}

TEST_F(Gate, GetsEachPermitBackOnce) {
  group.add(visit(one, 'a', 10));
  group.add(visit(one, 'b', 10));
  queue.run();
  group.add(visit(one, 'c', 10));
  group.add(visit(one, 'd', 10));
  queue.run();
  EXPECT_EQ(admissions, (Admissions{{'a', 0}, {'b', 10}, {'c', 20}, {'d', 30}}));
}

TEST_F(Gate, ACancelledWaiterGivesUpItsPlace) {
  group.add(visit(one, 'a', 10));
  doomed.add(visit(one, 'b', 10));
  group.add(visit(one, 'c', 10));
  doomed.cancel();
  queue.run();
  EXPECT_EQ(admissions, (Admissions{{'a', 0}, {'c', 10}}));
}

TEST_F(Gate, APermitPassesThroughCancelledTasks) {
  doomed.add(visit(one, 'a', 10));
  doomed.add(visit(one, 'b', 10));
  group.add(visit(one, 'c', 10));
  doomed.cancel();
  queue.run();
  EXPECT_EQ(admissions, (Admissions{{'a', 0}, {'c', 0}}));
  EXPECT_EQ(departures, 1);
}

TEST_F(Gate, CancellingEndsAJoinAndLeavesTheGroupUsable) {
  doomed.add(visit(one, 'a', 10));
  const Task<> joined = doomed.join();
  doomed.cancel();
  EXPECT_TRUE(doomed.is_idle());
  queue.run();
  EXPECT_TRUE(joined.done());
  EXPECT_EQ(departures, 0);

  doomed.add(visit(one, 'b', 10));
  EXPECT_FALSE(doomed.is_idle());
  queue.run();
  EXPECT_TRUE(doomed.is_idle());
  EXPECT_EQ(departures, 1);
}

}  // namespace
}  // namespace rdmasim::sim
