#include "scenarios/run/disk.h"

#include <algorithm>

namespace rdmasim::scenarios {

void Disk::begin_write(std::uint64_t pattern, std::uint64_t offset, std::uint64_t length) {
  Write& write = writes_[pattern] = {offset, length};
  longest_write_ = std::max(longest_write_, length);
  for (auto other = under_way_.lower_bound(offset - std::min(offset, longest_write_));
       other != under_way_.end() && other->first < offset + length; ++other) {
    if (other->first + other->second->length > offset) write.raced = other->second->raced = true;
  }
  under_way_.emplace(offset, &write);
}

void Disk::end_write(std::uint64_t pattern) {
  Write& write = writes_.at(pattern);
  write.ended = ++clock_;
  auto entry = under_way_.lower_bound(write.offset);
  while (entry->second != &write) ++entry;
  under_way_.erase(entry);
  if (settled_.holds(write.offset, write.length))
    settled_.write(write.offset, base::Payload(base::Extent::generated(pattern, write.length)));
}

Disk::Read Disk::begin_read(std::uint64_t offset, std::uint64_t length) {
  return {offset, ++clock_, settled_.holds(offset, length) ? settled_.read(offset, length) : base::Payload()};
}

bool Disk::could_return(const Read& read, const base::Payload& data) const {
  if (data.size() != read.settled.size()) return false;
  std::uint64_t at = 0;
  for (std::size_t i = 0; i < data.extent_count(); at += data.extent(i++).length) {
    const base::Extent& extent = data.extent(i);
    if (base::same_bytes(base::Payload(extent), read.settled.slice(at, extent.length))) continue;
    const auto found = writes_.find(extent.pattern);
    if (found == writes_.end()) return false;
    const Write& write = found->second;
    if (write.offset + extent.offset != read.offset + at || (write.ended < read.began && !write.raced))
      return false;
  }
  return true;
}

}  // namespace rdmasim::scenarios
