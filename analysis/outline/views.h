#pragma once

#include <deque>
#include <string>
#include <vector>

#include "analysis/outline/outliner.h"

namespace rdmasim::analysis {

// A capture at every sender holds lost packets that one at a host would not. To be compared with such a
// capture, it is outlined as it would look from each place.
class Views : sim::Pinned {
 public:
  Views(bool from_every_place, bool with_acks);

  void take(const traces::Captured& item);
  // The first outline is that of the whole trace.
  std::vector<Outline> finish(const std::vector<std::string>& hosts);

 private:
  std::deque<Outliner> outliners_;
  std::vector<fabric::NodeId> first_hosts_;
};

}  // namespace rdmasim::analysis
