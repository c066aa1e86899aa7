#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "analysis/explain/cqe_dump.h"
#include "analysis/explain/glossary.h"

namespace rdmasim::analysis {

struct Explanation {
  const Term* term = nullptr;
  std::vector<DumpedCqe> cqes = {};  // the first few dumps that have this status
  std::uint64_t first_line = 0;      // 0 unless it is from a log
  std::uint64_t lines = 0;
};

// The words are a name, a wording or a number, several of those, or pasted lines.
std::vector<Explanation> explain_words(const std::vector<std::string>& words);

// Each term comes once, in the order in which the log first mentions it.
std::vector<Explanation> explain_log(std::istream& log);

// Returns the name or wording that the text is a slip away from, if there is one.
std::optional<std::string> near_miss(const std::string& text);

}  // namespace rdmasim::analysis
