#include "sim/team.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace rdmasim::sim {
namespace {

// Waking a thread takes about as long as a round, so a thread keeps looking for a while before it sleeps.
std::uint32_t await_change(const std::atomic<std::uint32_t>& word, std::uint32_t old) {
  constexpr unsigned kLooks = 1000;
  for (unsigned look = 0; look < kLooks && word == old; ++look) std::this_thread::yield();
  word.wait(old);
  return word;
}

}  // namespace

Team::Team(unsigned threads, std::size_t items)
    : threads_(static_cast<unsigned>(std::clamp<std::size_t>(threads, 1, items))), items_(items) {
  helpers_.reserve(threads_ - 1);
  try {
    for (unsigned member = 1; member < threads_; ++member) helpers_.emplace_back(&Team::serve, this, member);
  } catch (const std::system_error&) {
    // The system allows no more threads. Those that there are will take the others' items.
    return;
  }
}

Team::~Team() {
  is_dismissed_ = true;
  ++round_;
  round_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void Team::serve(unsigned member) {
  for (std::uint32_t round = await_change(round_, 0); !is_dismissed_; round = await_change(round_, round))
    take_part(member, round);
}

// Every item was claimed in the round before. So a thread that is late, and knows an old round, gets none.
bool Team::try_item(std::size_t index, std::uint32_t round) {
  Item& item = items_[index];
  std::uint32_t before = round - 1;
  if (item.last_round != before || !item.last_round.compare_exchange_strong(before, round)) return false;
  try {
    (*work_)(index);
  } catch (...) {
    item.failure = std::current_exception();
    has_failed_ = true;
  }
  return true;
}

void Team::take_part(unsigned member, std::uint32_t round) {
  const std::size_t count = items_.size();
  const std::size_t first = member * count / threads_;
  const std::size_t end = (member + 1) * count / threads_;
  std::uint32_t done = 0;
  for (std::size_t index = first; index < end; ++index) done += try_item(index, round) ? 1 : 0;
  // The others' items are taken from the back, which their owners reach last.
  for (std::size_t back = 1; back <= count - (end - first); ++back)
    done += try_item((first + count - back) % count, round) ? 1 : 0;
  if (done > 0 && (items_left_ -= done) == 0) items_left_.notify_one();
}

void Team::run(const Work& work) {
  work_ = &work;
  items_left_ = static_cast<std::uint32_t>(items_.size());
  const std::uint32_t round = ++round_;
  round_.notify_all();
  take_part(0, round);
  for (std::uint32_t left = items_left_; left != 0;) left = await_change(items_left_, left);
  if (!has_failed_.exchange(false)) return;
  std::exception_ptr first;
  for (Item& item : items_) {
    const std::exception_ptr failure = std::exchange(item.failure, nullptr);
    if (!first) first = failure;
  }
  std::rethrow_exception(first);
}

}  // namespace rdmasim::sim
