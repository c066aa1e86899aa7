#include <memory>

#include "cli/campaign_commands.h"
#include "cli/command_line.h"

namespace rdmasim::cli {
namespace {

constexpr char kClusterGroup[] = "On several machines";

void add_campaign_options(CLI::App& command, CampaignArguments& given) {
  add_scenario_file(command, given.run.file);
  add_set(command, given.run.overrides);
  add_allow_exec(command, given.run.allows_exec);
  add_output(command, "--out", given.out, "The campaign's folder; if it is there, the campaign goes on")
      ->type_name("DIR")
      ->required();
  command.add_option("--time", given.time, "Stop after this long, such as 10min")->type_name("TIME");
  add_threads(command, given.threads);

  CLI::Option* const shard =
      command.add_option("--shard", given.shard, "Run only this share, counted from 0")
          ->type_name("I/N")
          ->group(kClusterGroup);
  CLI::Option* const slurm =
      command.add_flag("--slurm", given.uses_slurm, "Submit the shards and their merge to Slurm")
          ->excludes(shard)
          ->group(kClusterGroup);
  add_number(
      command, "--shards",
      [&given](std::uint64_t shards) { given.shards = static_cast<std::uint32_t>(shards); }, 1, 4096,
      "How many to submit; by default 8")
      ->needs(slurm)
      ->group(kClusterGroup);
  add_number(
      command, "--throttle",
      [&given](std::uint64_t most) { given.throttle = static_cast<std::uint32_t>(most); }, 1, 4096,
      "How many shards may run at once; by default all")
      ->needs(slurm)
      ->group(kClusterGroup);
  add_repeated(command, "--sbatch", given.sbatch_flags, "A flag for sbatch, as in --sbatch=--cpus-per-task=4")
      ->type_name("FLAG")
      ->needs(slurm)
      ->group(kClusterGroup);
}

CLI::App& add_search(CommandLine& line, const std::string& name, const std::string& about,
                     const std::string& example, const std::shared_ptr<CampaignArguments>& given) {
  CLI::App& command = line.add_command(name, about, example, [given](bool json) {
    given->run.json = json;
    return search(*given);
  });
  add_campaign_options(command, *given);
  add_number(
      command, "--lanes", [given](std::uint64_t lanes) { given->lanes = static_cast<std::uint32_t>(lanes); },
      1, 4096, "The parts that threads and shards share out; by default 32")
      ->group(kClusterGroup);
  add_wire_backend(command, given->run, "The longest that a run may take; by default 10s");
  return command;
}

void add_fuzz(CommandLine& line) {
  const auto given = std::make_shared<CampaignArguments>();
  CLI::App& command =
      add_search(line, "fuzz", "Search at random for faults that break a rule, and shrink them",
                 "rc/tour --runs 100000 --mutate --out campaign", given);
  add_number(
      command, "--runs", [given](std::uint64_t runs) { given->runs = runs; }, 1, INT64_MAX,
      "How many in all; by default 10000, or 100 on the wire, unless --time is given");
  add_seed(command, given->run.seed, "Of the search; by default the scenario's");
  add_repeated(command, "--faults", given->classes,
               "Only these classes, separated by commas; by default all but mutation")
      ->delimiter(',')
      ->check(CLI::IsMember(fault_class_names()));
  command.add_flag("--mutate", given->mutates, "Also change the fields of packets, and repair their CRCs");
}

void add_explore(CommandLine& line) {
  const auto given = std::make_shared<CampaignArguments>(CampaignArguments{.is_exhaustive = true});
  CLI::App& command = add_search(line, "explore", "Try every placement of a few drops, duplicates and delays",
                                 "cm/lost-rtu --max-faults 2 --out campaign", given);
  add_number(
      command, "--max-faults",
      [given](std::uint64_t most) { given->max_faults = static_cast<std::uint32_t>(most); }, 0, 16,
      "In one history")
      ->required();
  add_repeated(command, "--delays", given->delays, "How late packets come; by default 20us,100ms,10s")
      ->type_name("TIMES")
      ->delimiter(',');
}

void add_sweep(CommandLine& line) {
  // A sweep's runs are shared out one by one, so it can have any number of shards.
  const auto given = std::make_shared<CampaignArguments>(CampaignArguments{.lanes = 4096});
  CLI::App& command = line.add_command(
      "sweep", "Run a scenario over a grid of values, and plot the results",
      "studies/incast --vary network.congestion=none,dcqcn --vary 'size=64KiB..4MiB*2' --seeds 5 --out study",
      [given](bool json) {
        given->run.json = json;
        return sweep(*given);
      });
  add_repeated(command, "--vary", given->axes,
               "A key as for --set, and its values: A,B,C, or a range A..B+STEP or A..B*FACTOR")
      ->type_name("KEY=VALUES");
  add_number(
      command, "--seeds", [given](std::uint64_t seeds) { given->seeds = seeds; }, 1, 10'000,
      "Runs of each point, with seeds that count up; by default 1");
  add_seed(command, given->run.seed, "The first of them; by default the scenario's");
  command.add_flag("--keep-flows", given->keeps_flows,
                   "Also write each run's table of flows into the folder");
  add_campaign_options(command, *given);
}

}  // namespace

void add_campaign_commands(CommandLine& line) {
  add_fuzz(line);
  add_explore(line);
  add_sweep(line);
  struct Given {
    std::vector<std::string> shards;
    std::string out;
  };
  const auto given = std::make_shared<Given>();
  CLI::App& command =
      line.add_command("merge", "Join a campaign's shards into what one machine would have written",
                       "shard-0 shard-1 --out campaign",
                       [given](bool json) { return merge(given->shards, given->out, json); });
  command.add_option("DIR", given->shards, "The folders of all its shards")->required();
  add_output(command, "--out", given->out, "The folder to write")->type_name("DIR")->required();
}

}  // namespace rdmasim::cli
