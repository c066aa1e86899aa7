#include "scenarios/language/traffic_jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "scenarios/language/cycles.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

class JobNames {
 public:
  explicit JobNames(const std::vector<Job>& jobs) {
    for (JobId id = 0; id < jobs.size(); ++id) {
      if (!jobs[id].name.empty()) ids_.emplace(jobs[id].name, id);
    }
  }

  // Returns the first job with that name.
  JobId find(const Name& name) const {
    if (const auto found = ids_.find(name.text); found != ids_.end()) return found->second;
    if (ids_.empty())
      throw InputError(name.where, fmt::format("no entry of 'traffic' has the name {}", quoted(name.text)));
    std::vector<std::string> known;
    for (const auto& [text, id] : ids_) known.emplace_back(text);
    throw InputError(name.where, unknown_name("traffic entry", name.text, known));
  }

 private:
  std::map<std::string_view, JobId> ids_;
};

}  // namespace

void link_jobs(const std::vector<NodePtr>& entries, std::vector<Job>& jobs) {
  for (JobId id = 0; id < jobs.size(); ++id) {
    if (const NodePtr given = entries[id]->find("name")) jobs[id].name = name().read(*given, {}).text;
  }
  const JobNames names(jobs);
  const Type<std::vector<Name>> name_list = one_or_more(name());
  std::vector<std::vector<JobId>> prerequisites;
  for (JobId id = 0; id < jobs.size(); ++id) {
    Job& job = jobs[id];
    if (const JobId first = job.name.empty() ? id : names.find({job.name}); first != id) {
      entries[id]->at_or_self("name").fail(
          fmt::format("the entry at {} has the name {} already", jobs[first].where.text(), quoted(job.name)));
    }
    if (const NodePtr after = entries[id]->find("after")) {
      for (const Name& earlier : name_list.read(*after, {})) job.after.push_back(names.find(earlier));
    }
    prerequisites.push_back(job.after);
  }
  const std::vector<JobId> cycle = find_cycle(prerequisites);
  if (cycle.empty()) return;
  entries[cycle.front()]->at_or_self("after").fail(
      describe_cycle(cycle, [&jobs](JobId id) -> std::string_view { return jobs[id].name; }));
}

void find_expected_jobs(Scenario& scenario) {
  const JobNames names(scenario.jobs);
  for (Expectations::JobBounds& bounds : scenario.expect.jobs) {
    bounds.job = names.find(bounds.name);
    if ((bounds.bus_bandwidth.min || bounds.bus_bandwidth.max) && scenario.jobs[bounds.job].bus_bytes == 0)
      throw InputError(bounds.name.where,
                       quoted(bounds.name.text) + " is not a collective, so it has no bus bandwidth");
  }
}

}  // namespace rdmasim::scenarios
