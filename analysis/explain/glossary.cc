#include "analysis/explain/glossary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "analysis/explain/symptoms.h"
#include "models/base/text.h"
#include "models/wire/nvme_capsules.h"
#include "models/wire/terminate.h"
#include "scenarios/profiles.h"
#include "scenarios/scenario.h"
#include "traces/rules/rules.h"

namespace rdmasim::analysis {
namespace {

using Terms = std::vector<Term>;

// The prefixes of C headers, each with the subject of its names.
constexpr std::pair<std::string_view, std::string_view> kPrefixes[] = {{"ibv_wc_", "statuses"},
                                                                       {"ib_wc_", "statuses"},
                                                                       {"ibv_event_", "events"},
                                                                       {"ib_event_", "events"},
                                                                       {"rdma_cm_event_", "events"},
                                                                       {"mlx4_cmd_", "commands"},
                                                                       {"cmd_stat_", "command-statuses"},
                                                                       {"nvme_sc_", "nvme-statuses"},
                                                                       {"nvme_rdma_cm_", "nvme-statuses"},
                                                                       {"mlx4_cqe_syndrome_", "syndromes"},
                                                                       {"mlx5_cqe_syndrome_", "syndromes"}};

template <class Table>
void add_names(Terms& terms, const std::string& subject, const Table& table) {
  for (const auto& row : table) terms.push_back({subject, std::string(row.name), std::string(row.meaning)});
}

template <class Table>
void add_codes(Terms& terms, const std::string& subject, const Table& table, std::string_view kind) {
  for (const auto& row : table) {
    terms.push_back({subject, std::string(row.name), std::string(row.meaning),
                     static_cast<std::uint32_t>(row.value), kind});
  }
}

// The meaning then begins with the number.
template <class Table>
void add_numbered(Terms& terms, const std::string& subject, const Table& table, std::string_view kind) {
  for (const auto& row : table) {
    const auto number = static_cast<std::uint32_t>(row.value);
    terms.push_back(
        {subject, std::string(row.name), fmt::format("{} {:#x}: {}", kind, number, row.meaning), number});
  }
}

// These codes have no names but their numbers.
template <class Table>
void add_nameless(Terms& terms, const std::string& subject, const Table& table, std::string_view kind,
                  bool is_hex) {
  for (const auto& row : table) {
    const auto number = static_cast<std::uint32_t>(row.value);
    terms.push_back({subject, is_hex ? fmt::format("{:#x}", number) : std::to_string(number),
                     fmt::format("{}: {}", kind, row.name), number});
  }
}

void add_quirks_and_rules(Terms& terms) {
  for (const base::QuirkInfo& quirk : base::kQuirks) {
    const std::string rule = quirk.rule.empty() ? "" : fmt::format(" It breaks {}.", quirk.rule);
    terms.push_back({.subject = "quirks",
                     .name = std::string(quirk.name),
                     .meaning = fmt::format("{}{} Source: {}.", quirk.meaning, rule, quirk.source),
                     .rule = quirk.rule,
                     .scenario = fmt::format("quirks/{}", quirk.name)});
  }
  for (const traces::RuleInfo& rule : traces::all_rules()) {
    std::vector<std::string> quirks;
    for (const base::QuirkInfo& quirk : base::kQuirks) {
      if (quirk.rule == rule.name) quirks.emplace_back(quirk.name);
    }
    Term term{"rules", std::string(rule.name), fmt::format("{} ({})", rule.meaning, rule.clause)};
    term.details = fmt::format("{}.", traces::proof_text(rule.proof));
    if (!quirks.empty()) {
      term.details +=
          fmt::format(" To see it broken, give a host the quirk {}.", base::join_words(quirks, "or"));
      term.scenario = "quirks/" + quirks.front();
    }
    terms.push_back(std::move(term));
  }
}

void add_other_errnos(Terms& terms) {
  for (int error = 1; error <= EHWPOISON; ++error) {
    const char* const name = strerrorname_np(error);
    if (name == nullptr || base::has_name(verbs::kErrors, error)) continue;
    terms.push_back({.subject = "errors",
                     .name = name,
                     .meaning = strerrordesc_np(error),
                     .number = error,
                     .kind = "errno",
                     .is_modelled = false});
  }
}

Terms make_glossary() {
  Terms terms;
  add_quirks_and_rules(terms);
  add_names(terms, "profiles", scenarios::kProfiles);
  add_names(terms, "departures", base::kDepartures);
  add_names(terms, "packets", wire::kPacketKinds);
  add_codes(terms, "statuses", verbs::kWcStatuses, "completion status");
  add_codes(terms, "events", verbs::kCmEvents, "rdma_cm event");
  add_codes(terms, "events", verbs::kAsyncEvents, "asynchronous event");
  // Only the simulator counts this among the asynchronous events.
  std::ranges::find(terms, "CQ_EVENT", &Term::name)->number.reset();
  add_codes(terms, "commands", hca::kOpcodes, "mlx4 command");
  add_codes(terms, "command-statuses", hca::kStatuses, "mlx4 command status");
  for (Term& term : terms) {
    if (term.meaning.starts_with("No status")) term.number.reset();
  }
  add_codes(terms, "errors", verbs::kErrors, "errno");
  add_other_errnos(terms);
  add_nameless(terms, "rejects", wire::kRejectReasons, "Reject reason", false);
  add_numbered(terms, "apr-statuses", wire::kAprStatuses, "APR status");
  add_nameless(terms, "sidr-statuses", wire::kSidrStatuses, "SIDR status", false);
  add_numbered(terms, "nvme-statuses", wire::kNvmeRefusals, "NVMe reject status");
  add_numbered(terms, "nvme-statuses", wire::kNvmeStatuses, "NVMe command status");
  add_nameless(terms, "naks", wire::kNaks, "NAK syndrome", true);
  add_nameless(terms, "terminates", wire::kTerminateCauses, "Terminate's layer, type and code", true);
  add_names(terms, "metrics", scenarios::kMetrics);
  add_symptoms(terms);
  return terms;
}

template <class Predicate>
const Term* first_term(std::string_view subject, Predicate fits) {
  const auto term = std::ranges::find_if(
      glossary(), [&](const Term& each) { return each.subject == subject && fits(each); });
  return term == glossary().end() ? nullptr : &*term;
}

std::multimap<std::string, const Term*, std::less<>> index_by_name() {
  std::multimap<std::string, const Term*, std::less<>> index;
  for (const Term& term : glossary()) {
    index.emplace(base::lower_case(term.name), &term);
    for (const std::string_view name : term.other_names) index.emplace(base::lower_case(name), &term);
  }
  return index;
}

}  // namespace

const std::vector<Term>& glossary() {
  static const Terms terms = make_glossary();
  return terms;
}

const Term* term_named(std::string_view subject, std::string_view name) {
  return first_term(subject, [name](const Term& term) { return term.name == name; });
}

const Term* term_numbered(std::string_view subject, std::uint32_t number) {
  return first_term(subject, [number](const Term& term) { return term.number == number; });
}

std::vector<const Term*> terms_named(std::string_view name) {
  static const auto index = index_by_name();
  std::string wanted = base::lower_case(name);
  std::string_view subject;
  for (const auto& [prefix, its_subject] : kPrefixes) {
    if (!wanted.starts_with(prefix)) continue;
    wanted.erase(0, prefix.size());
    subject = its_subject;
  }
  std::vector<const Term*> terms;
  for (auto [entry, end] = index.equal_range(wanted); entry != end; ++entry) {
    if (subject.empty() || entry->second->subject == subject) terms.push_back(entry->second);
  }
  return terms;
}

}  // namespace rdmasim::analysis
