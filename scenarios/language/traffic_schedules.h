#pragma once

#include "scenarios/language/traffic_patterns.h"

// Expands the entries of `traffic` whose flows wait for one another as a job: collectives, GOAL schedules and
// htsim's matrices. Each of these fills in the plan's last job, and throws InputError.
namespace rdmasim::scenarios {

void add_collective(const TrafficEntry& entry, const std::vector<fabric::NodeId>& ranks, TrafficPlan& plan);
// For the older patterns that are collectives too, but whose flows are plain ones.
void note_bandwidth_bytes(const TrafficEntry& entry, std::size_t ranks, Job& job);

void add_goal_schedule(const TrafficEntry& entry, const std::vector<fabric::NodeId>& ranks,
                       TrafficPlan& plan);
void add_htsim_matrix(const TrafficEntry& entry, const std::vector<fabric::NodeId>& ranks, const Scope& scope,
                      TrafficPlan& plan);

// Gives the shape requests that carry so many bytes in all, which takes several above 2 GiB.
void divide_into_requests(std::uint64_t bytes, FlowShape& shape, std::vector<Remark>& warnings);

}  // namespace rdmasim::scenarios
