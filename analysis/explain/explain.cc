#include "analysis/explain/explain.h"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <sstream>

#include "analysis/explain/log_line.h"
#include "models/base/number.h"
#include "models/base/text.h"
#include "models/verbs/completion.h"
#include "scenarios/yaml/location.h"

namespace rdmasim::analysis {
namespace {

constexpr std::size_t kMostDumps = 4;

std::string_view plain_wording(std::string_view wording) {
  return wording.substr(wording.starts_with('=') ? 1 : 0);
}

std::vector<const Term*> terms_with_number(const std::string& text) {
  const bool is_errno = text.starts_with('-');
  auto number = base::decimal_or_hex_in<std::uint32_t>(text.substr(is_errno ? 1 : 0));
  if (!number && text.size() == 2) number = base::number_in<std::uint32_t>(text, 16);
  std::vector<const Term*> terms;
  for (const Term& term : glossary()) {
    if (number && term.number == number && (!is_errno || term.subject == "errors")) terms.push_back(&term);
  }
  return terms;
}

// Returns the terms that the whole text stands for.
std::vector<const Term*> terms_for(const std::string& given) {
  const std::string text = base::lower_case(boost::trim_copy_if(given, boost::is_any_of(" \t\r\n\"'(),:;.")));
  if (std::vector<const Term*> terms = terms_with_number(text); !terms.empty()) return terms;
  std::vector<const Term*> terms = terms_named(text.substr(text.starts_with("-e") ? 1 : 0));
  for (const Term& term : glossary()) {
    const bool is_worded = std::ranges::any_of(term.wordings, [&text](std::string_view wording) {
      return base::lower_case(plain_wording(wording)) == text;
    });
    if (is_worded && std::ranges::count(terms, &term) == 0) terms.push_back(&term);
  }
  return terms;
}

std::vector<Explanation> explain_lines(std::istream& lines, bool is_about_rdma) {
  std::vector<Explanation> all;
  CqeDumpReader dumps;
  std::uint64_t number = 0;
  const auto note = [&](const Term* term) -> Explanation& {
    auto known = std::ranges::find(all, term, &Explanation::term);
    if (known == all.end()) known = all.insert(all.end(), {.term = term, .first_line = number});
    ++known->lines;
    return *known;
  };
  for (std::string line; std::getline(lines, line);) {
    ++number;
    for (const Term* term : terms_in_line(line, is_about_rdma)) note(term);
    for (DumpedCqe& cqe : dumps.read(line)) {
      const Term* const vendor_code = term_numbered("vendor-codes", cqe.vendor_code);
      Explanation& status =
          note(term_named("statuses", verbs::error_status_for(transport::Syndrome{cqe.syndrome}).name));
      if (status.cqes.size() < kMostDumps) status.cqes.push_back(std::move(cqe));
      if (vendor_code != nullptr) note(vendor_code);
    }
  }
  return all;
}

std::vector<Explanation> as_explanations(const std::vector<const Term*>& terms) {
  std::vector<Explanation> all;
  for (const Term* term : terms) {
    if (std::ranges::count(all, term, &Explanation::term) == 0) all.push_back({term});
  }
  return all;
}

}  // namespace

std::vector<Explanation> explain_words(const std::vector<std::string>& words) {
  const std::string text = boost::join(words, " ");
  if (const std::vector<const Term*> terms = terms_for(text); !terms.empty()) return as_explanations(terms);
  std::istringstream lines(text);
  std::vector<Explanation> pasted = explain_lines(lines, true);
  for (Explanation& explanation : pasted) explanation.first_line = 0;
  // The bytes of a dump are numbers too.
  if (std::ranges::any_of(pasted, [](const Explanation& each) { return !each.cqes.empty(); })) return pasted;
  std::vector<const Term*> listed;
  for (const std::string& word : words) {
    const std::vector<const Term*> terms = terms_for(word);
    if (terms.empty()) return pasted;
    listed.insert(listed.end(), terms.begin(), terms.end());
  }
  return as_explanations(listed);
}

std::vector<Explanation> explain_log(std::istream& log) {
  return explain_lines(log, false);
}

std::optional<std::string> near_miss(const std::string& text) {
  constexpr std::size_t kLongestName = 80;
  if (text.empty() || text.size() > kLongestName || std::isalpha(static_cast<unsigned char>(text[0])) == 0)
    return std::nullopt;
  std::optional<std::string> nearest;
  std::size_t fewest_edits = std::min<std::size_t>(text.size() / 6, 3) + 1;
  const auto consider = [&](std::string_view candidate) {
    const std::size_t edits = scenarios::edits_between(text, candidate);
    if (edits >= fewest_edits) return;
    fewest_edits = edits;
    nearest = candidate;
  };
  for (const Term& term : glossary()) {
    consider(term.name);
    if (term.subject == "statuses") consider("IBV_WC_" + term.name);
    std::ranges::for_each(term.other_names, consider);
    for (const std::string_view wording : term.wordings) consider(plain_wording(wording));
  }
  return nearest;
}

}  // namespace rdmasim::analysis
