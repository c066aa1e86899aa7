#include "analysis/replay/replay.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "backends/real/port_fit.h"
#include "backends/sim/simulation.h"
#include "scenarios/language/profile_keys.h"
#include "scenarios/variation.h"

namespace rdmasim::analysis {
namespace {

using Items = std::vector<Item>;

bool have_same_text(const Item& a, const Item& b) {
  return a.text == b.text;
}

bool agree(const Items& a, const Items& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), have_same_text);
}

Observation simulate_with(scenarios::Scenario scenario, const Recording& recording,
                          base::Departures departures) {
  for (scenarios::Host& host : scenario.hosts) {
    host.quirks.departures = departures;
    scenarios::resolve_variation(host);
  }
  Observation seen = observe(scenario, backends::simulate(scenario, recording.seed));
  if (recording.host)
    std::erase_if(seen, [&](const auto& entry) { return !entry.first.starts_with(*recording.host + ": "); });
  return seen;
}

// A departure explains a queue's difference if the queue changes when that departure is removed, or when it
// is the only one.
void name_departures(Comparison& comparison, const scenarios::Scenario& scenario, const Recording& recording,
                     const scenarios::Profile& profile, Observation& with_all) {
  const base::Departures all = departures_of(profile);
  for (const auto& departure : base::kDepartures) {
    if (!all.has(departure.value)) continue;
    base::Departures others = all;
    others.remove(departure.value);
    base::Departures alone;
    alone.add(departure.value);
    Observation without_it = simulate_with(scenario, recording, others);
    Observation with_it_alone = simulate_with(scenario, recording, alone);
    for (QueueComparison& queue : comparison.queues) {
      const Items& predicted = with_all[queue.queue];
      if (agree(predicted, queue.simulated)) continue;
      if (agree(without_it[queue.queue], predicted) && !agree(with_it_alone[queue.queue], predicted))
        continue;
      if (agree(predicted, queue.real)) queue.known.push_back(departure.value);
      if (queue.is_same() && profile.is_connectx()) comparison.absent.insert(departure.value);
    }
  }
}

void compare_vendor_codes(Comparison& comparison, Observation& with_all) {
  for (const QueueComparison& queue : comparison.queues) {
    const Items& predicted = with_all[queue.queue];
    for (std::size_t i = 0; i < std::min(predicted.size(), queue.real.size()); ++i) {
      const Item& ours = predicted[i];
      const Item& real = queue.real[i];
      if (ours.text == real.text && ours.vendor_err && real.vendor_err && ours.vendor_err != real.vendor_err)
        comparison.vendor_codes.insert(
            {real.text.substr(real.text.rfind(' ') + 1), *ours.vendor_err, *real.vendor_err});
    }
  }
}

void compare_with_profile(Comparison& comparison, const scenarios::Scenario& scenario,
                          const Recording& recording, const scenarios::Profile& profile) {
  Observation with_all = simulate_with(scenario, recording, departures_of(profile));
  if (profile.is_connectx()) compare_vendor_codes(comparison, with_all);
  // The profile may predict a queue that neither the ideal card nor the device has.
  std::set<std::string> listed;
  for (const QueueComparison& queue : comparison.queues) listed.insert(queue.queue);
  for (const auto& entry : with_all) {
    if (!listed.contains(entry.first)) comparison.queues.push_back({entry.first});
  }
  const auto is_changed = [&with_all](const QueueComparison& queue) {
    return !agree(with_all[queue.queue], queue.simulated);
  };
  if (std::ranges::any_of(comparison.queues, is_changed))
    name_departures(comparison, scenario, recording, profile, with_all);
  std::erase_if(comparison.queues,
                [](const QueueComparison& queue) { return queue.simulated.empty() && queue.real.empty(); });
}

scenarios::Scenario scenario_of(const Recording& recording, const std::string& source, bool allows_programs) {
  scenarios::CommandFiles files(allows_programs);
  for (const scenarios::IncludedFile& file : recording.included) {
    // A file name in the scenario is relative to its folder, and one in --set to the working folder.
    files.provide(std::filesystem::path(source).parent_path() / file.name, file.text);
    files.provide(file.name, file.text);
  }
  const backends::DeviceFacts& device = recording.device;
  scenarios::Scenario scenario = backends::load_for_port(
      files, recording.scenario_text, source, recording.overrides, device.transport, device.needs_grh);
  scenario.goes_on_after_failures = true;
  scenario.path_mtu = std::min(scenario.path_mtu, device.mtu);
  return scenario;
}

}  // namespace

bool QueueComparison::is_same() const {
  return agree(simulated, real);
}

std::size_t QueueComparison::first_difference() const {
  return static_cast<std::size_t>(
      std::mismatch(simulated.begin(), simulated.end(), real.begin(), real.end(), have_same_text).first -
      simulated.begin());
}

const QueueComparison* Comparison::first_different() const {
  // What has no time, or never came, is more likely an effect than a cause.
  const auto time_of = [](const QueueComparison& queue) {
    const std::size_t index = queue.first_difference();
    return index < queue.real.size() && queue.real[index].time_ns > 0 ? queue.real[index].time_ns
                                                                      : UINT64_MAX;
  };
  const QueueComparison* first = nullptr;
  for (const QueueComparison& queue : queues) {
    if (queue.is_different() && (first == nullptr || time_of(queue) < time_of(*first))) first = &queue;
  }
  return first;
}

std::set<base::Departure> Comparison::known() const {
  std::set<base::Departure> all;
  for (const QueueComparison& queue : queues) all.insert(queue.known.begin(), queue.known.end());
  return all;
}

Comparison compare(const Recording& recording, const std::string& source, bool allows_programs) {
  const scenarios::Scenario scenario = scenario_of(recording, source, allows_programs);
  Observation simulated = simulate_with(scenario, recording, {});
  Observation real = recording.seen;
  std::set<std::string> names;
  for (const Observation* seen : {&simulated, &real}) {
    for (const auto& [name, items] : *seen) names.insert(name);
  }
  Comparison comparison;
  for (const std::string& name : names) comparison.queues.push_back({name, simulated[name], real[name]});
  const scenarios::Profile* const profile = scenarios::find_profile(recording.device.profile);
  if (profile != nullptr && (profile->is_connectx() || comparison.first_different() != nullptr))
    compare_with_profile(comparison, scenario, recording, *profile);
  return comparison;
}

}  // namespace rdmasim::analysis
