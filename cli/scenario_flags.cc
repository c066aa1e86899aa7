#include <memory>

#include "cli/command_line.h"
#include "cli/library.h"
#include "scenarios/profiles.h"
#include "scenarios/yaml/location.h"

namespace rdmasim::cli {
namespace {

void add_variation(CLI::App& command, RunArguments& given) {
  add_seed(command, given.seed, "In place of the scenario's seed");
  add_set(command, given.overrides);
  add_allow_exec(command, given.allows_exec);
}

void add_scenario(CLI::App& command, RunArguments& given, const std::string& about) {
  add_scenario_file(command, given.file, about);
  add_variation(command, given);
}

void add_device_options(CLI::App& command, RunArguments& given) {
  const std::string group = "On a real device";
  command.add_option("--device", given.device, "As 'rdmasim devices' names it")
      ->type_name("NAME")
      ->group(group);
  command
      .add_option_function<unsigned>(
          "--port", [&given](unsigned port) { given.port = static_cast<std::uint8_t>(port); },
          "Its port; by default the first that is active")
      ->type_name("N")
      ->check(CLI::Range(1, 255))
      ->group(group);
  command.add_option("--gid-index", given.gid_index, "By default RoCEv2 over IPv4")
      ->type_name("N")
      ->check(CLI::Range(0, 255))
      ->group(group);
  command.add_option("--host", given.host, "Run only this host here")->type_name("NAME")->group(group);
  command.add_option("--listen", given.listen, "Where the other hosts' processes meet this one")
      ->type_name("IP:PORT")
      ->group(group);
  command.add_option("--join", given.join, "Where the host with --listen is")
      ->type_name("IP:PORT")
      ->excludes("--listen")
      ->group(group);
  command.add_option("--timeout", given.timeout, "How long to wait while nothing happens; by default 30s")
      ->type_name("TIME")
      ->group(group);
}

void add_run_outputs(CLI::App& command, const std::shared_ptr<RunArguments>& given) {
  CLI::Option* const pcap = add_output(command, "--pcap", given->pcap, "Write a pcapng capture");
  add_output(command, "--tap", given->tap, "Capture what this host sent and received")
      ->type_name("HOST")
      ->needs(pcap);
  command.add_option("--link", given->link, "Capture what crossed the link between these two")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes("--tap")
      ->needs(pcap);
  add_number(
      command, "--snaplen",
      [given](std::uint64_t bytes) { given->snap_length = static_cast<std::uint16_t>(bytes); }, 1, UINT16_MAX,
      "Capture only so many bytes of each frame")
      ->needs(pcap);
  CLI::Option* const report =
      add_output(command, "--report", given->report, "Write a sequence diagram and plots as one HTML file");
  command
      .add_flag("--report-packets", given->reports_packets,
                "Put the first packets in the report of a large run too")
      ->needs(report);
  add_output(command, "--flows", given->flows, "Write a CSV row for each flow");
  add_output(command, "--series", given->series,
             "Write time series of the watched ports and QPs as CSV; queue_bytes is each interval's peak");
  command.add_option("--ladder", given->ladder, "By default a long ladder is cut to a summary")
      ->check(CLI::IsMember({"auto", "full", "none"}));
  add_repeated(command, "--show", given->show, "Add these to the ladder, separated by commas")
      ->delimiter(',')
      ->check(CLI::IsMember({"firmware", "cqes", "events", "states", "calls", "all"}));
  add_threads(command, given->threads);

  const std::string group = "For programs";
  command.add_flag("--twice", given->runs_twice, "Run twice, and fail at the first difference")->group(group);
  CLI::Option* const gdb =
      command.add_option("--gdb", given->gdb_host, "Pause for gdb to attach to this host's program")
          ->type_name("HOST")
          ->excludes("--twice")
          ->group(group);
  command
      .add_option("--gdb-at", given->gdb_at,
                  "At this frame's number, or at a time such as 2ms; by default at the start")
      ->type_name("WHEN")
      ->needs(gdb)
      ->group(group);
}

void add_exec(CommandLine& line) {
  const auto given = std::make_shared<RunArguments>();
  const auto commands = std::make_shared<std::vector<std::string>>();
  CLI::App& command = line.add_command("exec", "Run unmodified verbs programs, each on a simulated host",
                                       "'rping -s -C 3' 'rping -c -a h0 -C 3' --pcap out.pcapng",
                                       [given, commands](bool json) {
                                         given->json = json;
                                         return exec(*commands, *given);
                                       });
  command
      .add_option("COMMAND", *commands,
                  "Each in quotes. They run on h0, h1 and so on, each once those before it wait")
      ->required();
  add_variation(command, *given);
  add_run_outputs(command, given);
  add_output(command, "--save", given->save, "Write the scenario")->type_name("OUT.yaml");
}

void add_run(CommandLine& line) {
  const auto given = std::make_shared<RunArguments>();
  CLI::App& command =
      line.add_command("run", "Run a scenario: print its ladder and its verdict",
                       "cm/lost-rtu --set network.delay=5us --pcap out.pcapng", [given](bool json) {
                         given->json = json;
                         return run(*given);
                       });
  add_scenario(command, *given, "A scenario");
  add_run_outputs(command, given);
  command
      .add_option("--backend", given->backend,
                  "Where the steps run: simulated, on a device, or facing a real peer")
      ->check(CLI::IsMember({"sim", "verbs", "wire"}));
  add_device_options(command, *given);
  add_wire_options(command, *given);
}

void add_hardware(CommandLine& line) {
  const auto given = std::make_shared<RunArguments>();
  CLI::App& command =
      line.add_command("replay", "Run scenarios on the simulator and on a real device, and compare",
                       "library --device mlx5_0 --save card.json", [given](bool json) {
                         given->json = json;
                         return replay(*given);
                       });
  command
      .add_option(
          "FILE", given->file,
          "A scenario, a folder or a saved replay; or a scenario or a group of the library, or 'library'")
      ->required()
      ->transform(path_of_suite_or_scenario);
  add_variation(command, *given);
  add_device_options(command, *given);
  std::vector<std::string> profiles;
  for (const scenarios::Profile& profile : scenarios::kProfiles) profiles.emplace_back(profile.name);
  command.add_option("--profile", given->profile, "Whose departures are known; by default the device's")
      ->check(CLI::IsMember(profiles));
  add_output(command, "--save", given->save, "Keep the device's run, to compare elsewhere")
      ->type_name("OUT.json");
  line.add_command("devices", "List this machine's RDMA devices, and what is wrong with them", "--json",
                   list_devices);
}

void add_validate(CommandLine& line) {
  struct Given {
    std::vector<std::string> files;
    std::vector<std::string> overrides;
    bool allows_exec = false;
    bool markdown = false;
  };
  const auto given = std::make_shared<Given>();
  CLI::App& command = line.add_command(
      "validate", "Check scenarios without running them", "suite/*.yaml",
      [given](bool json) { return validate(given->files, given->overrides, given->allows_exec, json); });
  command.add_option("FILE", given->files, "The scenarios")->required();
  add_set(command, given->overrides);
  add_allow_exec(command, given->allows_exec);
  line.add_command("schema", "Print the JSON Schema of scenarios, for editors", "> scenario.schema.json",
                   [given](bool /*json*/) { return schema(given->markdown); })
      .add_flag("--markdown", given->markdown, "Print the reference page instead")
      ->excludes("--json");
}

}  // namespace

std::string add_wire_options(CLI::App& command, RunArguments& given) {
  std::string group = "On the wire, with --host for the model and --timeout";
  command.add_option("--peer", given.peer, "The real stack that plays the other host")
      ->type_name("IP")
      ->group(group);
  command
      .add_option("--address", given.address,
                  "The model's own: for RoCE an unused one, for iWARP one of this machine's")
      ->type_name("IP")
      ->group(group);
  command.add_option("--interface", given.interface, "RoCE: send frames on this interface")
      ->type_name("NAME")
      ->group(group);
  command.add_option("--frames", given.frames, "RoCE: or to a guest, through this Unix socket")
      ->type_name("SOCKET")
      ->excludes("--interface")
      ->group(group);
  command.add_option("--mtu", given.mtu, "The link's; by default the interface's, or 1500")
      ->type_name("BYTES")
      ->check(CLI::Range(340, 65535))
      ->group(group);
  // The highest value is excluded, because it stands for all namespaces.
  add_number(
      command, "--overwrite-namespace",
      [&given](std::uint64_t nsid) { given.overwritten_namespace = static_cast<std::uint32_t>(nsid); }, 1,
      UINT32_MAX - 1, "Let the model write to this namespace of a real NVMe target; its data is lost")
      ->type_name("NSID")
      ->group(group);
  return group;
}

void add_wire_backend(CLI::App& command, RunArguments& given, const std::string& about_timeout) {
  command.add_option("--backend", given.backend, "Simulated, or facing a real peer")
      ->check(CLI::IsMember({"sim", "wire"}));
  const std::string group = add_wire_options(command, given);
  command.add_option("--host", given.host, "The one that is simulated")->type_name("NAME")->group(group);
  command.add_option("--timeout", given.timeout, about_timeout)->type_name("TIME")->group(group);
}

void add_scenario_commands(CommandLine& line) {
  add_run(line);
  add_exec(line);
  add_hardware(line);
  add_validate(line);
}

void add_catalogue_commands(CommandLine& line) {
  struct Given {
    std::string name;
    std::vector<std::string> words;
    bool markdown = false;
  };
  const auto given = std::make_shared<Given>();
  CLI::App& listing = line.add_command("list", "Say what exists", "scenarios", [given](bool json) {
    if (given->markdown) return print_tables_page();
    if (given->name.empty())
      throw scenarios::InputError({}, "list needs a subject: " + CLI::detail::join(list_subjects(), ", "));
    return list(given->name, json);
  });
  CLI::Option* const subject = listing.add_option(
      "SUBJECT", given->name, "Such as scenarios, quirks or rules; without one, it names them all");
  listing.add_flag("--markdown", given->markdown, "Print the page of quirks, rules and CM states")
      ->excludes(subject)
      ->excludes("--json");
  line.add_command("explain", "Say what a name, a code or the lines of a log mean, and their usual causes",
                   "transport retry counter exceeded",
                   [given](bool json) { return explain(given->words, json); })
      .add_option("TEXT", given->words,
                  "A name that `list` shows, a number, or pasted lines; with none, a log on standard input");
}

}  // namespace rdmasim::cli
