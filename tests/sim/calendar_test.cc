#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>

#include "sim/event_queue.h"
#include "sim/random.h"
#include "sim/timer.h"

namespace rdmasim::sim {
namespace {

// Posts to both a queue and a sorted map, and checks each parcel as it comes.
class CheckedPost final : public Recipient {
 public:
  CheckedPost(std::uint64_t seed, unsigned widest_bit)
      : random_(seed, "test", "parcels"), widest_bit_(widest_bit) {}

  void post_some(std::uint64_t count) {
    for (std::uint64_t i = 0; i < count; ++i) {
      const Time when = later();
      reference_.emplace(when, ++posted_);
      queue_.post(when, *this, {this, {posted_, ~posted_}});
    }
  }

  void run_a_while() {
    // A timer moves the clock on without the calendar's knowing.
    timer_.set(later());
    const Time limit = later();
    queue_.run(limit);
    EXPECT_TRUE(reference_.empty() || reference_.begin()->first > limit);
  }

  void finish() {
    queue_.run();
    EXPECT_TRUE(reference_.empty());
    EXPECT_TRUE(queue_.empty());
  }

 private:
  Time later() {
    if (!reference_.empty() && random_.chance(0.2)) return reference_.begin()->first;
    return queue_.now() + static_cast<Time>(random_.below(std::uint64_t{1} << random_.below(widest_bit_)));
  }

  void take(const Parcel& parcel) override {
    const auto [subject, words] = parcel;
    ASSERT_FALSE(reference_.empty());
    const auto [when, number] = *reference_.begin();
    reference_.erase(reference_.begin());
    EXPECT_EQ(queue_.now(), when);
    EXPECT_EQ(words, (Parcel::Words{number, ~number}));
    EXPECT_EQ(subject, this);
    if (random_.chance(0.4)) post_some(1);
  }

  Random random_;
  unsigned widest_bit_;
  EventQueue queue_;
  Timer timer_{queue_, [this] { post_some(1); }};
  std::uint64_t posted_ = 0;
  std::multimap<Time, std::uint64_t> reference_;  // equal times stay in the order of insertion
};

TEST(Parcels, ComeInTheOrderOfASortedReference) {
  // From times that crowd a few ticks to those that lie far beyond the ring.
  for (const unsigned widest_bit : {15U, 26U, 45U}) {
    for (const std::uint64_t batch : {1U, 20U, 1500U}) {
      CheckedPost post(widest_bit + batch, widest_bit);
      for (std::uint64_t posted = 0; posted < 6000 && !HasFailure(); posted += batch) {
        post.post_some(batch);
        post.run_a_while();
      }
      post.finish();
      ASSERT_FALSE(HasFailure()) << widest_bit << " bits, " << batch << " at a time";
    }
  }
}

struct Letters final : Recipient {
  void take(const Parcel& parcel) override { text += static_cast<char>(parcel.words[0]); }

  std::string text;
};

TEST(Parcels, PrecedeTheEventsOfTheirInstantAndCountAgainstTheBudget) {
  EventQueue queue;
  Letters letters;
  Timer timer(queue, [&letters] { letters.text += 'E'; });
  queue.post(100'000, letters, {.words = {'b'}});
  queue.post(99'999, letters, {.words = {'a'}});
  queue.post(100'001, letters, {.words = {'c'}});
  timer.set(100'000);
  EXPECT_EQ(queue.run(kNever, 3), 3U);
  EXPECT_EQ(letters.text, "abE");
  EXPECT_FALSE(queue.empty());
  EXPECT_THROW(queue.post(99'999, letters, {}), std::logic_error);
}

}  // namespace
}  // namespace rdmasim::sim
