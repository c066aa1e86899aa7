#include "cli/real_arguments.h"

#include <fmt/core.h>
#include <cstdlib>

#include "backends/real/limits.h"
#include "backends/real/port_fit.h"
#include "backends/verbs/shared_secret.h"
#include "cli/console.h"
#include "cli/flag_values.h"
#include "cli/interrupts.h"
#include "models/base/environment_error.h"
#include "scenarios/language/loader.h"
#include "scenarios/yaml/document.h"

namespace rdmasim::cli {
namespace {

using scenarios::InputError;

sim::Time timeout_of(const RunArguments& arguments) {
  return positive_time("--timeout", arguments.timeout.empty() ? "30s" : arguments.timeout);
}

wire::Gid unicast_address(const std::string& flag, const std::string& text) {
  const std::optional<wire::Gid> ip = wire::parse_ip(text);
  if (!ip || !wire::is_unicast(*ip))
    refuse_flag(flag, scenarios::quoted(text) + " is not the IP address of one machine");
  return *ip;
}

std::uint64_t fingerprint_of(const DeviceJob& job, const RunArguments& arguments) {
  sim::Hash hash;
  for (const std::string& part : {std::string(RDMASIM_VERSION), job.text, job.options.port.device.transport})
    hash.add(part);
  for (const std::string& change : arguments.overrides) hash.add(change);
  for (const scenarios::IncludedFile& file : job.included) hash.add(file.text);
  hash.add(job.seed);
  return hash.value();
}

// The secret is passed in the environment, since other users of a machine can read a command line.
std::string secret_for_meeting(bool listens) {
  const std::string variable = "RDMASIM_SECRET";
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment.
  if (const char* const given = std::getenv(variable.c_str())) {
    if (std::string_view(given).size() < backends::kShortestSecret)
      refuse_flag(variable, fmt::format("a secret needs at least {} characters", backends::kShortestSecret));
    return given;
  }
  if (!listens)
    refuse_flag("--join", "set " + variable + " to the secret that the host with --listen printed");
  std::string secret = backends::new_secret();
  print_diagnostic(fmt::format("Start the other hosts with {}={}", variable, secret));
  return secret;
}

}  // namespace

void check_backend_flags(const RunArguments& arguments) {
  struct Flag {
    std::string name;
    bool is_given;
    std::string_view taken_by;
    std::string_view needed_by = {};
  };
  const bool meets = !arguments.listen.empty() || !arguments.join.empty();
  const Flag flags[] = {{"--device", !arguments.device.empty(), "verbs", "verbs"},
                        {"--port", arguments.port.has_value(), "verbs"},
                        {"--gid-index", arguments.gid_index.has_value(), "verbs"},
                        {arguments.listen.empty() ? "--join" : "--listen", meets, "verbs"},
                        {"--host", !arguments.host.empty(), "verbs or wire", "wire"},
                        {"--timeout", !arguments.timeout.empty(), "verbs or wire"},
                        {"--peer", !arguments.peer.empty(), "wire", "wire"},
                        {"--address", !arguments.address.empty(), "wire"},
                        {"--interface", !arguments.interface.empty(), "wire"},
                        {"--frames", !arguments.frames.empty(), "wire"},
                        {"--mtu", arguments.mtu.has_value(), "wire"},
                        {"--overwrite-namespace", arguments.overwritten_namespace.has_value(), "wire"},
                        {"--pcap", !arguments.pcap.empty(), "sim or wire"},
                        {"--report", !arguments.report.empty(), "sim or wire"},
                        {"--show", !arguments.show.empty(), "sim or wire"}};
  for (const Flag& flag : flags) {
    if (flag.is_given && flag.taken_by.find(arguments.backend) == std::string_view::npos)
      refuse_flag(flag.name, fmt::format("this is for --backend {}", flag.taken_by));
    if (!flag.is_given && flag.needed_by == arguments.backend)
      throw InputError(
          {}, fmt::format("--backend {} needs {}, which has no default", arguments.backend, flag.name));
  }
  if (arguments.backend == "verbs" && arguments.host.empty() == meets)
    throw InputError({}, "--host goes with --listen on one machine, and with --join on the others");
}

backends::DeviceOptions open_device(const RunArguments& arguments) {
  backends::DeviceOptions options{.timeout = timeout_of(arguments),
                                  .keep_going = InterruptGuard::none_caught};
  options.port = backends::choose_port(backends::survey_devices(),
                                       {arguments.device, arguments.port, arguments.gid_index});
  if (!arguments.profile.empty()) options.port.device.profile = arguments.profile;
  return options;
}

DeviceJob prepare_device_job(scenarios::CommandFiles& files, const RunArguments& arguments) {
  DeviceJob job{.text = scenarios::SourceText(files.read(arguments.file), arguments.file, true).text()};
  // The scenario is checked before a device is opened, so that its errors show on a machine without one too.
  const scenarios::NodePtr document =
      scenarios::resolve_document(files, job.text, arguments.file, arguments.overrides);
  job.included = scenarios::files_included_in(document);
  job.scenario = scenarios::read_scenario(document);
  backends::check_fit_for_device(job.scenario, !arguments.host.empty());
  const fabric::NodeId host = arguments.host.empty() ? 0 : host_named(job.scenario, "--host", arguments.host);
  if (!arguments.host.empty() && !job.scenario.hosts[host].steps)
    refuse_flag("--host", "that host has no steps");

  job.options = open_device(arguments);
  const backends::ChosenPort& port = job.options.port;
  job.scenario = backends::load_for_port(files, job.text, arguments.file, arguments.overrides,
                                         port.device.transport, port.device.needs_grh);
  if (const auto place = backends::find_use_of_second_port(job.scenario); place && !port.address.second)
    throw base::EnvironmentError(
        fmt::format("{} needs a second port, but {}", place->text(), port.why_no_second_port));
  job.seed = arguments.seed.value_or(job.scenario.seed);
  if (!arguments.host.empty()) {
    const bool listens = !arguments.listen.empty();
    job.options.meeting = {host, listens, listens ? arguments.listen : arguments.join,
                           fingerprint_of(job, arguments), secret_for_meeting(listens)};
  }
  return job;
}

backends::WireOptions wire_options(const RunArguments& arguments, const scenarios::Scenario& scenario) {
  backends::WireOptions options{.model = host_named(scenario, "--host", arguments.host),
                                .peer = unicast_address("--peer", arguments.peer),
                                .interface = arguments.interface,
                                .frame_socket = arguments.frames,
                                .mtu = arguments.mtu,
                                .timeout = timeout_of(arguments),
                                .writable_namespace = arguments.overwritten_namespace};
  if (!arguments.address.empty()) options.address = unicast_address("--address", arguments.address);
  return options;
}

}  // namespace rdmasim::cli
