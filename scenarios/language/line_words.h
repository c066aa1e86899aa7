#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/language/included_files.h"

namespace rdmasim::scenarios {

// The words of a line, between spaces and tabs.
std::vector<std::string_view> words_of(std::string_view line);

// Reads some words of one line of a file from left to right. What it throws names the word's place.
class LineWords {
 public:
  // The words must lie within the source's text of that line.
  LineWords(SourceText& source, int line, std::vector<std::string_view> words)
      : source_(source), line_(line), words_(std::move(words)) {}

  bool at_end() const { return next_ == words_.size(); }
  // Takes the next word if it is this one, in any letter case. The keyword must be in lower case.
  bool take(std::string_view keyword);
  void require(std::string_view keyword);
  void require_end();
  std::string_view peek() const { return at_end() ? "" : words_[next_]; }
  // `what` says what the word should be, as in "a rank".
  std::string_view word(std::string_view what);
  std::uint64_t number(std::string_view what, std::uint64_t most) {
    return number_in(word(what), what, most);
  }
  std::uint64_t number_in(std::string_view text, std::string_view what, std::uint64_t most);
  // Reads a number of units of time, which may have a fraction. It is rounded to picoseconds.
  sim::Time time(std::string_view what, sim::Time unit);

  // The place of the first word.
  Location where() const { return place_of(words_.front()); }
  Location place_of(std::string_view text) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  SourceText& source_;
  int line_;
  std::vector<std::string_view> words_;
  std::size_t next_ = 0;
};

}  // namespace rdmasim::scenarios
