#include "analysis/fuzz/plan.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "scenarios/language/loader.h"

namespace rdmasim::analysis {

std::string Plan::difference_from(const Plan& other) const {
  const std::pair<bool, std::string_view> parts[] = {{is_exhaustive != other.is_exhaustive, "command"},
                                                     {scenario != other.scenario, "scenario"},
                                                     {is_on_wire != other.is_on_wire, "--backend"},
                                                     {seed != other.seed, "--seed"},
                                                     {lanes != other.lanes, "--lanes"},
                                                     {classes != other.classes, "choice of faults"},
                                                     {max_faults != other.max_faults, "--max-faults"},
                                                     {delays != other.delays, "--delays"}};
  for (const auto& [differs, part] : parts) {
    if (differs) return std::string(part);
  }
  return {};
}

scenarios::NodePtr searchable(const scenarios::NodePtr& resolved) {
  constexpr sim::Time kUsualLimit = 3600 * sim::kSecond;
  const auto scalar = [&resolved](const char* text) { return scenarios::make_scalar(text, resolved->where); };
  scenarios::NodePtr document = without_entry(*without_entry(*resolved, "params"), "expect");
  if (scenarios::read_scenario(resolved).time_limit <= kUsualLimit)
    document = without_entry(*document, "time_limit");
  const scenarios::NodePtr expect = resolved->find("expect");
  if (const scenarios::NodePtr rules = expect ? expect->find("violations") : nullptr)
    document = with_entry(*document, scalar("expect"),
                          with_entry({.where = expect->where}, scalar("violations"), rules));
  return with_entry(*document, scalar("rules_only"), scalar("true"));
}

nlohmann::ordered_json plan_json(const Plan& plan) {
  nlohmann::ordered_json json = {
      {"format", kCampaignFormat}, {"command", plan.is_exhaustive ? "explore" : "fuzz"},
      {"name", plan.name},         {"backend", plan.is_on_wire ? "wire" : "sim"},
      {"lanes", plan.lanes},       {"shard", {{"index", plan.shard.index}, {"count", plan.shard.count}}}};
  if (plan.is_exhaustive) {
    json["max_faults"] = plan.max_faults;
    json["delays_ps"] = plan.delays;
  } else {
    json["seed"] = plan.seed;
    for (const FaultClass kind : plan.classes) json["classes"].push_back(base::name_of(kFaultClasses, kind));
  }
  if (plan.runs) json["runs"] = *plan.runs;
  json["scenario"] = plan.scenario;
  return json;
}

Plan plan_from(const nlohmann::ordered_json& json) {
  if (json.at("format") != kCampaignFormat)
    throw std::invalid_argument("it has format " + json.at("format").dump() +
                                ", and this rdmasim reads format 1");
  Plan plan{.is_exhaustive = json.at("command") == "explore",
            .is_on_wire = json.at("backend") == "wire",
            .scenario = json.at("scenario"),
            .lanes = json.at("lanes"),
            .seed = json.value("seed", std::uint64_t{0}),
            .max_faults = json.value("max_faults", 0U),
            .delays = json.value("delays_ps", std::vector<sim::Time>()),
            .name = json.at("name"),
            .shard = {json.at("shard").at("index"), json.at("shard").at("count")}};
  const auto classes = json.value("classes", std::vector<std::string>());
  for (const auto& kind : kFaultClasses) {
    if (std::ranges::count(classes, kind.name) > 0) plan.classes.push_back(kind.value);
  }
  if (json.contains("runs")) plan.runs = json.at("runs").get<std::uint64_t>();
  if (plan.shard.index >= plan.shard.count || plan.shard.count > plan.lanes)
    throw std::invalid_argument("its shard does not fit its lanes");
  return plan;
}

}  // namespace rdmasim::analysis
