#include <algorithm>
#include <set>

#include "models/base/text.h"
#include "scenarios/language/network_plan.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

using congestion::Algorithm;
using congestion::Parameter;

Type<std::uint64_t> parameter_type(const Parameter& parameter) {
  const auto at_least = [least = parameter.least](auto value, const Node& node) {
    if (static_cast<std::uint64_t>(value) < least)
      node.fail("it must be at least " + base::format_time(static_cast<sim::Time>(least)));
    return static_cast<std::uint64_t>(value);
  };
  switch (parameter.unit) {
    case Parameter::Unit::kFlag: return boolean().then(at_least);
    case Parameter::Unit::kTime: return duration(sim::kMinute).then(at_least);
    case Parameter::Unit::kRate: return rate(parameter.least);
    default: return integer(parameter.least, parameter.most);
  }
}

void use_defaults_of_dialect(congestion::Settings& settings, const Node& node, const Scope& scope) {
  const std::span<const Parameter> parameters = settings.algorithm->parameters;
  for (const auto& [name, value] : settings.dialect->defaults) {
    if (node.find(name)) continue;
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    settings.values[static_cast<std::size_t>(parameter - parameters.begin())] =
        parameter_type(*parameter).read(*make_scalar(std::string(value), node.where), scope);
  }
}

Type<congestion::Settings> settings_keys(const Algorithm& algorithm) {
  Record<congestion::Settings> record{std::string(algorithm.name)};
  if (algorithm.dialects.size() > 1) {
    record
        .key("dialect", &congestion::Settings::dialect, row_of("dialect", algorithm.dialects),
             "Whose variant; it also changes the defaults below, and those of `ecn`")
        .by_default(std::string(algorithm.dialects.front().name));
  }
  // Appending keeps the values in order, because keys are read in the order described and each has a default.
  const auto append = [](congestion::Settings& settings, std::uint64_t value) {
    settings.values.push_back(value);
  };
  for (const Parameter& parameter : algorithm.parameters)
    record.key(parameter.name, append, parameter_type(parameter), parameter.meaning)
        .by_default(std::string(parameter.usual));
  return record.finally(use_defaults_of_dialect).type({&algorithm, algorithm.dialects.data()});
}

Type<const Algorithm*> algorithm_name() {
  std::vector<std::string> names{"none"};
  for (const Algorithm* algorithm : congestion::algorithms()) names.emplace_back(algorithm->name);
  return name_among("congestion control", names).then([](std::size_t index, const Node& /*node*/) {
    return index == 0 ? nullptr : congestion::algorithms()[index - 1];
  });
}

Type<fabric::Marking> one_marking() {
  using fabric::Marking;
  return Record<Marking>("ecn")
      .key("min", &Marking::min, size(0, kLargestBuffer),
           "A packet with no more than this queued behind it is not marked")
      .by_default("150KB")
      .key("max", &Marking::max, size(0, kLargestBuffer), "One with this much always is")
      .by_default("1500KB")
      .key("probability", &Marking::probability, probability(), "Between them the chance rises to this")
      .by_default("100%")
      .key("rate", &Marking::rate, rate(),
           "The thresholds are for ports of this rate, and are scaled for others; by default they hold for "
           "all")
      .finally([](const Marking& marking, const Node& node, const Scope& /*scope*/) {
        if (marking.min > marking.max) node.fail("'min' is above 'max'");
      })
      .type();
}

Type<std::vector<fabric::Marking>> marking_keys() {
  return one_or_more(one_marking()).then([](std::vector<fabric::Marking> markings, const Node& node) {
    std::set<std::uint64_t> rates;
    for (std::size_t i = 0; i < markings.size() && markings.size() > 1; ++i) {
      if (markings[i].rate == 0 || !rates.insert(markings[i].rate).second)
        node.items[i]->fail("each entry of the list needs a 'rate' of its own");
    }
    return markings;
  });
}

}  // namespace

void add_congestion_keys(Record<NetworkPlan>& network) {
  network.key("congestion", &NetworkPlan::algorithm, algorithm_name(), "RoCE: how senders slow down")
      .by_default("none")
      .key("ecn", &NetworkPlan::markings, marking_keys(),
           "How switches mark packets, where something needs marks; by default as the algorithm's source "
           "does. In "
           "a list, each port takes the entry with the nearest `rate`");
  // Every algorithm's key is accepted whichever is chosen, so that a sweep can switch between algorithms.
  for (const Algorithm* algorithm : congestion::algorithms()) {
    const Type<congestion::Settings> settings = settings_keys(*algorithm);
    const auto keep_if_chosen = [algorithm](NetworkPlan& plan, congestion::Settings given) {
      if (plan.algorithm == algorithm) plan.congestion = std::move(given);
    };
    network.key(algorithm->name, keep_if_chosen, settings, algorithm->meaning)
        .finally([algorithm, settings](NetworkPlan& plan, const Node& /*node*/, const Scope& scope) {
          if (plan.algorithm == algorithm && plan.congestion.algorithm == nullptr)
            plan.congestion = settings.read({}, scope);
        });
  }
}

}  // namespace rdmasim::scenarios
