#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/base/quirks.h"
#include "models/driver/behaviour.h"
#include "models/driver/stack.h"
#include "models/fabric/config.h"
#include "models/fabric/fault_plan.h"
#include "models/hca/config.h"
#include "models/iwarp/settings.h"
#include "models/nvme/behaviour.h"
#include "models/rnic/behaviour.h"
#include "models/verbs/cm_config.h"
#include "scenarios/metrics.h"
#include "scenarios/steps.h"
#include "scenarios/traffic_plan.h"
#include "scenarios/watch.h"

// A loaded scenario: checked, with its names resolved. Any number of runs can share one.
namespace rdmasim::scenarios {

// Where a fault is written, and whether the run may pass without it.
struct FaultPlace : Location {
  bool is_optional = false;
};

struct TimedFault {
  FaultPlace where;
  sim::Time at = 0;
  sim::Time duration = sim::kNever;
  std::optional<fabric::Trigger> after;  // in place of `at`
};

struct Host {
  Location where;
  std::optional<wire::Gid> ip;
  Location ip_where;
  std::optional<std::uint32_t> link_mtu;
  const driver::Stack* stack = &driver::kLinux;
  // resolve_variation turns these into the behaviour of each part of the host.
  base::QuirkSet quirks;
  driver::Behaviour mlx4_driver;
  rnic::Behaviour iwarp_driver;
  nvme::HostBehaviour nvme_host;
  bool is_virtual_function = false;
  bool auto_disconnect = true;
  bool polls_for_commands = false;
  bool scripted = false;
  bool is_foreign = false;       // a real stack plays it
  std::vector<Name> model_keys;  // the keys given that only a simulated host has
  verbs::CmConfig cm;
  iwarp::MpaSettings mpa;
  iwarp::TcpSettings tcp;
  std::optional<nvme::TargetConfig> nvme_target;
  std::vector<FaultPlace> nvme_stall_places;  // beside the target's stalls
  hca::Config device;
  std::vector<FaultPlace> command_fault_places;  // beside the device's faults
  std::vector<FaultPlace> request_fault_places;
  std::vector<FaultPlace> resolution_fault_places;
  std::vector<TimedFault> catastrophes;
  std::vector<TimedFault> crashes;
  std::shared_ptr<const std::vector<Step>> steps;
  bool runs_programs = false;
  std::string device_name;
  std::uint16_t part_number = 0;               // of its profile
  std::optional<std::uint64_t> locked_memory;  // the limit of each program, in bytes
  std::uint64_t thread_order = 0;              // with 0, the scenario's seed alone decides it

  // No model stands behind an outsider's packets.
  bool is_outsider() const { return scripted || is_foreign; }
  bool has_unknown_data() const { return is_outsider() || runs_programs; }
};

template <class T>
struct Bounds {
  std::optional<T> min;
  std::optional<T> max;

  bool hold(T value) const { return value >= min.value_or(value) && value <= max.value_or(value); }
};

struct BinFigure;
struct PortFigureInfo;

struct Expectations {
  struct Packet {
    Location where;
    std::string text;
    fabric::Pattern pattern;
    Bounds<sim::Time> gap;
  };

  struct Count {
    Location where;
    std::optional<wire::PacketKind> kind;
    Bounds<std::uint64_t> bounds;
  };

  struct Firmware {
    Location where;
    fabric::NodeId host = 0;
    std::vector<hca::Opcode> commands;
  };

  struct Metric {
    Location where;
    const MetricInfo* metric = nullptr;
    Bounds<double> bounds;
  };

  // Bounds on the slowdown of the flows in the bin that holds `size`.
  struct Slowdown {
    Location where;
    std::uint64_t size = 0;
    std::vector<std::pair<const BinFigure*, Bounds<double>>> figures;
  };

  struct JobBounds {
    Name name;
    JobId job = 0;
    Bounds<sim::Time> time;
    Bounds<double> bus_bandwidth;
  };

  struct Port {
    Location where;
    WatchedPort port;
    const PortFigureInfo* figure = nullptr;
    Bounds<double> bounds;
  };

  std::vector<Packet> packets;
  std::vector<Count> counts;
  std::vector<Name> violations;
  std::vector<Firmware> firmware;
  std::vector<Metric> metrics;
  std::vector<Slowdown> slowdowns;
  std::vector<JobBounds> jobs;
  std::vector<Port> ports;

  // Whether the metric has a bound that allows a value above 0.
  bool allows_some(std::uint64_t Metrics::*member) const {
    return std::any_of(metrics.begin(), metrics.end(), [member](const Metric& bound) {
      return bound.metric->member == member && bound.bounds.max.value_or(1) > 0;
    });
  }
};

// Makes a scenario a case of a conformance suite, in which a script tests a device that runs rping.
struct Conformance {
  std::string clause;
  fabric::NodeId device = 0;
};

struct Scenario {
  Location where;
  std::vector<Remark> warnings;  // about its input
  std::string description;
  std::uint64_t seed = 1;
  sim::Time time_limit = 0;

  fabric::Config network;
  bool has_scale_up_links = false;  // the second port of a host reaches only its own server
  std::uint32_t path_mtu = 0;       // where the link MTUs allow it
  verbs::AhAttr path;               // service level, GRH and hop limit of every path that sets none

  std::vector<Host> hosts;  // by node
  std::vector<Flow> flows;
  std::vector<Arrivals> arrivals;
  std::vector<StormShape> storms;
  std::vector<Job> jobs;  // one for each entry of `traffic`
  FlowStatistics statistics;
  Watch watch;
  fabric::Faults faults;
  std::vector<FaultPlace> packet_fault_places;
  std::vector<FaultPlace> outage_places;
  Expectations expect;
  std::optional<Conformance> conformance;

  // If set, a step that fails is noted and the next one runs. This is for comparing runs.
  bool goes_on_after_failures = false;
  // If set, steps also go on after a failure, and only a broken rule fails the run. That includes the rules
  // on hangs and leaks.
  bool rules_only = false;

  bool has_programs() const { return std::ranges::any_of(hosts, &Host::runs_programs); }
  bool has_faults_after_packets() const {
    const auto waits = [](const auto& fault) { return fault.after.has_value(); };
    return std::ranges::any_of(faults.outages, waits) || std::ranges::any_of(hosts, [&](const Host& host) {
             return std::ranges::any_of(host.catastrophes, waits) || std::ranges::any_of(host.crashes, waits);
           });
  }
  bool has_traffic() const { return !flows.empty() || !arrivals.empty() || !storms.empty(); }
  const std::string& name_of(fabric::NodeId node) const { return network.topology.name(node); }
  std::vector<std::string> host_names() const { return first_names(hosts.size()); }
  // Returns the names of the hosts, and then those of the switches.
  std::vector<std::string> node_names() const { return first_names(network.topology.node_count()); }

 private:
  std::vector<std::string> first_names(std::size_t count) const {
    std::vector<std::string> names;
    names.reserve(count);
    for (fabric::NodeId node = 0; node < count; ++node) names.push_back(name_of(node));
    return names;
  }
};

}  // namespace rdmasim::scenarios
