#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "models/nvme/controller.h"

namespace rdmasim::nvme {

// A host's path to one port of a target. It has one controller at a time, and with `recovery` it replaces a
// lost one as Linux does:
// 1. It closes the queues, and starts the timer of `fast_io_fail_tmo`.
// 2. It waits for `reconnect_delay`, and connects anew. If that fails, it does this step again.
// 3. It gives up after the attempts that `ctrl_loss_tmo` allows, or when the target says not to retry.
class Path : sim::Pinned {
 public:
  // `config` must outlive the path. `changed` is notified whenever commands that wait should look again.
  Path(Environment& environment, const HostConfig& config, Controller::Options options, sim::Signal& changed,
       std::function<void()> on_reconnect);

  // The first attempt is not repeated.
  sim::Task<Ending> connect();
  sim::Task<Ending> disconnect();

  const std::string& name() const { return options_.target_name; }
  // A command shares ownership, since the path may replace the controller while the command waits.
  const std::shared_ptr<Controller>& controller() const { return controller_; }
  bool is_live() const { return controller_ && controller_->is_live(); }
  // Whether commands should wait for a path that is not live.
  bool is_worth_waiting_for() const { return config_.recovery && verdict_.empty() && !is_leaving_; }
  std::string why_unusable() const;
  // When the latest attempt to reconnect began, or the next one will.
  sim::Time attempt_time() const { return attempt_time_; }

  // The caller stops Keep Alives and reconnecting when the steps are done, because they would keep a finished
  // run going.
  void set_timers(bool running);

 private:
  sim::Task<Ending> make_controller();
  sim::Task<> recover_from_losses();
  sim::Task<bool> reconnect();
  void give_up(const std::string& why);
  void on_fast_fail_timer();
  void arm_timers();

  Environment& environment_;
  const HostConfig& config_;
  Controller::Options options_;
  sim::Signal& changed_;
  std::function<void()> on_reconnect_;
  std::shared_ptr<Controller> controller_;
  std::string loss_;     // why the last live controller was lost
  std::string verdict_;  // why commands no longer wait; empty while they do
  bool is_leaving_ = false;
  bool timers_run_ = true;
  sim::Time attempt_time_ = 0;
  sim::Time fast_fail_time_ = sim::kNever;
  bool awaits_attempt_ = false;
  sim::Signal attempt_is_due_;
  sim::Timer attempt_timer_;
  sim::Timer fast_fail_timer_;
  sim::TaskGroup recovery_;
};

}  // namespace rdmasim::nvme
