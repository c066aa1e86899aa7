#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "models/base/text.h"

namespace rdmasim::programs {

// What could still end a wait. Of a thread that waits for several things, the latest in this list counts.
enum class Prospect : std::uint8_t {
  kOwnProcess,  // only another of its threads
  kNothing,     // what it waits on has failed
  kPeer,        // another process or host, which is free never to act
  kTime,
  kNewClient,
};

// What a thread waits for, in words that follow "waits for".
struct Awaited {
  Prospect prospect = Prospect::kPeer;
  std::string what;
  bool has_failed_alternative = false;  // of several things that it waits for
};

using Describe = std::function<Awaited()>;

inline Awaited any_of(const std::vector<Awaited>& alternatives) {
  constexpr std::size_t kMostNamed = 4;
  Awaited all{Prospect::kOwnProcess};
  std::vector<std::string> subjects;
  std::vector<std::string> remarks;
  const auto add = [](std::vector<std::string>& list, const std::string& text) {
    if (list.size() < kMostNamed && std::ranges::count(list, text) == 0) list.push_back(text);
  };
  for (const Awaited& one : alternatives) {
    all.prospect = std::max(all.prospect, one.prospect);
    all.has_failed_alternative =
        all.has_failed_alternative || one.has_failed_alternative || one.prospect == Prospect::kNothing;
    // A remark after a semicolon reads well only at the end.
    const std::size_t remark = std::min(one.what.find(';'), one.what.size());
    add(subjects, one.what.substr(0, remark));
    add(remarks, one.what.substr(remark));
  }
  all.what = subjects.empty() ? "nothing" : base::join_words(subjects, "or");
  for (const std::string& remark : remarks) all.what += remark;
  return all;
}

}  // namespace rdmasim::programs
