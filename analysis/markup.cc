#include "analysis/markup.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "models/base/text.h"

namespace rdmasim::analysis {

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char character : base::printable(text)) {
    switch (character) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += character;
    }
  }
  // Valid UTF-8, but no characters of XML's.
  boost::replace_all(escaped, "\xef\xbf\xbe", "\\ufffe");
  boost::replace_all(escaped, "\xef\xbf\xbf", "\\uffff");
  return escaped;
}

std::string json_string(std::string_view text) {
  const auto is_plain = [](char character) {
    return character >= ' ' && character <= '~' && character != '"' && character != '\\' && character != '<';
  };
  if (std::all_of(text.begin(), text.end(), is_plain)) return '"' + std::string(text) + '"';
  const std::string quoted =
      nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  return boost::replace_all_copy(quoted, "<", "\\u003c");
}

}  // namespace rdmasim::analysis
