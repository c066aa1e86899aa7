#pragma once

#include <string_view>
#include <vector>

#include "analysis/explain/glossary.h"

namespace rdmasim::analysis {

// What a code means to somebody who has met it. Lists are separated by '|'.
struct Symptom {
  std::string_view names;
  std::string_view other_names;
  std::string_view wordings;
  std::string_view scenario;
  std::string_view causes;
};

// Gives terms their causes, wordings and scenarios, and adds the codes that only real stacks have.
void add_symptoms(std::vector<Term>& terms);

}  // namespace rdmasim::analysis
