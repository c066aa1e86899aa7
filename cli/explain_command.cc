#include <fmt/core.h>
#include <unistd.h>

#include <boost/algorithm/string/join.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "analysis/explain/explain.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/library.h"
#include "models/base/text.h"

namespace rdmasim::cli {
namespace {

using analysis::Explanation;
using analysis::Term;

std::string full_meaning(const Term& term) {
  return term.details.empty() ? term.meaning : term.meaning + " " + term.details;
}

Json explanation_json(const Explanation& explanation) {
  const Term& term = *explanation.term;
  Json json = {{"name", term.name}, {"subject", term.subject}, {"meaning", full_meaning(term)}};
  if (!term.rule.empty()) json["rule"] = term.rule;
  if (term.number) json["number"] = *term.number;
  if (!term.causes.empty()) json["causes"] = term.causes;
  if (!term.scenario.empty()) json["scenario"] = term.scenario;
  if (explanation.first_line != 0)
    json.update({{"line", explanation.first_line}, {"count", explanation.lines}});
  for (const analysis::DumpedCqe& cqe : explanation.cqes) {
    Json fields = {{"driver", cqe.driver}};
    for (const auto& [name, value] : cqe.fields) fields[std::string(name)] = value;
    json["cqes"].push_back(std::move(fields));
  }
  return json;
}

std::string heading_of(const Explanation& explanation) {
  const Term& term = *explanation.term;
  std::string text = term.name + "  ";
  if (term.number && !term.kind.empty())
    text += fmt::format(
        term.subject.starts_with("command") ? fmt::runtime("({} {:#x}) ") : fmt::runtime("({} {}) "),
        term.kind, *term.number);
  text += full_meaning(term) + "\n";
  if (explanation.first_line == 0) return text;
  const std::string again = explanation.lines > 1 ? fmt::format(", and {} more", explanation.lines - 1) : "";
  return text + fmt::format("  In line {}{}\n", explanation.first_line, again);
}

std::string explanations_text(const std::vector<Explanation>& explanations) {
  std::string text;
  std::string_view last_causes;
  for (const Explanation& explanation : explanations) {
    const Term& term = *explanation.term;
    text += (text.empty() ? "" : "\n") + heading_of(explanation);
    for (const analysis::DumpedCqe& cqe : explanation.cqes) {
      text += fmt::format("  An error CQE of {}:\n", cqe.driver);
      for (const auto& [name, value] : cqe.fields) text += fmt::format("    {:<19}{}\n", name, value);
    }
    // A vendor code follows its status, and has the same causes.
    if (!term.causes.empty() && std::exchange(last_causes, term.causes) == term.causes) continue;
    if (!term.causes.empty()) text += fmt::format("  Usual causes: {}.\n", term.causes);
    if (!term.scenario.empty()) text += fmt::format("  To see it: rdmasim run {}\n", term.scenario);
  }
  return text;
}

void print_explanations(const std::vector<Explanation>& explanations, bool json) {
  Json matches = Json::array();
  for (const Explanation& explanation : explanations) matches.push_back(explanation_json(explanation));
  if (json) return print_json({{"format", kJsonFormat}, {"matches", matches}});
  print(explanations.empty() ? "The log has no status, event, code or dump of RDMA that is known here.\n"
                             : explanations_text(explanations));
}

Exit explain_scenario(const std::string& name, bool json) {
  std::vector<std::string> known;
  for (const LibraryScenario& scenario : library_scenarios()) {
    known.push_back(scenario.name);
    if (base::lower_case(scenario.name) != base::lower_case(name)) continue;
    const std::string meaning =
        base::printable(fmt::format("{} ({})", scenario.description(), scenario.path));
    const Json match = {
        {"name", scenario.name}, {"subject", "scenarios"}, {"meaning", meaning}, {"file", scenario.path}};
    if (json) print_json({{"format", kJsonFormat}, {"matches", Json::array({match})}});
    if (!json) print(fmt::format("{}  {}\n", base::printable(scenario.name), meaning));
    return Exit::kHeld;
  }
  throw scenarios::InputError({}, scenarios::unknown_name("name", name, known));
}

Exit explain_standard_input(bool json) {
  // Otherwise the stream reads a character at a time.
  std::ios::sync_with_stdio(false);
  const std::vector<Explanation> explanations = analysis::explain_log(std::cin);
  print_explanations(explanations, json);
  return explanations.empty() ? Exit::kUnproved : Exit::kHeld;
}

}  // namespace

Exit explain(const std::vector<std::string>& words, bool json) {
  if (words.empty() && isatty(STDIN_FILENO) != 0)
    throw scenarios::InputError({},
                                "explain needs a name, a number or a line of a log; with '-' it reads a log");
  if (words.empty() || words == std::vector<std::string>{"-"}) return explain_standard_input(json);
  const std::string text = boost::join(words, " ");
  std::error_code unreadable;
  if (std::filesystem::is_regular_file(text, unreadable) && analysis::terms_named(text).empty())
    throw scenarios::InputError(
        {}, fmt::format("{} is a file; give a log on standard input, with '<'", scenarios::quoted(text)));
  if (text.find('/') != std::string::npos && text.find(' ') == std::string::npos)
    return explain_scenario(text, json);
  const std::vector<Explanation> explanations = analysis::explain_words(words);
  if (explanations.empty()) {
    const std::optional<std::string> near = analysis::near_miss(text);
    throw scenarios::InputError({}, fmt::format("unknown name {}{}", scenarios::quoted(text),
                                                near ? fmt::format("; did you mean '{}'?", *near) : ""));
  }
  print_explanations(explanations, json);
  return Exit::kHeld;
}

}  // namespace rdmasim::cli
