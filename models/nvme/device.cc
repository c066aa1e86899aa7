#include "models/nvme/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace rdmasim::nvme {

Device::Device(Environment& environment, const HostConfig& config, std::vector<Controller::Options> paths,
               Observer observer)
    : environment_(environment), observer_(std::move(observer)), paths_changed_(environment.queue) {
  for (Controller::Options& options : paths)
    paths_.emplace_back(environment, config, std::move(options), paths_changed_, observer_.on_reconnect);
}

sim::Task<Ending> Device::connect() {
  for (std::size_t index = 0; index < paths_.size(); ++index) {
    Ending ending = co_await paths_[index].connect();
    if (!ending.ok()) {
      if (paths_.size() > 1) ending.why = fmt::format("{}: {}", paths_[index].name(), ending.why);
      for (std::size_t earlier = 0; earlier < index; ++earlier) co_await paths_[earlier].disconnect();
      co_return ending;
    }
    const Controller& controller = *paths_[index].controller();
    queue_size_ = std::min(queue_size_, controller.queue_size());
    io_queue_count_ = std::min(io_queue_count_, controller.io_queue_count());
    longest_transfer_ = std::min(longest_transfer_, controller.longest_transfer());
  }
  co_return Ending();
}

// The paths go at once, so that I/O does not fail over to one that is about to go.
sim::Task<Ending> Device::disconnect() {
  std::vector<sim::Task<Ending>> tasks;
  for (Path& path : paths_) tasks.push_back(path.disconnect());
  Ending first_failure;
  for (sim::Task<Ending>& task : tasks) {
    sim::Task<Ending> next = std::move(task);
    Ending ending = co_await std::move(next);
    if (first_failure.ok()) first_failure = std::move(ending);
  }
  co_return first_failure;
}

bool Device::choose_path() {
  if (paths_[current_].is_live()) return true;
  const auto live = std::ranges::find_if(paths_, &Path::is_live);
  if (live == paths_.end()) return false;
  environment_.report(fmt::format("fails over from {} to {}", paths_[current_].name(), live->name()));
  observer_.on_failover();
  current_ = static_cast<std::size_t>(live - paths_.begin());
  return true;
}

Ending Device::failure() const {
  return {base::name_of(wire::kNvmeStatuses, wire::NvmeStatus::kHostPathError),
          fmt::format("{}the controller is lost: {}", paths_.size() > 1 ? "no path is left; " : "",
                      paths_[current_].why_unusable())};
}

sim::Task<Ending> Device::transfer(Io& io, std::vector<Recipient>& unanswered) {
  if (outstanding_++ == 0) last_progress_ = environment_.queue.now();
  Ending ending;
  while (true) {
    if (choose_path()) {
      const std::shared_ptr<Controller> controller = paths_[current_].controller();
      unanswered.push_back({current_, controller->cntlid()});
      ending = co_await controller->transfer(io);
      if (ending.is_cut_off) continue;
      unanswered.pop_back();
      break;
    }
    if (std::ranges::none_of(paths_, &Path::is_worth_waiting_for)) {
      ending = failure();
      break;
    }
    co_await paths_changed_.wait();
  }
  --outstanding_;
  const sim::Time now = environment_.queue.now();
  observer_.on_progress(now - last_progress_);
  last_progress_ = now;
  co_return ending;
}

sim::Time Device::latest_attempt_time() const {
  return std::ranges::max_element(paths_, {}, &Path::attempt_time)->attempt_time();
}

void Device::set_timers(bool running) {
  for (Path& path : paths_) path.set_timers(running);
}

}  // namespace rdmasim::nvme
