#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <csignal>

#include "cli/allocator.h"
#include "cli/commands.h"
#include "scenarios/yaml/location.h"

namespace rdmasim::cli {
namespace {

constexpr const char* kSetHelp = "Change a parameter, or a dotted path such as network.rate; VALUE is YAML";

// CLI11 would take -1 for 2^64 - 1, and 010 for 8.
std::uint64_t parse_seed(const std::string& text) {
  const bool hex = text.starts_with("0x");
  std::uint64_t seed = 0;
  const auto [end, error] =
      std::from_chars(text.data() + (hex ? 2 : 0), text.data() + text.size(), seed, hex ? 16 : 10);
  if (error == std::errc() && end == text.data() + text.size()) return seed;
  throw CLI::ValidationError("--seed", "'" + text + "' is not a whole number of at most 64 bits");
}

std::string not_empty(const std::string& text) {
  return text.empty() ? "the name is empty" : "";
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "rdmasim " RDMASIM_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Exit status: 0 all held, 1 the scenario failed, 2 bad input, 3 the environment failed.");
    add_run();
    add_hardware();
    add_validate();
    add_catalogue();
  }

  Exit execute(int argc, char** argv) {
    // Errors of usage come before the flag is parsed.
    const bool json =
        std::any_of(argv + 1, argv + argc, [](std::string_view word) { return word == "--json"; });
    try {
      if (argc > 1 && argv[1][0] != '-' && std::count(commands_.begin(), commands_.end(), argv[1]) == 0) {
        return report_usage_error(scenarios::unknown_name("command", argv[1], commands_), json);
      }
      app_.parse(argc, argv);
      if (action_) return action_();
      return report_usage_error("expected a command: " + CLI::detail::join(commands_, ", ") + "; see --help",
                                json);
    } catch (const CLI::Success& help_or_version) {
      app_.exit(help_or_version);
      return Exit::kHeld;
    } catch (const CLI::ParseError& error) {
      return report_usage_error(std::string(error.what()) + "; see --help", json);
    } catch (const std::exception& error) {
      return report_error(error, json);
    }
  }

 private:
  CLI::App& add_command(const std::string& name, const std::string& about, const std::string& example,
                        const std::function<Exit()>& action) {
    commands_.push_back(name);
    CLI::App& command = *app_.add_subcommand(name, about);
    command.add_flag("--json", run_.json, "Print one JSON document, and nothing else, on standard output");
    command.footer("Example: rdmasim " + name + " " + example);
    command.callback([this, action] { action_ = action; });
    return command;
  }

  void add_set(CLI::App& command) {
    command.add_option("--set", run_.overrides, kSetHelp)->type_name("KEY=VALUE")->allow_extra_args(false);
  }

  void add_scenario(CLI::App& command, const std::string& about) {
    command.add_option("FILE", run_.file, about)->required();
    command
        .add_option_function<std::string>(
            "--seed", [this](const std::string& text) { run_.seed = parse_seed(text); },
            "In place of the scenario's seed")
        ->type_name("N");
    add_set(command);
  }

  void add_device_options(CLI::App& command) {
    const std::string group = "On a real device";
    command.add_option("--device", run_.device, "As 'rdmasim devices' names it")
        ->type_name("NAME")
        ->group(group);
    command
        .add_option_function<unsigned>(
            "--port", [this](unsigned port) { run_.port = static_cast<std::uint8_t>(port); },
            "Its port; by default the first that is active")
        ->type_name("N")
        ->check(CLI::Range(1, 255))
        ->group(group);
    command.add_option("--gid-index", run_.gid_index, "By default RoCEv2 over IPv4")
        ->type_name("N")
        ->check(CLI::Range(0, 255))
        ->group(group);
    command.add_option("--host", run_.host, "Run only this host here")->type_name("NAME")->group(group);
    command.add_option("--listen", run_.listen, "Where the other hosts' processes meet this one")
        ->type_name("IP:PORT")
        ->group(group);
    command.add_option("--join", run_.join, "Where the host with --listen is")
        ->type_name("IP:PORT")
        ->excludes("--listen")
        ->group(group);
    command.add_option("--timeout", run_.timeout, "How long to wait while nothing happens; by default 30s")
        ->type_name("TIME")
        ->group(group);
  }

  void add_wire_options(CLI::App& command) {
    const std::string group = "On the wire, with --host for the model and --timeout";
    command.add_option("--peer", run_.peer, "The real stack that plays the other host")
        ->type_name("IP")
        ->group(group);
    command
        .add_option("--address", run_.address,
                    "The model's own: for RoCE an unused one, for iWARP one of this machine's")
        ->type_name("IP")
        ->group(group);
    command.add_option("--interface", run_.interface, "RoCE: send frames on this interface")
        ->type_name("NAME")
        ->group(group);
    command.add_option("--frames", run_.frames, "RoCE: or to a guest, through this Unix socket")
        ->type_name("SOCKET")
        ->excludes("--interface")
        ->group(group);
    command.add_option("--mtu", run_.mtu, "The link's; by default the interface's, or 1500")
        ->type_name("BYTES")
        ->check(CLI::Range(340, 65535))
        ->group(group);
  }

  void add_run() {
    CLI::App& command =
        add_command("run", "Run a scenario: print its ladder and its verdict",
                    "lost-rtu.yaml --set network.delay=5us --pcap out.pcapng", [this] { return run(run_); });
    add_scenario(command, "The scenario");
    CLI::Option* const pcap =
        command.add_option("--pcap", run_.pcap, "Write a pcapng capture")->type_name("OUT")->check(not_empty);
    command.add_option("--tap", run_.tap, "Capture what this host sent and received")
        ->type_name("HOST")
        ->check(not_empty)
        ->needs(pcap);
    command.add_option("--ladder", run_.ladder, "By default a long ladder is cut to a summary")
        ->check(CLI::IsMember({"auto", "full", "none"}));
    command.add_option("--show", run_.show, "Add these to the ladder, separated by commas")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember({"firmware", "cqes", "events", "all"}));
    command
        .add_option("--backend", run_.backend,
                    "Where the steps run: simulated, on a device, or facing a real peer")
        ->check(CLI::IsMember({"sim", "verbs", "wire"}));
    add_device_options(command);
    add_wire_options(command);
  }

  void add_hardware() {
    CLI::App& command =
        add_command("replay", "Run a scenario on the simulator and on a real device, and compare",
                    "tour.yaml --device mlx5_0 --save tour.json", [this] { return replay(run_); });
    add_scenario(command, "The scenario, or a saved replay");
    add_device_options(command);
    command.add_option("--save", run_.save, "Keep the device's run, to compare elsewhere")
        ->type_name("OUT.json")
        ->check(not_empty);
    add_command("devices", "List this machine's RDMA devices, and what is wrong with them", "--json",
                [this] { return list_devices(run_.json); });
  }

  void add_validate() {
    CLI::App& command = add_command("validate", "Check scenarios without running them", "suite/*.yaml",
                                    [this] { return validate(files_, run_.overrides, run_.json); });
    command.add_option("FILE", files_, "The scenarios")->required();
    add_set(command);
    CLI::App& printer = add_command("schema", "Print the JSON Schema of scenarios, for editors",
                                    "> scenario.schema.json", [this] { return schema(markdown_); });
    printer.add_flag("--markdown", markdown_, "Print the reference page instead")->excludes("--json");
  }

  void add_catalogue() {
    CLI::App& listing = add_command("list", "Say what exists", "quirks", [this] {
      if (markdown_) return print_tables_page();
      if (name_.empty())
        throw scenarios::InputError({}, "list needs a subject: " + CLI::detail::join(list_subjects(), ", "));
      return list(name_, run_.json);
    });
    CLI::Option* const subject =
        listing.add_option("SUBJECT", name_, CLI::detail::join(list_subjects(), ", "));
    listing.add_flag("--markdown", markdown_, "Print the page of quirks, rules and CM states")
        ->excludes(subject)
        ->excludes("--json");
    add_command("explain", "Say what a quirk, rule, status, event or reject code means", "RNR_RETRY_EXC_ERR",
                [this] { return explain(name_, run_.json); })
        .add_option("NAME", name_, "Any name that `list` shows")
        ->required();
  }

  CLI::App app_{"A deterministic simulator of RDMA adapters, connections and fabrics.", "rdmasim"};
  std::vector<std::string> commands_;
  RunArguments run_;
  std::vector<std::string> files_;
  std::string name_;
  bool markdown_ = false;
  std::function<Exit()> action_;
};

}  // namespace
}  // namespace rdmasim::cli

int main(int argc, char** argv) {
  rdmasim::cli::prefer_huge_pages();
  // A closed pipe or a file size limit should fail the write, which is then reported, and not end the
  // process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return static_cast<int>(rdmasim::cli::CommandLine().execute(argc, argv));
  } catch (const std::exception& error) {
    return static_cast<int>(rdmasim::cli::report_error(error, false));
  }
}
