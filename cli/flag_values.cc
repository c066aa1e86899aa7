#include "cli/flag_values.h"

#include <sched.h>

#include <algorithm>

#include "scenarios/language/network_plan.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::cli {
namespace {

// `names` are by node.
fabric::NodeId node_among(const std::vector<std::string>& names, std::string_view what,
                          const std::string& flag, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) refuse_flag(flag, scenarios::unknown_name(what, name, names));
  return static_cast<fabric::NodeId>(found - names.begin());
}

}  // namespace

void refuse_flag(const std::string& flag, const std::string& why) {
  throw scenarios::InputError(scenarios::Location::whole(flag), why);
}

sim::Time positive_time(const std::string& flag, const std::string& text) {
  const sim::Time time = flag_value(scenarios::duration(), flag, text);
  if (time == 0) refuse_flag(flag, "it must be above 0");
  return time;
}

fabric::NodeId host_named(const scenarios::Scenario& scenario, const std::string& flag,
                          const std::string& name) {
  return node_among(scenario.host_names(), "host", flag, name);
}

std::pair<fabric::NodeId, fabric::NodeId> link_named(const scenarios::Scenario& scenario,
                                                     const std::string& flag,
                                                     const std::vector<std::string>& ends) {
  if (ends.size() != 2) refuse_flag(flag, "expected the link's two ends, as in switch0,h0");
  const std::vector<std::string> names = scenario.node_names();
  const fabric::NodeId a = node_among(names, "host or switch", flag, ends[0]);
  const fabric::NodeId b = node_among(names, "host or switch", flag, ends[1]);
  scenarios::check_linked(scenario.network.topology, a, b, scenarios::Location::whole(flag));
  return {a, b};
}

unsigned thread_count(unsigned asked) {
  if (asked > 0) return asked;
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

}  // namespace rdmasim::cli
