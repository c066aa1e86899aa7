#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The names and codes that `list` shows and `explain` knows.
namespace rdmasim::analysis {

struct Term {
  std::string subject;
  std::string name;
  std::string meaning;
  std::optional<std::uint32_t> number = {};
  std::string_view kind = {};  // what the number is, as in "completion status"
  std::string_view rule = {};  // the rule that a quirk breaks
  std::string details = {};
  std::string_view causes = {};
  std::string scenario = {};  // of the library, which shows it
  std::vector<std::string_view> other_names = {};
  // What libraries and kernels print for it. A wording that begins with '=' is too common to be sought in
  // logs.
  std::vector<std::string_view> wordings = {};
  bool is_modelled = true;
};

// Terms of one subject stand together.
const std::vector<Term>& glossary();

// These return null if there is no such term.
const Term* term_named(std::string_view subject, std::string_view name);
const Term* term_numbered(std::string_view subject, std::uint32_t number);

// Letter case does not matter, and the name may have the prefix that a C header gives it.
std::vector<const Term*> terms_named(std::string_view name);

}  // namespace rdmasim::analysis
