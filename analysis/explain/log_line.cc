#include "analysis/explain/log_line.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <string>

#include "models/base/number.h"
#include "models/base/text.h"

namespace rdmasim::analysis {
namespace {

// Logs hold any bytes, and differ in letter case.
class LogPattern : public re2::RE2 {
 public:
  explicit LogPattern(const std::string& pattern) : RE2("(?i)" + pattern, Latin1) {}

  bool is_in(std::string_view line) const { return PartialMatch({line.data(), line.size()}, *this); }

  // Returns what the first group holds at each match.
  std::vector<std::string> all_in(std::string_view line) const {
    std::vector<std::string> matches;
    re2::StringPiece rest(line.data(), line.size());
    for (std::string match; FindAndConsume(&rest, *this, &match);) matches.push_back(base::lower_case(match));
    return matches;
  }
};

class Mentions {
 public:
  Mentions(std::string_view line, bool is_about_rdma) : line_(line) {
    static const LogPattern rdma(R"(rdma|mlx|nvme|\bibv?_|infiniband|\bcma\b|iser|srp|siw|rxe|nccl|ucx)");
    add_names();
    add_wordings();
    add_completion_codes();
    add_connection_codes();
    if (is_about_rdma || rdma.is_in(line)) add_errnos();
  }

  std::vector<const Term*> take() { return std::move(terms_); }

 private:
  void add(const Term* term) {
    // Success is not what anybody reads a log for.
    const bool is_success = term != nullptr && (term->name == "SUCCESS" || term->name == "OK");
    if (term != nullptr && !is_success && std::ranges::count(terms_, term) == 0) terms_.push_back(term);
  }

  bool has_subject(std::string_view subject) const {
    return std::ranges::any_of(terms_, [subject](const Term* term) { return term->subject == subject; });
  }

  void add_first_number(const LogPattern& pattern, std::string_view subject) {
    const std::vector<std::string> matches = pattern.all_in(line_);
    if (matches.empty()) return;
    if (const auto number = base::decimal_or_hex_in<std::uint32_t>(matches.front()))
      add(term_numbered(subject, *number));
  }

  // A plain word could be anything, so a name needs an underscore or a dot.
  void add_names() {
    static const LogPattern name(R"(\b([a-z][a-z0-9]*[_.][\w.-]*[a-z0-9]))");
    for (const std::string& word : name.all_in(line_)) {
      for (const Term* term : terms_named(word)) {
        if (term->subject != "metrics" && term->subject != "packets") add(term);
      }
    }
  }

  void add_wordings() {
    static const std::map<std::string, const Term*> wordings = [] {
      std::map<std::string, const Term*> all;
      for (const Term& term : glossary()) {
        for (const std::string_view wording : term.wordings) {
          if (!wording.starts_with('=')) all.emplace(base::lower_case(wording), &term);
        }
      }
      return all;
    }();
    static const LogPattern any_wording([] {
      std::string choice;
      for (const auto& [wording, term] : wordings)
        choice += (choice.empty() ? "(" : "|") + RE2::QuoteMeta(wording);
      return choice + ")";
    }());
    for (const std::string& wording : any_wording.all_in(line_)) add(wordings.at(wording));
  }

  void add_completion_codes() {
    static const LogPattern completion(R"(completion|\bwc\b|wc[._ ]|cqe|wr_id|vend)");
    static const LogPattern status(R"((?:status|with error|wc error)[a-z ]*?[ :=(]+(0x[0-9a-f]+|\d+)\b)");
    static const LogPattern syndrome(R"(\bsynd(?:rome)?[ :=]+(0x[0-9a-f]+)\b.*vend)");
    // perftest calls the vendor code "syndrom".
    static const LogPattern vendor(
        R"((?:vend(?:or)?(?:[ _-]?(?:err|error|code))?|syndrom)[ :=]+(0x[0-9a-f]+|\d+)\b)");
    static const LogPattern vendor_in_hex(
        R"((?:vend(?:or)?[ _-]?(?:err|syndrome))[ :=]+(?:0x)?([0-9a-f]{2})\b)");
    if (!completion.is_in(line_)) return;
    if (!has_subject("statuses")) add_first_number(status, "statuses");
    if (!has_subject("statuses")) add_first_number(syndrome, "syndromes");
    // Some drivers print two hex digits without 0x. The known codes above 0x80 have three decimal ones.
    for (const std::string& digits : vendor_in_hex.all_in(line_)) {
      const std::uint32_t code = *base::number_in<std::uint32_t>(digits, 16);
      const Term* const term = term_numbered("vendor-codes", code);
      const bool fits_status = term != nullptr && std::ranges::any_of(terms_, [term](const Term* other) {
                                 return other->causes == term->causes;
                               });
      if (fits_status) add(term);
    }
    if (!has_subject("vendor-codes")) add_first_number(vendor, "vendor-codes");
  }

  void add_connection_codes() {
    static const LogPattern reason(R"(reject.*?\b(?:status|reason|error)[ :=]+(0x[0-9a-f]+|\d+)\b)");
    static const LogPattern nvme_reject(R"(nvme status (\d+))");
    static const LogPattern nvme_connect(R"(error wo/DNR bit: (\d+))");
    static const LogPattern command(R"(command (0x[0-9a-f]+) (?:failed: fw status|timed out))");
    static const LogPattern command_status(R"(fw status = (0x[0-9a-f]+))");
    static const LogPattern nvme_timeout(R"(nvme.*\bI/O .*QID \d+ timeout)");
    add_first_number(reason, "rejects");
    add_first_number(nvme_reject, "nvme-statuses");
    add_first_number(command, "commands");
    add_first_number(command_status, "command-statuses");
    for (const std::string& digits : nvme_connect.all_in(line_)) {
      // Reject statuses have the same subject and lower numbers, but a Connect's own are above them.
      const std::uint32_t status = base::number_in<std::uint32_t>(digits).value_or(0);
      if (status > 0xff) add(term_numbered("nvme-statuses", status));
    }
    if (!has_subject("messages") && nvme_timeout.is_in(line_)) add(term_named("messages", "command-timeout"));
  }

  void add_errnos() {
    static const LogPattern number(R"((?:(?:^|[\s(=:,])-|errno[ :=]+)(\d{1,3})\b)");
    static const LogPattern name(R"((?-i)\b(E[A-Z]{2,})\b)");
    for (const std::string& digits : number.all_in(line_))
      add(term_numbered("errors", *base::number_in<std::uint32_t>(digits)));
    for (const std::string& word : name.all_in(line_)) {
      for (const Term* term : terms_named(word)) add(term->subject == "errors" ? term : nullptr);
    }
    const std::string text = base::lower_case(line_);
    for (const Term& term : glossary()) {
      if (term.subject == "errors" && !term.wordings.empty() &&
          text.find(base::lower_case(term.wordings.front().substr(1))) != std::string::npos)
        add(&term);
    }
  }

  std::string_view line_;
  std::vector<const Term*> terms_;
};

}  // namespace

std::vector<const Term*> terms_in_line(std::string_view line, bool is_about_rdma) {
  return Mentions(line, is_about_rdma).take();
}

}  // namespace rdmasim::analysis
