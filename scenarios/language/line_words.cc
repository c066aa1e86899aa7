#include "scenarios/language/line_words.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "models/base/text.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {

std::vector<std::string_view> words_of(std::string_view line) {
  constexpr std::string_view kBlanks = " \t";
  std::vector<std::string_view> words;
  for (std::size_t start = line.find_first_not_of(kBlanks); start != std::string_view::npos;) {
    const std::size_t end = line.find_first_of(kBlanks, start);
    words.push_back(line.substr(start, end - start));
    start = line.find_first_not_of(kBlanks, end);
  }
  return words;
}

bool LineWords::take(std::string_view keyword) {
  if (peek().size() != keyword.size() || base::lower_case(peek()) != keyword) return false;
  ++next_;
  return true;
}

void LineWords::require(std::string_view keyword) {
  if (!take(keyword)) fail_expecting(quoted(keyword));
}

void LineWords::require_end() {
  if (!at_end()) fail_expecting("the end of the line");
}

std::string_view LineWords::word(std::string_view what) {
  if (at_end()) fail_expecting(what);
  return words_[next_++];
}

std::uint64_t LineWords::number_in(std::string_view text, std::string_view what, std::uint64_t most) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || error == std::errc::invalid_argument)
    throw InputError(place_of(text), fmt::format("expected {}, but this is {}", what, quoted(text)));
  if (error != std::errc() || value > most)
    throw InputError(place_of(text),
                     fmt::format("{} is at most {}, but this is {}", what, most, quoted(text)));
  return value;
}

sim::Time LineWords::time(std::string_view what, sim::Time unit) {
  const std::string_view text = word(what);
  if (text.find_first_not_of("0123456789") == std::string_view::npos)
    return static_cast<sim::Time>(number_in(text, what, static_cast<std::uint64_t>(kLongestTime / unit))) *
           unit;
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  const double picoseconds = value * static_cast<double>(unit);
  if (end != text.end() || error != std::errc() || std::isnan(value) || value < 0)
    throw InputError(place_of(text), fmt::format("expected {}, but this is {}", what, quoted(text)));
  if (picoseconds > static_cast<double>(kLongestTime))
    throw InputError(place_of(text), quoted(text) + " is after the end of the clock");
  return std::llround(picoseconds);
}

Location LineWords::place_of(std::string_view text) const {
  return source_.locate(line_, static_cast<int>(text.data() - source_.line(line_).data()));
}

void LineWords::fail_expecting(std::string_view what) const {
  if (at_end()) throw InputError(place_of(words_.back()), fmt::format("expected {} after this", what));
  throw InputError(place_of(peek()), fmt::format("expected {}, but this is {}", what, quoted(peek())));
}

}  // namespace rdmasim::scenarios
