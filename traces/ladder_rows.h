#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "models/fabric/topology.h"
#include "sim/time.h"

namespace rdmasim::traces {

struct LadderRow {
  enum class Weight : std::uint8_t {
    kRoutine,
    kHandshake,
    kMilestone,  // a program's start or end
    kTrouble,    // a packet that is lost, changed or refused, or a QP's failure
    kIncident,
  };

  sim::Time time = 0;
  fabric::NodeId from = 0;
  fabric::NodeId to = 0;    // equals the sender for a note
  std::uint64_t frame = 0;  // 0 for a note
  Weight weight = Weight::kRoutine;
  std::string_view kind;  // of a packet
  std::string text;
  bool is_lost = false;
  std::uint64_t number = 0;  // among all rows, kept or not
};

// Keeps a ladder's rows. Of a long run it keeps, in bounded memory, those that tell what went wrong and what
// followed; or the opening and the handshakes, if nothing went wrong.
class LadderRows {
 public:
  explicit LadderRows(bool keeps_all) : keeps_all_(keeps_all) {}

  // Counts a row that has no text yet. If this returns true, pass it to keep() with its text.
  bool count(LadderRow& row);
  void keep(LadderRow row);
  // `remark` goes after the row's text.
  void mark_lost(std::uint64_t frame, const std::string& remark);

  std::uint64_t total() const { return total_; }
  bool is_abridged() const;
  std::vector<const LadderRow*> to_show() const;

 private:
  // What is left of a packet that was not kept, in case it turns out to be lost.
  struct Passed {
    std::uint64_t frame = 0;
    std::uint64_t number = 0;
    sim::Time time = 0;
    fabric::NodeId from = 0;
    fabric::NodeId to = 0;
    std::string_view kind;
  };
  // The rows that are still wanted as the sequel of the latest trouble.
  struct Sequel {
    fabric::NodeId one = fabric::kNoNode;
    fabric::NodeId other = fabric::kNoNode;
    unsigned rows = 0;
    std::set<std::string_view> handshakes_told;  // one of each kind is wanted
  };

  bool is_sequel(const LadderRow& row) const;
  bool joins_story(const LadderRow& row);
  bool joins_as_incident(const LadderRow& row);
  bool joins_as_trouble(const LadderRow& row);

  bool keeps_all_;
  std::uint64_t total_ = 0;
  std::deque<LadderRow> rows_;
  std::map<std::uint64_t, std::size_t> row_of_frame_;
  std::vector<Passed> passed_;  // a ring, indexed by frame

  std::vector<std::size_t> story_;  // indexes into rows_
  std::deque<LadderRow> last_incidents_;
  std::map<std::string, unsigned> incidents_seen_;
  std::map<std::string, unsigned> troubles_seen_;  // since the latest incident of the story
  unsigned incidents_told_ = 0;
  unsigned packets_told_ = 0;
  bool has_trouble_ = false;
  Sequel sequel_;
};

}  // namespace rdmasim::traces
