#include "models/nvme/path.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/base/text.h"

namespace rdmasim::nvme {
namespace {

// Linux turns the timeout into a number of attempts, so the time that attempts take comes on top of it.
std::uint64_t most_attempts(const Recovery& recovery) {
  if (recovery.ctrl_loss_tmo == sim::kNever) return UINT64_MAX;
  return static_cast<std::uint64_t>((recovery.ctrl_loss_tmo + recovery.reconnect_delay - 1) /
                                    recovery.reconnect_delay);
}

}  // namespace

Path::Path(Environment& environment, const HostConfig& config, Controller::Options options,
           sim::Signal& changed, std::function<void()> on_reconnect)
    : environment_(environment),
      config_(config),
      options_(std::move(options)),
      changed_(changed),
      on_reconnect_(std::move(on_reconnect)),
      attempt_is_due_(environment.queue),
      attempt_timer_(environment.queue,
                     [this] {
                       awaits_attempt_ = false;
                       attempt_is_due_.notify();
                     }),
      fast_fail_timer_(environment.queue, [this] { on_fast_fail_timer(); }),
      recovery_(environment.queue) {}

sim::Task<Ending> Path::make_controller() {
  controller_ = std::make_shared<Controller>(environment_, config_, options_);
  controller_->set_keep_alives(timers_run_);
  return controller_->connect();
}

sim::Task<Ending> Path::connect() {
  Ending ending = co_await make_controller();
  if (ending.ok() && config_.recovery) recovery_.add(recover_from_losses());
  co_return ending;
}

sim::Task<> Path::recover_from_losses() {
  for (bool is_live = true; is_live;) {
    co_await controller_->await_end();
    if (is_leaving_) break;
    loss_ = controller_->failure();
    const sim::Time patience = config_.recovery->fast_io_fail_tmo;
    fast_fail_time_ = patience == sim::kNever ? patience : environment_.queue.now() + patience;
    is_live = co_await reconnect();
    fast_fail_time_ = sim::kNever;
    arm_timers();
    changed_.notify();
    if (is_leaving_) break;
  }
}

sim::Task<bool> Path::reconnect() {
  const std::uint64_t most = most_attempts(*config_.recovery);
  for (std::uint64_t attempt = 1; attempt <= most; ++attempt) {
    attempt_time_ = environment_.queue.now() + config_.recovery->reconnect_delay;
    awaits_attempt_ = true;
    arm_timers();
    while (awaits_attempt_) co_await attempt_is_due_.wait();
    if (is_leaving_) co_return false;

    const Ending ending = co_await make_controller();
    if (ending.ok()) {
      environment_.report(fmt::format("reconnects to {}, at attempt {}", name(), attempt));
      on_reconnect_();
      verdict_.clear();
      co_return true;
    }
    environment_.report(fmt::format("fails to reconnect to {}, at attempt {}{}: {}, {}", name(), attempt,
                                    most == UINT64_MAX ? "" : fmt::format(" of {}", most), ending.name,
                                    ending.why));
    co_await controller_->await_end();
    if (is_leaving_) co_return false;
    if (!ending.is_final) continue;
    give_up("the target says not to retry");
    co_return false;
  }
  give_up(fmt::format("ctrl_loss_tmo is over, after {}", base::counted(most, "attempt")));
  co_return false;
}

void Path::give_up(const std::string& why) {
  environment_.report(fmt::format("gives up on {}: {}", name(), why));
  verdict_ = "the host gave up: " + why;
}

void Path::on_fast_fail_timer() {
  environment_.report(fmt::format("fast_io_fail_tmo is over, so I/O no longer waits for {}", name()));
  verdict_ = "fast_io_fail_tmo is over";
  fast_fail_time_ = sim::kNever;
  changed_.notify();
}

std::string Path::why_unusable() const {
  const std::string& loss = loss_.empty() || is_leaving_ ? controller_->failure() : loss_;
  if (is_leaving_ && (loss.empty() || config_.recovery)) return "it was disconnected";
  return verdict_.empty() ? loss : fmt::format("{}; {}", loss, verdict_);
}

void Path::arm_timers() {
  const sim::Time now = environment_.queue.now();
  attempt_timer_.set(timers_run_ && awaits_attempt_ ? std::max(now, attempt_time_) : sim::kNever);
  fast_fail_timer_.set(timers_run_ ? std::max(now, fast_fail_time_) : sim::kNever);
}

void Path::set_timers(bool running) {
  timers_run_ = running;
  if (controller_) controller_->set_keep_alives(running);
  arm_timers();
}

sim::Task<Ending> Path::disconnect() {
  if (!controller_) co_return Ending();
  is_leaving_ = true;
  awaits_attempt_ = false;
  fast_fail_time_ = sim::kNever;
  arm_timers();
  attempt_is_due_.notify();
  changed_.notify();
  // As in Linux, an attempt that is under way runs to its end.
  if (!is_live()) co_await recovery_.join();
  co_return co_await controller_->disconnect();
}

}  // namespace rdmasim::nvme
