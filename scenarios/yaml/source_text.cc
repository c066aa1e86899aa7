#include "scenarios/yaml/source_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <utility>

#include "models/base/text.h"
#include "scenarios/yaml/node.h"

namespace rdmasim::scenarios {
namespace {

std::string as_utf8(std::string bytes, const Location& where) {
  if (bytes.starts_with("\xef\xbb\xbf")) return bytes.substr(3);
  const bool little_endian = bytes.starts_with("\xff\xfe");
  if (!little_endian && !bytes.starts_with("\xfe\xff")) return bytes;
  std::u16string units;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    const auto high = static_cast<unsigned char>(bytes[little_endian ? at + 1 : at]);
    const auto low = static_cast<unsigned char>(bytes[little_endian ? at : at + 1]);
    units.push_back(static_cast<char16_t>(high << 8 | low));
  }
  try {
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    throw InputError(where, "the file starts like UTF-16 but is not; save it as UTF-8");
  }
}

}  // namespace

SourceText::SourceText(std::string bytes, const std::string& source, bool by_line)
    : whole_(Location::whole(source)), by_line_(by_line), line_starts_{0} {
  std::string raw = as_utf8(std::move(bytes), whole_);
  // DOS tools end a file with Ctrl-Z.
  if (raw.ends_with('\x1a')) raw.pop_back();
  if (!raw.ends_with('\n')) raw += '\n';
  text_.reserve(raw.size());
  for (std::size_t at = 0; at < raw.size(); ++at) {
    if (raw[at] == '\r' && raw[at + 1] == '\n') continue;
    text_ += raw[at] == '\r' ? '\n' : raw[at];
    if (text_.back() == '\n') line_starts_.push_back(text_.size());
  }
  check_characters();
  check_brackets();
}

std::string_view SourceText::line(int index) const {
  if (index < 0 || index >= line_count()) return {};
  const auto at = static_cast<std::size_t>(index);
  return std::string_view(text_).substr(line_starts_[at], line_starts_[at + 1] - line_starts_[at] - 1);
}

void SourceText::check_characters() {
  for (int index = 0; index < line_count(); ++index) {
    const std::string_view text = line(index);
    for (std::size_t at = 0; at < text.size();) {
      const std::size_t length = base::utf8_character_length(text.substr(at));
      const auto byte = static_cast<unsigned char>(text[at]);
      // yaml-cpp takes Ctrl-D for the end of the file.
      if (length == 0 || byte == 0 || byte == 4) {
        throw InputError(locate(index, static_cast<int>(at)),
                         fmt::format("byte {:#04x} is not UTF-8 text; save the file as UTF-8", byte));
      }
      at += length;
    }
  }
}

// yaml-cpp scans a whole run of opening brackets, at a cost in memory for each, before it reports the first.
// The margin leaves room for brackets that are only text.
void SourceText::check_brackets() {
  constexpr std::int64_t kMostUnclosed = 1000 * std::int64_t{kDeepestNesting};
  std::int64_t unclosed = 0;
  for (int index = 0; index < line_count(); ++index) {
    const std::string_view text = line(index);
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] == ']' || text[at] == '}') unclosed = std::max<std::int64_t>(0, unclosed - 1);
      if ((text[at] == '[' || text[at] == '{') && ++unclosed > kMostUnclosed) {
        throw InputError(locate(index, static_cast<int>(at)), too_deep());
      }
    }
  }
}

Location SourceText::locate(int line_index, int byte_column) {
  if (!by_line_) return whole_;
  const std::string_view text = line(line_index);
  const std::size_t end = std::min(text.size(), static_cast<std::size_t>(std::max(byte_column, 0)));
  if (line_index != known_line_ || end < known_bytes_) {
    known_line_ = line_index;
    known_bytes_ = 0;
    known_characters_ = 0;
  }
  for (; known_bytes_ < end; ++known_bytes_) {
    const bool continuation = (static_cast<unsigned char>(text[known_bytes_]) & 0xc0) == 0x80;
    known_characters_ += continuation ? 0 : 1;
  }
  return {whole_.source, static_cast<std::uint32_t>(std::max(line_index, 0)) + 1, known_characters_ + 1};
}

}  // namespace rdmasim::scenarios
