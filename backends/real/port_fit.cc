#include "backends/real/port_fit.h"

#include <algorithm>
#include <functional>

#include "scenarios/language/loader.h"
#include "scenarios/variation.h"

namespace rdmasim::backends {
namespace {

using scenarios::Location;
using scenarios::QpSettings;
using scenarios::Scenario;
using SettingsTest = std::function<bool(const QpSettings&, bool must_succeed)>;

std::optional<Location> find_settings(const Scenario& scenario, const SettingsTest& is_sought) {
  std::optional<Location> found;
  const auto look_at = [&](const auto* step, const Location& where) {
    if (found || step == nullptr) return;
    const std::string_view expected = step->expect.name;
    if (is_sought(step->settings, expected.empty() || expected == "OK" || step->expect.is_any()))
      found = where;
  };
  for (const scenarios::Host& host : scenario.hosts) {
    if (!host.steps) continue;
    for_each_step(*host.steps, [&look_at](const scenarios::Step& step) {
      look_at(std::get_if<scenarios::PairStep>(&step.action), step.where);
      look_at(std::get_if<scenarios::ModifyQpStep>(&step.action), step.where);
    });
  }
  for (const scenarios::Flow& flow : scenario.flows) {
    if (!found && is_sought(flow.shape->settings, true)) found = flow.shape->where;
  }
  for (const scenarios::Arrivals& arrivals : scenario.arrivals) {
    if (!found && is_sought(arrivals.shape.settings, true)) found = arrivals.shape.where;
  }
  return found;
}

}  // namespace

Scenario load_for_port(scenarios::CommandFiles& files, const std::string& text, const std::string& source,
                       std::vector<std::string> overrides, const std::string& transport, bool needs_grh) {
  overrides.push_back("network.transport=" + transport);
  Scenario scenario = scenarios::read_scenario(scenarios::resolve_document(files, text, source, overrides));
  if (needs_grh) scenario.path.is_global = true;
  for (scenarios::Host& host : scenario.hosts) {
    host.is_virtual_function = needs_grh;
    scenarios::resolve_variation(host);
  }
  return scenario;
}

std::optional<Location> find_use_of_second_port(const Scenario& scenario) {
  return find_settings(scenario, [&scenario](const QpSettings& settings, bool must_succeed) {
    const verbs::QpAttr values = settings.values();
    // Only InfiniBand has alternate paths. One leads from port 2 to port 2 unless the step says otherwise.
    const bool has_alternate = settings.has(verbs::attr::kAltPath) && scenario.network.is_infiniband();
    const bool alternate_needs_it = values.alt_port_num == 2 || settings.alternate.port == 2;
    return must_succeed &&
           (values.port_num == 2 || settings.primary.port == 2 || (has_alternate && alternate_needs_it));
  });
}

std::optional<Location> find_path_mtu_above(const Scenario& scenario, std::uint32_t mtu) {
  return find_settings(scenario, [mtu](const QpSettings& settings, bool must_succeed) {
    return must_succeed && settings.has(verbs::attr::kPathMtu) && settings.values().path_mtu > mtu;
  });
}

std::optional<Location> find_given_lid(const Scenario& scenario) {
  return find_settings(scenario, [](const QpSettings& settings, bool must_succeed) {
    return must_succeed && std::ranges::any_of(settings.given, [](const QpSettings::Given& one) {
             return one.field->name.ends_with(".dlid");
           });
  });
}

std::optional<Location> find_withdrawn_request(const Scenario& scenario) {
  const std::string_view rejected = base::name_of(verbs::kCmEvents, verbs::CmEventType::kRejected);
  std::optional<Location> found;
  for (const scenarios::Host& host : scenario.hosts) {
    if (!host.steps) continue;
    for_each_step(*host.steps, [&](const scenarios::Step& step) {
      const auto* const answer = std::get_if<scenarios::AnswerStep>(&step.action);
      if (!found && answer != nullptr && answer->after > 0 && answer->expect.name == rejected)
        found = step.where;
    });
  }
  return found;
}

}  // namespace rdmasim::backends
