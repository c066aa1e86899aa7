#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "scenarios/language/record.h"
#include "scenarios/scenario.h"

// The parts of the language, each described in its own *_keys.cc.
namespace rdmasim::scenarios {

// Which attributes a step takes.
enum class AttributeUse : std::uint8_t { kConnect, kModify, kQuery };

const Record<QpSettings>& attribute_keys(AttributeUse use);
Type<std::uint32_t> access_flags();
const Record<fabric::Pattern>& pattern_keys();

// A field's value: a number, or a name or boolean that stands for one.
Type<std::uint64_t> field_value(const wire::Field& field);

// Throws unless packets that match the pattern can have the field.
void check_field_occurs(const wire::Field& field, const fabric::Pattern& pattern, const Node& where);
// These describe the CM's addresses and byte strings. check_bytes_fit() throws unless packets of that kind
// have room for `size` bytes.
std::vector<std::string> bytes_field_names();
Type<base::Bytes> bytes_value(const std::string& field);
void check_bytes_fit(const std::string& field, std::size_t size, std::optional<wire::PacketKind> kind,
                     const Node& where);

// The value is empty for `any`.
Type<std::optional<wire::PacketKind>> packet_name();

Type<hca::Opcode> command_name();
Type<Queue> queue_name();
Type<Expected> completion_status();
const Type<std::vector<Step>>& step_list();
Type<Host> host_keys();
Type<hca::Timing> timing_keys();
Type<hca::Limits> limits_keys();
Type<nvme::TargetConfig> nvme_target_keys();
// Tells each target which others share its subsystem, and checks the paths of each `nvme_connect`.
void join_nvme_subsystems(Scenario& scenario);
Type<iwarp::MpaSettings> mpa_keys();
Type<iwarp::TcpSettings> tcp_keys();

// The steps that an `nvme` entry gives its hosts.
struct NvmeLoad {
  Location where;
  fabric::NodeId target = 0;
  std::vector<fabric::NodeId> initiators;
  std::shared_ptr<const std::vector<Step>> steps;
};

struct TrafficPlan {
  std::vector<Flow> flows;
  std::vector<Arrivals> arrivals;
  std::vector<StormShape> storms;
  std::vector<NvmeLoad> nvme_loads;
  std::vector<Job> jobs;
};
Type<FlowSizes> flow_sizes();
Type<Watch> watch_keys();
Type<TrafficPlan> traffic_list();
Type<Expectations> expectation_keys();

// A fault is a function that adds it to a scenario, once the scenario's hosts are in place.
using Fault = std::function<void(Scenario&)>;
Type<Fault> fault_keys();
// Gives a separate random stream to each of several random faults that select the same packets.
void number_alike_faults(std::vector<fabric::PacketFault>& faults);

}  // namespace rdmasim::scenarios
