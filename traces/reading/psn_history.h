#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace rdmasim::traces {

// Which PSNs of one sequence have been seen. Positions are PSNs counted from the first, and do not wrap.
class PsnHistory {
 public:
  struct Verdict {
    bool is_new = false;
    bool is_behind = false;  // a later one has been seen
  };

  bool has_origin() const { return origin_.has_value(); }
  void set_origin(std::uint32_t psn) { origin_ = psn; }
  std::int64_t position_of(std::uint32_t psn) const;
  std::int64_t end() const { return end_; }
  std::int64_t lowest() const { return lowest_; }

  Verdict add(std::int64_t position, std::int64_t count = 1);
  // Takes what lies before that position as seen.
  void extend_to(std::int64_t end);
  void acknowledge(std::int64_t end);
  // Acknowledged, and so sent, but never seen.
  std::uint64_t missed() const;

 private:
  struct Hole {
    std::int64_t begin = 0;
    std::int64_t end = 0;
  };

  void add_hole(std::vector<Hole>::iterator before, Hole hole);
  std::uint64_t acknowledged_in(Hole hole) const;

  std::optional<std::uint32_t> origin_;
  std::int64_t lowest_ = 0;
  std::int64_t end_ = 0;
  std::int64_t acknowledged_ = 0;
  std::vector<Hole> holes_;  // the latest few, in order
  std::uint64_t missed_earlier_ = 0;
};

}  // namespace rdmasim::traces
