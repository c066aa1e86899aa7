#include "scenarios/language/loader.h"

#include <fmt/core.h>

#include <map>

#include "scenarios/language/conformance_keys.h"
#include "scenarios/language/cross_checks.h"
#include "scenarios/language/exec_gate.h"
#include "scenarios/language/flow_statistics_keys.h"
#include "scenarios/language/included_files.h"
#include "scenarios/language/keys.h"
#include "scenarios/language/network_plan.h"
#include "scenarios/language/scalars.h"
#include "scenarios/language/traffic_jobs.h"
#include "scenarios/language/watch_keys.h"
#include "scenarios/yaml/document.h"
#include "scenarios/yaml/overrides.h"
#include "scenarios/yaml/params.h"

namespace rdmasim::scenarios {
namespace {

using fabric::NodeId;

struct Document {
  std::string description;
  std::uint64_t seed = 0;
  sim::Time time_limit = 0;
  bool rules_only = false;
  Host defaults;
  std::vector<MapEntry<NodeId, Host>> hosts;
  TrafficPlan traffic;
  FlowStatistics statistics;
  Watch watch;
  std::vector<Fault> faults;
  Expectations expect;
  std::optional<Conformance> conformance;
};

struct Language {
  Type<NetworkPlan> network = network_keys();
  Type<Host> one_host = host_keys();
  Type<Document> document = describe();

  Type<Document> describe() const {
    return Record<Document>("scenario")
        .key("description", &Document::description, text(), "What it shows, in a line")
        .key("seed", &Document::seed, bits(64), "All randomness follows from it")
        .by_default("1")
        .unkept_key("params", map_of(name(), anything()),
                    "Values to use as `${name}` and to change with `--set`")
        .key("time_limit", &Document::time_limit, duration(),
             "In virtual time; reaching it fails the run. With programs the default is twice as long")
        .by_default("60min")
        .key("rules_only", &Document::rules_only, boolean(),
             "Judge as `fuzz` does: a step may fail or wait for ever, and hangs and leaks break rules")
        .by_default("false")
        .key_read_earlier("network", network.shape, "The links and switches")
        .key("defaults", &Document::defaults, one_host, "Host keys that apply to every host")
        .key("hosts", &Document::hosts, map_of(host(), one_host),
             "Hosts by name; those not named are h0, h1 and so on")
        .key("traffic", &Document::traffic, traffic_list(),
             "RC flows on QPs that are already connected, NVMe loads and connection storms")
        .key("statistics", &Document::statistics, flow_statistics_keys(),
             "Which flows are measured, and how they are grouped by size")
        .key("watch", &Document::watch, watch_keys(),
             "Ports whose queue, rate and pause time to record, and QPs whose rate, window and round trip")
        .key("faults", &Document::faults, list_of(fault_keys()), "What goes wrong")
        .key("expect", &Document::expect, expectation_keys(), "What must hold when the run ends")
        .key("conformance", &Document::conformance, conformance_keys(),
             "Makes it a test of a device that runs rping")
        .type();
  }
};

const Language& language() {
  static const Language instance;
  return instance;
}

NodePtr with_overrides(NodePtr root, const std::vector<std::string>& overrides) {
  std::vector<std::string> top_keys;
  for (const Key& key : scenario_shape().keys) top_keys.push_back(key.name);
  for (const std::string& assignment : overrides) root = apply_override(root, assignment, top_keys);
  return root;
}

NodePtr with_host_defaults(const NodePtr& root) {
  const NodePtr defaults = root->find("defaults");
  const NodePtr hosts = root->find("hosts");
  if (!defaults || !hosts) return root;
  check_keys(*defaults, *language().one_host.shape);
  Node filled = *hosts;
  for (Node::Entry& entry : filled.entries) entry.value = merged(defaults, entry.value);
  return with_entry(*root, make_scalar("hosts", hosts->where), make_node(std::move(filled)));
}

std::vector<Name> host_names(const Node& root) {
  std::vector<Name> names;
  const NodePtr hosts = root.find("hosts");
  if (!hosts) return names;
  if (!hosts->is_map() && !hosts->is_null())
    hosts->fail("expected a map of hosts by name, but this is " + hosts->described());
  for (const Node::Entry& entry : hosts->entries) names.push_back(name().read(*entry.key, {}));
  return names;
}

Scope scope_of(const Scenario& scenario, const Node& root, std::vector<Remark>& warnings) {
  const fabric::Config& network = scenario.network;
  Scope scope{.network = &network, .warnings = &warnings, .has_scale_up_links = scenario.has_scale_up_links};
  for (NodeId node = 0; node < network.topology.node_count(); ++node) {
    const std::string& name = network.topology.name(node);
    if (scope.nodes.emplace(name, node).second) continue;
    root.at_or_self("hosts").at_or_self(name).fail(quoted(name) +
                                                   " is the name of one of the topology's switches");
  }
  return scope;
}

void assign_addresses(Scenario& scenario, const NetworkPlan& plan) {
  std::optional<bool> ipv6;
  if (plan.ip_version) ipv6 = *plan.ip_version == 6;
  std::map<wire::Gid, NodeId> owners;
  for (NodeId node = 0; node < scenario.hosts.size(); ++node) {
    const Host& host = scenario.hosts[node];
    if (!host.ip) continue;
    if (!ipv6) ipv6 = !wire::is_ipv4(*host.ip);
    if (*ipv6 == wire::is_ipv4(*host.ip)) {
      throw InputError(host.ip_where, fmt::format("this network is IPv{}, and all hosts must use one version",
                                                  *ipv6 ? 6 : 4));
    }
    if (const auto [owner, is_new] = owners.emplace(*host.ip, node); !is_new) {
      throw InputError(host.ip_where,
                       fmt::format("{} has this address too", quoted(scenario.name_of(owner->second))));
    }
    scenario.network.hosts[node].ip = host.ip;
  }
  scenario.network.ipv6 = ipv6.value_or(false);
}

void add_nvme_load(Scenario& scenario, const NvmeLoad& load) {
  std::optional<nvme::TargetConfig>& target = scenario.hosts[load.target].nvme_target;
  if (!target) target = nvme::TargetConfig{.max_queue_size = wire::kNvmeLargestQueue};
  if (scenario.hosts[load.target].scripted)
    throw InputError(load.where, "a scripted host has no stack to run a target on");
  for (const NodeId id : load.initiators) {
    if (scenario.hosts[id].steps)
      throw InputError(
          load.where,
          fmt::format("{} has steps already; add nvme_connect and nvme_read or nvme_write to those",
                      quoted(scenario.name_of(id))));
    scenario.hosts[id].steps = load.steps;
  }
}

void choose_paths(Scenario& scenario, const NetworkPlan& plan, const Node& root) {
  const bool infiniband = scenario.network.is_infiniband();
  const std::uint32_t fits = scenario.network.largest_path_mtu(plan.link_mtu);
  if (fits == 0 && plan.transport == NetworkPlan::Transport::kRoce)
    root.at_or_self("network").at_or_self("link_mtu").fail("it is too small for this network's headers");
  if (plan.transport == NetworkPlan::Transport::kRoce && plan.path_mtu > fits) {
    root.at_or_self("network")
        .at_or_self("path_mtu")
        .fail(fmt::format("a path MTU of {} does not fit the link MTU of {}; the largest that does is {}",
                          *plan.path_mtu, plan.link_mtu, fits));
  }
  for (NodeId node = 0; node < scenario.hosts.size(); ++node) {
    scenario.network.hosts[node].link_mtu = scenario.hosts[node].link_mtu.value_or(plan.link_mtu);
  }
  scenario.path_mtu = plan.path_mtu.value_or(wire::kLargestPathMtu);
  scenario.path.is_global =
      !infiniband || plan.grh || std::ranges::any_of(scenario.hosts, &Host::is_virtual_function);
  scenario.path.sl = plan.vlan ? plan.vlan->priority : 0;
}

}  // namespace

const Shape& scenario_shape() {
  return *language().document.shape;
}

NodePtr resolve_document(CommandFiles& files, const std::string& text, const std::string& source,
                         const std::vector<std::string>& overrides) {
  NodePtr root = parse_yaml(text, source);
  if (root->is_null()) root->fail("the scenario is empty");
  check_keys(*root, scenario_shape());
  return admit_programs(include_files(expand_params(with_overrides(root, overrides)), files), files);
}

Scenario read_scenario(const NodePtr& resolved) {
  const NodePtr root = with_host_defaults(with_rping_device(resolved));

  const NodePtr network = root->find("network");
  std::vector<Remark> warnings;
  const NetworkPlan plan =
      language().network.read(network ? *network : Node{.where = root->where}, {.warnings = &warnings});
  Scenario scenario{.where = root->where, .network = lay_out_network(plan, host_names(*root), root->where)};
  scenario.network.spreads_flows = plan.topology.spreads_flows;
  const Node& topology = root->at_or_self("network").at_or_self("topology");
  scenario.has_scale_up_links = topology.find("rails") || topology.find("simai");
  Document document = language().document.read(*root, scope_of(scenario, *root, warnings));

  scenario.warnings = std::move(warnings);
  scenario.description = std::move(document.description);
  scenario.seed = document.seed;
  scenario.time_limit = document.time_limit;
  scenario.rules_only = scenario.goes_on_after_failures = document.rules_only;
  scenario.flows = std::move(document.traffic.flows);
  scenario.arrivals = std::move(document.traffic.arrivals);
  scenario.jobs = std::move(document.traffic.jobs);
  scenario.statistics = std::move(document.statistics);
  scenario.watch = std::move(document.watch);
  scenario.storms = std::move(document.traffic.storms);
  scenario.expect = std::move(document.expect);
  scenario.conformance = std::move(document.conformance);
  scenario.hosts.assign(scenario.network.topology.host_count(), document.defaults);
  for (auto& entry : document.hosts) scenario.hosts[entry.key] = std::move(entry.value);
  // An hour is a common timeout, and a program should live to see it.
  if (scenario.has_programs() && !root->find("time_limit")) scenario.time_limit *= 2;
  for (const NvmeLoad& load : document.traffic.nvme_loads) add_nvme_load(scenario, load);
  join_nvme_subsystems(scenario);
  for (const Fault& fault : document.faults) fault(scenario);
  number_alike_faults(scenario.faults.packets);
  assign_addresses(scenario, plan);
  const hca::Sending sending = plan_sending(plan, scenario.network);
  for (Host& host : scenario.hosts) host.device.sending = sending;
  for (const WatchedFlow& flow : scenario.watch.flows)
    scenario.hosts[flow.from].device.sending.is_watched = true;
  choose_paths(scenario, plan, *root);
  check_conformance(scenario, *root);
  watch_bounded_ports(scenario);
  find_expected_jobs(scenario);
  check_references(scenario);
  check_transport(scenario);
  return scenario;
}

Scenario parse_scenario(const std::string& text, const std::string& source,
                        const std::vector<std::string>& overrides) {
  CommandFiles files;
  return read_scenario(resolve_document(files, text, source, overrides));
}

Scenario load_scenario(CommandFiles& files, const std::string& path,
                       const std::vector<std::string>& overrides) {
  return read_scenario(resolve_document(files, files.read(path), path, overrides));
}

}  // namespace rdmasim::scenarios
