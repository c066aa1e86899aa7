#include "backends/verbs/device_run.h"

#include <fmt/core.h>

#include <thread>

#include "backends/real/limits.h"
#include "backends/real/real_clock.h"
#include "backends/verbs/device_backend.h"
#include "models/base/environment_error.h"
#include "models/base/text.h"
#include "scenarios/run/execution.h"

namespace rdmasim::backends {
namespace {

using base::EnvironmentError;
using scenarios::RunResult;

// The loop spins for this long after any activity. It then sleeps between polls, to leave the CPU to a
// software device.
constexpr sim::Time kSpinTime = 100 * sim::kMicrosecond;
constexpr sim::Time kNap = 200 * sim::kMicrosecond;
// A device never says that it is done, so it is taken as done after this much silence.
constexpr sim::Time kQuietTime = 250 * sim::kMillisecond;
constexpr std::size_t kPostsPerMessage = 4096;
constexpr std::size_t kMostPostsOfOthers = 20'000'000;

class DeviceRun {
 public:
  DeviceRun(const scenarios::Scenario& scenario, std::uint64_t seed, const DeviceOptions& options)
      : scenario_(scenario),
        seed_(seed),
        options_(options),
        backend_(scenario, options),
        clock_(backend_.queue()),
        journal_(backend_.journal()),
        ledger_(backend_.verifier().ledger()) {
    journal_.on_flow(options.on_flow);
  }

  RunResult run() {
    if (options_.meeting) meet();
    try {
      clock_.start();
      execution_.emplace(scenario_, backend_, seed_);
      go_through_stages();
    } catch (const EnvironmentError& error) {
      leave(Failure{error.what(), true});
      throw;
    }
    RunResult& result = journal_.result();
    journal_.close(backend_.queue().now());
    result.backend = "verbs";
    result.seed = seed_;
    result.metrics.sim_time_ns =
        static_cast<std::uint64_t>(std::max(last_news_, last_busy_) / sim::kNanosecond);
    warn_of_ignored_keys();
    if (is_verified_) judge_what_a_device_shows(scenario_, meeting_.has_value(), result);
    if (!is_verified_)
      leave(Failure{result.failures.empty() ? "it was interrupted" : result.failures.front().message});
    if (meeting_) meeting_->flush();
    return std::move(result);
  }

 private:
  void meet() {
    meeting_.emplace(scenario_, *options_.meeting, options_.port.address,
                     [this] { return options_.keep_going() && clock_.now() < options_.timeout; });
    for (const auto& [host, address] : meeting_->addresses()) backend_.site().addresses[host] = address;
  }

  void leave(Failure failure) {
    if (!meeting_) return;
    meeting_->say(std::move(failure));
    meeting_->flush();
  }

  void go_through_stages() {
    if (meeting_) meeting_->say(Barrier::kListening);
    const bool steps_ended = run_until([this] { return execution_->is_done(); });
    // A run that is to be compared goes on even if it is stuck, to record what else came and how the QPs
    // ended.
    const bool goes_on = steps_ended || (scenario_.goes_on_after_failures && is_stuck_);
    if (goes_on && pass(Barrier::kStepsDone) && wait_for_quiet()) is_verified_ = verify_data();
    if (!is_verified_) execution_->drain_completions();
  }

  bool pass(Barrier barrier) {
    if (!meeting_) return true;
    publish();
    meeting_->say(barrier);
    awaited_ = barrier;
    return run_until([this, barrier] { return meeting_->all_have_reached(barrier); });
  }

  bool wait_for_quiet() {
    const sim::Time began = clock_.now();
    return run_until(
        [this, began] {
          execution_->drain_completions();
          const sim::Time silence = clock_.now() - std::max(began, last_news_);
          return silence >= (backend_.is_sending() ? options_.timeout : kQuietTime);
        },
        false);
  }

  bool verify_data() {
    execution_->record_final_states();
    const bool has_lost_data =
        backend_.verifier().has_lost_completions() || (scenario_.network.iwarp && backend_.has_seen_error());
    if (has_lost_data) ledger_.excuse_missing_data();
    if (meeting_) share_ledger(has_lost_data);
    if (!pass(Barrier::kQuiet)) return false;
    for (const ByteLedger::Post& post : posts_of_others_) ledger_.add(post);
    ledger_.verify_all(
        [this](std::optional<fabric::NodeId> host) { return host ? backend_.is_local(*host) : !meeting_; });
    execution_->drain_completions();
    return pass(Barrier::kSettled);
  }

  void share_ledger(bool has_lost_data) {
    std::span<const ByteLedger::Post> rest = ledger_.posts();
    do {
      const auto part = rest.first(std::min(rest.size(), kPostsPerMessage));
      meeting_->say(Ledger{{part.begin(), part.end()}, has_lost_data});
      rest = rest.subspan(part.size());
    } while (!rest.empty());
  }

  // False if the run ends first.
  bool run_until(const std::function<bool()>& is_reached, bool may_time_out = true) {
    const sim::Time began = clock_.now();
    for (;;) {
      clock_.catch_up();
      if (backend_.queue().is_stopped()) return false;
      if (meeting_) publish();
      if (is_reached()) return true;
      // A step that sleeps is not stuck.
      if (!backend_.queue().empty()) last_busy_ = clock_.now();
      if (!may_go_on(may_time_out ? clock_.now() - std::max({began, last_news_, last_busy_}) : 0))
        return false;
      if (clock_.now() - last_news_ > kSpinTime) std::this_thread::sleep_for(clock_.time_to_wait(kNap));
      clock_.catch_up();
      if (meeting_) hear_others();
      // Once this host has settled, another may leave, and the events that its leaving causes are not the
      // run's.
      if (awaited_ == Barrier::kSettled) continue;
      if (backend_.spin(!meeting_ || meeting_->all_have_reached(Barrier::kListening)))
        last_news_ = clock_.now();
    }
  }

  bool may_go_on(sim::Time silence) {
    if (!options_.keep_going()) {
      journal_.result().interrupted = true;
      execution_->report_waiting("interrupted at " + base::format_time(backend_.queue().now()));
    } else if (clock_.now() >= scenario_.time_limit) {
      execution_->report_waiting(
          fmt::format("the time limit of {} was reached", base::format_time(scenario_.time_limit)));
    } else if (silence < options_.timeout) {
      return true;
    } else if (awaited_) {
      throw EnvironmentError(
          fmt::format("nothing has been heard of {} for {}; if its steps take longer, raise --timeout",
                      meeting_->who_is_before(*awaited_), base::format_time(options_.timeout)));
    } else {
      is_stuck_ = true;
      execution_->report_waiting(fmt::format("nothing has happened for {}, which is the --timeout",
                                             base::format_time(options_.timeout)));
    }
    return false;
  }

  void publish() {
    scenarios::Publication current = scenarios::publication_of(*execution_->host(options_.meeting->host));
    if (current == published_) return;
    meeting_->say(published_ = std::move(current));
  }

  void hear_others() {
    while (const std::optional<ControlMessage> message = meeting_->hear()) {
      last_news_ = clock_.now();
      const std::string& name = scenario_.name_of(message->host);
      if (const auto* const publication = std::get_if<scenarios::Publication>(&message->content)) {
        if (!scenarios::mirror(*publication, *execution_->host(message->host)))
          throw EnvironmentError(name + " tells of a step that it does not have");
        for (const auto& [region_name, region] : execution_->host(message->host)->regions)
          backend_.verifier().add_region_of_other_process(region);
      } else if (const auto* const ledger = std::get_if<Ledger>(&message->content)) {
        if (ledger->has_lost_data) ledger_.excuse_missing_data();
        posts_of_others_.insert(posts_of_others_.end(), ledger->posts.begin(), ledger->posts.end());
        if (posts_of_others_.size() > kMostPostsOfOthers)
          throw EnvironmentError(name + " tells of more requests than can be verified");
      } else if (const auto* const failure = std::get_if<Failure>(&message->content)) {
        if (failure->is_of_environment)
          throw EnvironmentError(fmt::format("{} cannot go on: {}", name, failure->why));
        journal_.fail(scenario_.hosts[message->host].where,
                      fmt::format("the run of {} has failed: {}", name, failure->why));
        backend_.queue().stop();
        return;
      }
    }
  }

  void warn_of_ignored_keys() {
    for (fabric::NodeId host = 0; host < scenario_.hosts.size(); ++host) {
      for (const scenarios::Name& key : scenario_.hosts[host].model_keys) {
        if (backend_.is_local(host))
          journal_.result().warnings.push_back(
              {key.where, fmt::format("'{}' has no effect on {}: the device decides", key.text,
                                      scenario_.name_of(host))});
      }
    }
  }

  const scenarios::Scenario& scenario_;
  std::uint64_t seed_;
  const DeviceOptions& options_;
  DeviceBackend backend_;
  RealClock clock_;
  scenarios::Journal& journal_;
  ByteLedger& ledger_;
  std::optional<Meeting> meeting_;
  std::optional<scenarios::Execution> execution_;
  scenarios::Publication published_;
  std::vector<ByteLedger::Post> posts_of_others_;
  std::optional<Barrier> awaited_;
  sim::Time last_news_ = 0;
  sim::Time last_busy_ = 0;
  bool is_stuck_ = false;
  bool is_verified_ = false;
};

}  // namespace

RunResult run_on_device(const scenarios::Scenario& scenario, std::uint64_t seed,
                        const DeviceOptions& options) {
  return DeviceRun(scenario, seed, options).run();
}

}  // namespace rdmasim::backends
