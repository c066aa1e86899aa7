#pragma once

#include <string>
#include <string_view>

namespace rdmasim::analysis {

// Any bytes as text of XML or HTML, between tags or within quotes.
std::string escape_markup(std::string_view text);

// Any bytes as a JSON string in ASCII that can also stand inside a script element.
std::string json_string(std::string_view text);

}  // namespace rdmasim::analysis
