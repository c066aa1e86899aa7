#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "backends/sim/simulation.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "cli/reports.h"
#include "models/base/text.h"
#include "scenarios/language/loader.h"
#include "traces/capture.h"

namespace rdmasim::cli {
namespace {

using scenarios::InputError;
using scenarios::Location;

std::optional<fabric::NodeId> tapped_host(const RunArguments& arguments,
                                          const scenarios::Scenario& scenario) {
  if (arguments.tap.empty()) return std::nullopt;
  std::vector<std::string> names;
  for (fabric::NodeId id = 0; id < scenario.hosts.size(); ++id) {
    if (scenario.name_of(id) == arguments.tap) return id;
    names.push_back(scenario.name_of(id));
  }
  throw InputError(Location::whole("--tap"), scenarios::unknown_name("host", arguments.tap, names));
}

traces::Ladder::Options ladder_options(const RunArguments& arguments) {
  const auto shows = [&show = arguments.show](std::string_view what) {
    return std::any_of(show.begin(), show.end(),
                       [what](const std::string& item) { return item == what || item == "all"; });
  };
  return {.full = arguments.ladder == "full",
          .firmware = shows("firmware"),
          .cqes = shows("cqes"),
          .events = shows("events")};
}

void check_capture_path(const RunArguments& arguments) {
  std::error_code one_is_missing;
  if (std::filesystem::equivalent(arguments.file, arguments.pcap, one_is_missing)) {
    throw InputError(Location::whole("--pcap"), "the capture would overwrite the scenario");
  }
  struct stat capture {};
  struct stat output {};
  const bool both_exist = stat(arguments.pcap.c_str(), &capture) == 0 && fstat(STDOUT_FILENO, &output) == 0;
  if (both_exist && capture.st_dev == output.st_dev && capture.st_ino == output.st_ino &&
      !S_ISCHR(capture.st_mode)) {
    throw InputError(Location::whole("--pcap"), "the capture would mix with standard output");
  }
}

}  // namespace

Exit run(const RunArguments& arguments) {
  const scenarios::Scenario scenario = scenarios::load_scenario(arguments.file, arguments.overrides);
  const std::optional<fabric::NodeId> tap = tapped_host(arguments, scenario);
  backends::Observers observers;
  traces::Ladder ladder(scenario.network.topology, ladder_options(arguments));
  if (!arguments.json && arguments.ladder != "none") observers.ladder = &ladder;

  std::optional<traces::OutputFile> file;
  std::optional<traces::Capture> capture;
  if (!arguments.pcap.empty()) {
    check_capture_path(arguments);
    observers.taps.push_back(
        &capture.emplace(file.emplace(arguments.pcap), scenario.network, scenario.faults, tap));
  }

  const InterruptGuard interrupts;
  std::optional<ProgressLine> progress(std::in_place);
  observers.keep_going = [&](const backends::Progress& now) {
    progress->update(now);
    return InterruptGuard::caught() == 0 && !(file && file->has_failed());
  };
  const scenarios::RunResult result =
      backends::simulate(scenario, arguments.seed.value_or(scenario.seed), observers);
  progress.reset();
  if (capture) {
    capture->finish();
    file->commit();
  }

  if (arguments.json) {
    print_json_report(scenario, result);
  } else {
    std::string description = scenario.description;
    std::replace(description.begin(), description.end(), '\n', ' ');
    if (!description.empty()) print(base::printable(description) + "\n\n");
    if (observers.ladder != nullptr) print(ladder.render() + "\n");
    print(text_report(scenario, result));
  }
  if (result.interrupted)
    return static_cast<Exit>(static_cast<int>(Exit::kSignalled) + InterruptGuard::caught());
  return result.passed() ? Exit::kHeld : Exit::kFailed;
}

}  // namespace rdmasim::cli
