#include "analysis/outline/views.h"

#include "analysis/outline/attributes.h"

namespace rdmasim::analysis {

// Besides the whole trace there are three views: from between the hosts, and from each of the first two
// hosts.
Views::Views(bool from_every_place, bool with_acks) {
  for (int i = 0; i < (from_every_place ? 4 : 1); ++i) outliners_.emplace_back(with_acks);
}

void Views::take(const traces::Captured& item) {
  if (first_hosts_.empty()) first_hosts_ = {item.from, item.to};
  // TCP's retransmissions are not part of an outline.
  const bool is_lost = item.fate == traces::Fate::kLost && !wire::is_stream(item.kind);
  for (std::size_t i = 0; i < outliners_.size(); ++i) {
    if (!is_lost || i == 0 || (i >= 2 && item.from == first_hosts_[i - 2])) outliners_[i].take(item);
  }
}

std::vector<Outline> Views::finish(const std::vector<std::string>& hosts) {
  std::vector<Outline> outlines;
  for (Outliner& outliner : outliners_) name_admin_arguments(outlines.emplace_back(outliner.finish(hosts)));
  return outlines;
}

}  // namespace rdmasim::analysis
