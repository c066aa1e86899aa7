#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/explain/glossary.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/library.h"
#include "models/base/text.h"

namespace rdmasim::cli {
namespace {

constexpr char kScenarios[] = "scenarios";

Json items_about(const std::string& subject) {
  Json items = Json::array();
  if (subject == kScenarios) {
    for (const LibraryScenario& scenario : library_scenarios()) {
      items.push_back({{"name", base::printable(scenario.name)},
                       {"subject", subject},
                       {"meaning", base::printable(scenario.description())},
                       {"file", scenario.path}});
    }
  }
  for (const analysis::Term& term : analysis::glossary()) {
    if (term.subject != subject || !term.is_modelled) continue;
    items.push_back({{"name", term.name}, {"subject", subject}, {"meaning", term.meaning}});
    if (!term.rule.empty()) items.back()["rule"] = term.rule;
  }
  return items;
}

}  // namespace

std::vector<std::string> list_subjects() {
  std::vector<std::string> subjects{kScenarios};
  for (const analysis::Term& term : analysis::glossary()) {
    if (term.is_modelled && term.subject != subjects.back()) subjects.push_back(term.subject);
  }
  return subjects;
}

Exit list(const std::string& subject, bool json) {
  const Json items = items_about(subject);
  if (items.empty())
    throw scenarios::InputError({}, scenarios::unknown_name("subject", subject, list_subjects()));
  if (json) {
    print_json({{"format", kJsonFormat}, {subject, items}});
    return Exit::kHeld;
  }
  std::size_t width = 0;
  for (const Json& item : items) width = std::max(width, item["name"].get<std::string>().size());
  for (const Json& item : items)
    print(fmt::format("{:<{}}  {}\n", item["name"].get<std::string>(), width,
                      item["meaning"].get<std::string>()));
  return Exit::kHeld;
}

}  // namespace rdmasim::cli
