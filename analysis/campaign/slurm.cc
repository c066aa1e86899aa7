#include "analysis/campaign/slurm.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>

#include "models/base/environment_error.h"
#include "models/base/text.h"
#include "traces/output_file.h"

namespace rdmasim::analysis {
namespace {

using Words = std::vector<std::string>;

std::string shell_words(const Words& words) {
  Words quoted;
  quoted.reserve(words.size());
  for (const std::string& word : words)
    quoted.push_back("'" + boost::replace_all_copy(word, "'", "'\\''") + "'");
  return fmt::format("{}", fmt::join(quoted, " "));
}

// Returns what the command printed, or nothing if it failed. Its errors go straight to standard error.
std::optional<std::string> output_of(Words command) {
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return std::nullopt;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output;
  for (char letter = 0; error == 0 && read(ends[0], &letter, 1) == 1;) output += letter;
  close(ends[0]);
  if (error != 0)
    throw base::EnvironmentError(
        fmt::format("cannot run {}: {}; --slurm is for a machine that submits to a cluster", command[0],
                    std::generic_category().message(error)));
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0 ? std::optional(output) : std::nullopt;
}

// Returns the job's number.
std::string submit(const std::filesystem::path& script, const Words& own_flags, const Words& user_flags,
                   const std::string& if_refused) {
  Words command{"sbatch", "--parsable", "--job-name=rdmasim-" + script.stem().string(),
                "--chdir=" + script.parent_path().string()};
  command.insert(command.end(), user_flags.begin(), user_flags.end());
  command.insert(command.end(), own_flags.begin(), own_flags.end());
  command.push_back(script);
  std::string job = output_of(command).value_or("");
  job.resize(std::min(job.size(), job.find_first_not_of("0123456789")));
  if (job.empty())
    throw base::EnvironmentError(fmt::format("sbatch did not take {}{}", script.string(), if_refused));
  return job;
}

// Slurm fills in patterns such as %a in the whole path, so those of the folder are escaped.
std::string log_flag(const std::filesystem::path& work, const std::string& pattern) {
  return fmt::format("--output={}/{}", boost::replace_all_copy(work.string(), "%", "%%"), pattern);
}

// Each point may name other files, so a sweep runs on the user's own files and not on a copy. The merge
// detects if any has changed.
Words sweep_command(const Plan& plan, const SlurmRequest& request) {
  Words words{"sweep", std::filesystem::absolute(request.scenario_file),
              fmt::format("--seeds={}", plan.seeds)};
  for (const std::string& axis : request.axes) words.push_back("--vary=" + axis);
  for (const std::string& assignment : plan.grid->overrides) words.push_back("--set=" + assignment);
  if (plan.grid->first_seed) words.push_back(fmt::format("--seed={}", *plan.grid->first_seed));
  if (request.keeps_flows) words.emplace_back("--keep-flows");
  return words;
}

Words search_command(const Plan& plan, const SlurmRequest& request) {
  Words words{std::string(plan.command()), "scenario/" + plan.name, fmt::format("--lanes={}", plan.lanes)};
  if (plan.is_exhaustive) {
    words.push_back(fmt::format("--max-faults={}", plan.max_faults));
    for (const std::string& delay : request.delays) words.push_back("--delays=" + delay);
  } else {
    words.push_back(fmt::format("--seed={}", plan.seed));
    for (const FaultClass kind : plan.classes)
      words.push_back(fmt::format("--faults={}", base::name_of(kFaultClasses, kind)));
  }
  if (plan.runs) words.push_back(fmt::format("--runs={}", *plan.runs));
  return words;
}

Words shard_command(const Plan& plan, const SlurmRequest& request, bool allows_programs) {
  Words words = plan.grid ? sweep_command(plan, request) : search_command(plan, request);
  if (allows_programs) words.emplace_back("--allow-exec");
  if (!request.time.empty()) words.push_back("--time=" + request.time);
  if (request.threads > 0) words.push_back(fmt::format("--jobs={}", request.threads));
  return words;
}

void write_scripts(const OutputFolder& folder, const Plan& plan, const SlurmRequest& request) {
  const std::filesystem::path& work = folder.path;
  make_folder(plan.grid ? work : work / "scenario");
  WrittenFiles files(folder);
  std::error_code error;
  // The scenario is copied, so that the user's file may change while the jobs wait.
  if (!plan.grid) files.replace(work / "scenario" / plan.name, plan.scenario);
  const std::string program = shell_words({std::filesystem::read_symlink("/proc/self/exe", error)});
  // A shard that has found a failure, or has nothing to conclude by itself, has done its job.
  files.replace(
      work / "shard.sh",
      fmt::format(
          "#!/bin/sh\nout=$PWD/shard-$SLURM_ARRAY_TASK_ID\n{}{} {} --shard \"$SLURM_ARRAY_TASK_ID/{}\" --out "
          "\"$out\"\n"
          "case $? in 0 | 1 | 4) ;; *) exit 1 ;; esac\n",
          plan.grid ? fmt::format("cd {} || exit 3\n", shell_words({std::filesystem::current_path()})) : "",
          program, shell_words(shard_command(plan, request, folder.files.allows_programs())),
          request.shards));
  Words shards;
  for (std::uint32_t index = 0; index < request.shards; ++index)
    shards.push_back(fmt::format("shard-{}", index));
  files.replace(work / "merge.sh",
                fmt::format("#!/bin/sh\nexec {} merge {} --out ..\n", program, fmt::join(shards, " ")));
}

}  // namespace

std::uint32_t largest_slurm_array() {
  constexpr std::uint32_t kSlurmsDefault = 1001;
  std::string configuration;
  try {
    configuration = output_of({"scontrol", "show", "config"}).value_or("");
  } catch (const base::EnvironmentError&) {
    // Some sites give their users sbatch alone.
    return kSlurmsDefault;
  }
  std::uint32_t largest = kSlurmsDefault;
  std::uint32_t most_tasks = UINT32_MAX;
  RE2::PartialMatch(configuration, R"(MaxArraySize\s*=\s*(\d+))", &largest);
  RE2::PartialMatch(configuration, R"(max_array_tasks=(\d+))", &most_tasks);
  if (largest == 0)
    throw base::EnvironmentError("this cluster has no job arrays, since its MaxArraySize is 0");
  return std::min(largest, most_tasks);
}

SlurmJobs submit_to_slurm(const Plan& plan, const OutputFolder& folder, const SlurmRequest& request) {
  const std::filesystem::path work = std::filesystem::absolute(folder.path) / "slurm";
  if (work.string().find('\\') != std::string::npos)
    refuse_path(folder.path, "Slurm cannot write logs to a path with a backslash");
  {
    // The lock is released before submitting, because the merge needs it and may start at once.
    const CampaignFolder claimed(folder, plan);
    write_scripts({work, folder.files, folder.on_warning}, plan, request);
  }
  const std::string throttle = request.throttle == 0 ? "" : fmt::format("%{}", request.throttle);
  const std::string array =
      submit(work / "shard.sh",
             {fmt::format("--array=0-{}{}", request.shards - 1, throttle), log_flag(work, "shard-%a.log")},
             request.sbatch_flags, "");
  // The merge runs however the shards end, so that it can name a shard that did not finish.
  const std::string merge =
      submit(work / "merge.sh", {"--dependency=afterany:" + array, log_flag(work, "merge.log")},
             request.sbatch_flags, fmt::format("; the shards run as job {}", array));
  return {array, merge, work};
}

}  // namespace rdmasim::analysis
