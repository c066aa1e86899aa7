#include "analysis/explain/symptoms.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "analysis/explain/completion_symptoms.h"
#include "analysis/explain/connection_symptoms.h"
#include "models/verbs/completion.h"
#include "sim/invariant.h"

namespace rdmasim::analysis {
namespace {

std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items;
  while (!list.empty()) {
    items.push_back(list.substr(0, list.find('|')));
    list.remove_prefix(std::min(list.size(), items.back().size() + 1));
  }
  return items;
}

Term& term_in(std::vector<Term>& terms, std::string_view subject, std::string_view name) {
  const auto term = std::ranges::find_if(
      terms, [&](const Term& each) { return each.subject == subject && each.name == name; });
  sim::invariant(term != terms.end(), "a symptom names no term");
  return *term;
}

void describe_with(Term& term, const Symptom& symptom) {
  term.other_names = items_of(symptom.other_names);
  term.wordings = items_of(symptom.wordings);
  term.scenario = symptom.scenario;
  term.causes = symptom.causes;
}

void describe_all(std::vector<Term>& terms, std::string_view subject, std::span<const Symptom> symptoms) {
  for (const Symptom& symptom : symptoms) {
    for (const std::string_view name : items_of(symptom.names))
      describe_with(term_in(terms, subject, name), symptom);
  }
}

// Adds a code that stands for a completion status, and has its causes.
Term& add_code_for(std::vector<Term>& terms, std::string_view status, Term code) {
  const Term& original = term_in(terms, "statuses", status);
  code.causes = original.causes;
  code.scenario = original.scenario;
  return terms.emplace_back(std::move(code));
}

void add_codes_of_statuses(std::vector<Term>& terms) {
  for (const verbs::WcStatusInfo& status : verbs::kWcStatuses) {
    if (status.value == verbs::WcStatus::kSuccess || status.value == verbs::WcStatus::kGeneralErr) continue;
    const auto syndrome = static_cast<std::uint8_t>(status.syndrome);
    Term& term = add_code_for(
        terms, status.name,
        {"syndromes", fmt::format("{:#x}", syndrome),
         fmt::format("CQE syndrome of mlx4 and mlx5 for {}: {}", status.name, status.meaning), syndrome});
    if (const auto* const own = base::row_with(kSyndromeNames, syndrome)) term.other_names = {own->name};
  }
  for (const auto& [code, status, source] : kVendorCodes) {
    add_code_for(
        terms, status,
        {"vendor-codes", fmt::format("{:#x}", code),
         fmt::format("Vendor code {} of a ConnectX: undocumented, but seen with {} {}", code, status, source),
         code});
  }
  for (const auto& [number, status, no_meaning] : kIllumosStatuses) {
    const Term& original = term_in(terms, "statuses", status);
    add_code_for(
        terms, status,
        {"illumos-statuses", std::to_string(number),
         fmt::format("Completion status of illumos: {}, which is {}", original.other_names.front(), status),
         number});
  }
}

}  // namespace

void add_symptoms(std::vector<Term>& terms) {
  for (const auto& [number, name, meaning] : kOtherStatuses) {
    terms.push_back({"statuses", std::string(name), std::string(meaning), number, "completion status"});
    terms.back().is_modelled = false;
  }
  describe_all(terms, "statuses", kStatusSymptoms);
  describe_all(terms, "events", kAsyncSymptoms);
  describe_all(terms, "events", kCmEventSymptoms);
  describe_all(terms, "rejects", kRejectSymptoms);
  for (std::size_t i = 0; i < std::size(kIllumosRejects); ++i)
    term_in(terms, "rejects", std::to_string(i + 1)).other_names.push_back(kIllumosRejects[i]);
  describe_all(terms, "errors", kErrnoSymptoms);
  describe_all(terms, "naks", kNakSymptoms);
  describe_all(terms, "command-statuses", kCommandSymptoms);
  describe_all(terms, "nvme-statuses", kNvmeSymptoms);
  add_codes_of_statuses(terms);
  for (const auto& [symptom, name, meaning] : kNvmeMessages)
    describe_with(terms.emplace_back(Term{"messages", std::string(name), std::string(meaning)}), symptom);
}

}  // namespace rdmasim::analysis
