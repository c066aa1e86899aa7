#include "models/base/text.h"

#include <fmt/format.h>

#include <boost/locale/utf.hpp>

#include "models/base/names.h"

namespace rdmasim::base {
namespace {

namespace utf = boost::locale::utf;

char32_t code_point(std::string_view character) {
  const char* start = character.data();
  return utf::utf_traits<char>::decode_valid(start);
}

bool acts_on_terminal(char32_t point) {
  const bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
  const bool reorders = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
  return control || reorders;
}

}  // namespace

std::string format_time(sim::Time time) {
  constexpr Named<sim::Time> kUnits[] = {
      {sim::kSecond, "s"}, {sim::kMillisecond, "ms"}, {sim::kMicrosecond, "us"}, {sim::kNanosecond, "ns"}};
  for (const auto& unit : kUnits) {
    if (time < unit.value) continue;
    // Adding the unit keeps the fraction's leading zeros.
    std::string fraction = std::to_string(time % unit.value + unit.value).substr(1);
    fraction.erase(fraction.find_last_not_of('0') + 1);
    return fmt::format("{}{}{} {}", time / unit.value, fraction.empty() ? "" : ".", fraction, unit.name);
  }
  return fmt::format("{} {}", time, time == 0 ? "s" : "ps");
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string to_hex(std::span<const std::uint8_t> bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string join_words(const std::vector<std::string>& words, std::string_view conjunction) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 == words.size() ? fmt::format(" {} ", conjunction) : ", ";
    text += words[i];
  }
  return text;
}

std::size_t utf8_character_length(std::string_view text) {
  const char* end = text.data();
  const utf::code_point point = utf::utf_traits<char>::decode(end, text.data() + text.size());
  return point == utf::illegal || point == utf::incomplete ? 0 : static_cast<std::size_t>(end - text.data());
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t length = utf8_character_length(text);
    const std::string_view character = text.substr(0, length == 0 ? 1 : length);
    if (length != 0 && !acts_on_terminal(code_point(character))) {
      safe += character;
    } else if (character.size() == 1) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(character[0]));
    } else {
      safe += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(code_point(character)));
    }
    text.remove_prefix(character.size());
  }
  return safe;
}

}  // namespace rdmasim::base
