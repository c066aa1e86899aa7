#include <fmt/core.h>

#include "scenarios/language/keys.h"
#include "scenarios/language/profile_keys.h"
#include "scenarios/language/scalars.h"
#include "scenarios/variation.h"

namespace rdmasim::scenarios {
namespace {

constexpr base::Named<const driver::Stack*> kStacks[] = {{&driver::kLinux, "linux"},
                                                         {&driver::kIllumos, "illumos"}};
constexpr base::Named<bool> kCompletionModes[] = {{false, "events"}, {true, "polling"}};

Record<cm::Settings> agent_keys() {
  return Record<cm::Settings>("agent")
      .key("response_timeout", &cm::Settings::response_timeout, bits(5),
           "How long to wait for an answer, as an exponent; by default 20, or 300 ms on illumos")
      .key("max_retries", &cm::Settings::max_retries, bits(4),
           "How often to send a message again; by default 15, or 11 on illumos")
      .key("service_timeout", &cm::Settings::service_timeout, bits(5),
           "The wait that an MRA asks for, as an exponent")
      .by_default(std::to_string(cm::Settings().service_timeout))
      .key("max_ids", &cm::Settings::most_ids, integer(1, UINT32_MAX),
           "Communication IDs that can exist at once");
}

Type<verbs::CmConfig> cm_keys() {
  using verbs::CmConfig;
  return Record<CmConfig>("cm")
      .include(agent_keys(), &CmConfig::agent)
      .key("max_concurrent_opens", &CmConfig::most_concurrent_opens, integer(1, UINT32_MAX),
           "Requests that may await their answer at once; further ones queue")
      .key("establish_on_data", &CmConfig::establishes_on_data, boolean(),
           "Take data that comes ahead of the RTU as the RTU")
      .by_default("true")
      .key("accept_alt_paths", &CmConfig::accepts_alternate_paths, boolean(),
           "Otherwise a LAP gets APR status 3")
      .by_default("true")
      .key("alt_path_delay", &CmConfig::alternate_path_delay, duration(), "How long it thinks before an APR")
      .by_default("0")
      .key("address_resolution", &CmConfig::address_time, duration(),
           "How long it takes; by default a round trip of the host's link")
      .key("route_resolution", &CmConfig::route_time, duration(),
           "The same, but by default no time on RoCE, or ahead of a query to the subnet administrator")
      .key("path_cache", &CmConfig::caches_paths, boolean(),
           "Keep the subnet administrator's paths until a port event; otherwise ask for each connection")
      .by_default("true")
      .type();
}

struct CommandTiming {
  sim::Time latency = 0;
  std::vector<MapEntry<hca::Opcode, sim::Time>> latencies;
  bool polls = false;
};

Type<CommandTiming> firmware_keys() {
  return Record<CommandTiming>("command timing")
      .key("latency", &CommandTiming::latency, duration(), "How long each command takes")
      .by_default("0")
      .key("latencies", &CommandTiming::latencies, map_of(command_name(), duration()),
           "Commands that take another time")
      .key("completion", &CommandTiming::polls, value_of("completion mode", kCompletionModes),
           "With events, 16 commands can be in flight; with polling, one")
      .by_default("events")
      .type();
}

void set_command_timing(Host& host, const CommandTiming& timing) {
  host.polls_for_commands = timing.polls;
  host.device.command_latency = timing.latency;
  for (const auto& entry : timing.latencies)
    host.device.command_latencies.emplace_back(entry.key, entry.value);
}

struct GivenQuirk {
  const base::QuirkInfo* info = nullptr;
  Location where;
  std::optional<std::uint8_t> slots;
};

// A name, or {name: parameters}.
Type<GivenQuirk> quirk() {
  const auto named = row_of("quirk", base::kQuirks).then([](auto* info, const Node& node) {
    return GivenQuirk{info, node.where};
  });
  const Type<GivenQuirk> parameters =
      Record<GivenQuirk>("quirk parameter")
          .key("slots", &GivenQuirk::slots, integer(1, 255), "Of `rc.fewer-read-slots`; by default 8")
          .type();
  const auto with_parameters = map_of(named, parameters).then([](const auto& entries, const Node& node) {
    if (entries.size() != 1) node.fail("expected one quirk's name here");
    GivenQuirk given = entries[0].key;
    given.slots = entries[0].value.slots;
    if (given.slots && given.info->value != base::Quirk::kFewerReadSlots)
      node.fail(fmt::format("{} has no parameters", given.info->name));
    return given;
  });
  return scalar_or(named, with_parameters);
}

void set_quirks(Host& host, const std::vector<GivenQuirk>& quirks) {
  for (const auto& [info, where, slots] : quirks) {
    if (!info->needs_stack.empty() && info->needs_stack != host.stack->name) {
      throw InputError(where, fmt::format("{} is a defect of the {} driver; give the host 'stack: {}'",
                                          info->name, info->needs_stack, info->needs_stack));
    }
    host.quirks.add(info->value);
    host.quirks.read_slots = slots.value_or(host.quirks.read_slots);
  }
}

void apply_profile(Host& host, const Node& node, const Scope& scope) {
  const Profile& profile = profile_named_in(node);
  if (host.device.timing && scope.network->iwarp) {
    const NodePtr named = node.find("profile");
    (named && &profile != kProfiles ? *named : node.at_or_self("timing"))
        .fail("a card's timing is for RoCE and InfiniBand; an iWARP adapter takes no time");
  }
  if (!profile.transport.empty() && profile.transport != scope.network->transport_name()) {
    node.at_or_self("profile").fail(fmt::format("{} needs 'transport: {}'", profile.name, profile.transport));
  }
  if (!node.find("departures")) host.quirks.departures = departures_of(profile);
  host.part_number = profile.part_number;
  if (!node.at_or_self("mpa").find("crc")) host.mpa.crc = profile.asks_for_crc;
}

void complete(Host& host, const Node& node, const Scope& scope) {
  apply_profile(host, node, scope);
  for (const std::string_view key :
       {"ip", "link_mtu", "pkeys", "timing", "limits", "firmware", "cm", "mpa", "tcp", "virtual_function"}) {
    if (const NodePtr given = node.find(key)) host.model_keys.push_back({std::string(key), given->where});
  }
  host.where = node.where;
  host.cm.agent.dialect = host.stack->cm;
  resolve_variation(host);
  if (host.scripted && host.nvme_target)
    node.at_or_self("nvme_target").fail("a scripted host has no stack to run a target on");
}

void set_ip(Host& host, const Name& given) {
  host.ip = wire::parse_ip(given.text);
  host.ip_where = given.where;
  if (!host.ip) throw InputError(given.where, quoted(given.text) + " is not an IPv4 or IPv6 address");
  if (!wire::is_unicast(*host.ip))
    throw InputError(given.where, quoted(given.text) + " is not a unicast address");
}

Type<std::string> device_name() {
  return name().then([](const Name& given, const Node& node) {
    if (given.text.size() > 63) node.fail("a device's name has at most 63 characters");
    return given.text;
  });
}

Type<std::vector<std::uint16_t>> pkey_table() {
  return list_of(bits(16)).then([](const std::vector<std::uint64_t>& keys, const Node& node) {
    if (keys.empty() || keys.size() > 128) node.fail("a P_Key table has from 1 to 128 entries");
    return std::vector<std::uint16_t>(keys.begin(), keys.end());
  });
}

}  // namespace

Type<Host> host_keys() {
  const auto set_steps = [](Host& host, std::vector<Step> steps) {
    for_each_step(steps, [&host](const Step& step) {
      host.runs_programs |= std::holds_alternative<ExecStep>(step.action);
    });
    if (!steps.empty()) host.steps = std::make_shared<const std::vector<Step>>(std::move(steps));
  };
  const auto set_pkeys = [](Host& host, std::vector<std::uint16_t> pkeys) {
    host.device.pkeys = std::move(pkeys);
  };
  const auto set_card_timing = [](Host& host, const hca::Timing& timing) { host.device.timing = timing; };
  const auto set_limits = [](Host& host, hca::Limits limits) { host.device.limits = limits; };
  const auto set_departures = [](Host& host, base::Departures given) { host.quirks.departures = given; };
  const Type<Host> record =
      Record<Host>("host")
          .key("ip", set_ip, name(),
               "Its first port's address; by default 10.0.0.1 and up, or fd00::1 and up")
          .key_read_earlier("profile", profile_shape(),
                            "Which card it has: a name, or the path of a profile's file")
          .by_default("ideal")
          .key("timing", set_card_timing, timing_keys(),
               "The card's times and rates, over those of its profile")
          .key("limits", set_limits, limits_keys(), "The card's limits, over those of its profile")
          .key("departures", set_departures, departures_key(),
               "Drivers, or single departures of theirs, in place of those of its profile")
          .key("virtual_function", &Host::is_virtual_function, boolean(),
               "InfiniBand: its ports refuse an address without a GRH, so every path has one by default")
          .by_default("false")
          .key("stack", &Host::stack, value_of("stack", kStacks), "Whose driver and CM it runs")
          .by_default("linux")
          .key("quirks", set_quirks, one_or_more(quirk()), "Known defects to switch on")
          .key("link_mtu", &Host::link_mtu, link_mtu(), "Its Ethernet MTU; by default the network's")
          .key("pkeys", set_pkeys, pkey_table(), "Its P_Key table; by default [0xffff]")
          .key("firmware", set_command_timing, firmware_keys(),
               "How long commands take, and how the driver waits for them")
          .key("auto_disconnect", &Host::auto_disconnect, boolean(), "Answer a peer's disconnect at once")
          .by_default("true")
          .key("cm", &Host::cm, cm_keys(), "The connection manager; an exponent n stands for 4.096 us x 2^n")
          .key("mpa", &Host::mpa, mpa_keys(), "iWARP: its start frames")
          .key("tcp", &Host::tcp, tcp_keys(), "iWARP: its TCP")
          .key("nvme_target", &Host::nvme_target, nvme_target_keys(), "Serve a namespace for the whole run")
          .key("device_name", &Host::device_name, device_name(), "What programs call its device")
          .by_default("rdmasim0")
          .key("locked_memory", &Host::locked_memory, size(0, std::uint64_t{1} << 48),
               "Each program's `ulimit -l`, which its regions and queues count against; by default none")
          .key("scripted", &Host::scripted, boolean(), "It has no stack, and only awaits and sends packets")
          .by_default("false")
          .key("steps", set_steps, step_list(), "What it does, in order")
          .finally(complete)
          .type();
  return {record.shape, [record](const Node& node, const Scope& scope) {
            return record.read(*with_profile_keys(node), scope);
          }};
}

}  // namespace rdmasim::scenarios
