#include "backends/sim/frame_numbers.h"

#include <charconv>
#include <string>

namespace rdmasim::backends {
namespace {

// Replaces each frame's number in the finding, its message included, with what `replace` returns for it.
void replace_frames(traces::Finding& finding, auto replace) {
  if (finding.frame != 0) finding.frame = replace(finding.frame);
  for (std::uint64_t& frame : finding.evidence) frame = replace(frame);
  constexpr std::string_view kWord = "frame ";
  std::string& text = finding.message;
  for (std::size_t at = text.find(kWord); at != std::string::npos; at = text.find(kWord, at)) {
    at += kWord.size();
    std::uint64_t frame = 0;
    const char* const end = std::from_chars(text.data() + at, text.data() + text.size(), frame).ptr;
    if (frame != 0)
      text.replace(at, static_cast<std::size_t>(end - (text.data() + at)), std::to_string(replace(frame)));
  }
}

}  // namespace

FrameNumbers::FrameNumbers(std::vector<scenarios::RunResult::Violation>& violations)
    : violations_(violations) {
  for (traces::Finding& finding : violations_)
    replace_frames(finding, [this](std::uint64_t frame) { return numbers_.try_emplace(frame).first->first; });
  unknown_ = numbers_.size();
}

void FrameNumbers::note(std::uint64_t in_zone, std::uint64_t in_run) {
  const auto wanted = numbers_.find(in_zone);
  if (wanted == numbers_.end()) return;
  wanted->second = in_run;
  --unknown_;
}

void FrameNumbers::apply() {
  for (traces::Finding& finding : violations_)
    replace_frames(finding, [this](std::uint64_t frame) { return numbers_.at(frame); });
}

}  // namespace rdmasim::backends
