#pragma once

#include <string>

#include "scenarios/language/shape.h"

namespace rdmasim::scenarios {

// A JSON Schema (draft 7) that accepts whatever the loader accepts. It cannot see what depends on other keys.
std::string json_schema(const Shape& root);

// The reference page, in Markdown.
std::string reference_page(const Shape& root);

}  // namespace rdmasim::scenarios
