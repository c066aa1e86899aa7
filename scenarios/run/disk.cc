#include "scenarios/run/disk.h"

#include <algorithm>

#include "models/nvme/config.h"

namespace rdmasim::scenarios {

std::vector<Disk::Pieces::iterator> Disk::pieces_within(std::uint64_t offset, std::uint64_t end) {
  std::vector<Pieces::iterator> found;
  for (auto piece = in_doubt_.lower_bound(offset - std::min(offset, longest_write_));
       piece != in_doubt_.end() && piece->first < end; ++piece) {
    if (piece->second.end() > offset) found.push_back(piece);
  }
  return found;
}

void Disk::begin_write(std::uint64_t pattern, std::uint64_t offset, std::uint64_t length) {
  const Piece write{offset, base::Extent::generated(pattern, length)};
  longest_write_ = std::max(longest_write_, length);
  unsettled_[pattern] = {in_doubt_.emplace(offset, write), ++clock_};
  ++writes_begun_;
  if (!reads_.empty()) recent_.push_back(write);
}

void Disk::end_write(std::uint64_t pattern, bool has_succeeded, const std::vector<ControllerId>& unanswered) {
  Unsettled& write = unsettled_.at(pattern);
  write.has_succeeded = has_succeeded;
  if (has_succeeded) commit(write.piece->second, write.began);
  for (const ControllerId& id : unanswered) {
    const auto controller = controllers_.find(id);
    if (controller != controllers_.end()) controller->second.push_back(pattern);
    if (controller != controllers_.end() || is_real_) ++write.holders;
  }
  release(pattern);
}

void Disk::commit(const Piece& write, std::uint64_t began) {
  if (committed_.holds(write.offset, write.data.length))
    committed_.write(write.offset, base::Payload(write.data));
  for (const Pieces::iterator entry : pieces_within(write.offset, write.end())) {
    if (entry->second.settled > began) continue;
    const Piece old = in_doubt_.extract(entry).mapped();
    const auto keep = [this, &old](std::uint64_t from, std::uint64_t to) {
      if (from < to)
        in_doubt_.emplace(from, Piece{from, old.data.slice(from - old.offset, to - from), old.settled});
    };
    keep(old.offset, write.offset);
    keep(write.end(), old.end());
  }
}

void Disk::release(std::uint64_t pattern) {
  const auto found = unsettled_.find(pattern);
  Unsettled& write = found->second;
  if (--write.holders > 0) return;
  Piece& piece = write.piece->second;
  piece.settled = ++clock_;
  if (write.has_succeeded && pieces_within(piece.offset, piece.end()).size() == 1)
    in_doubt_.erase(write.piece);
  unsettled_.erase(found);
}

void Disk::remove_controller(ControllerId controller) {
  if (const auto removed = controllers_.extract(controller)) {
    for (const std::uint64_t pattern : removed.mapped()) release(pattern);
  }
}

void Disk::remove_controllers_of(std::uint32_t target) {
  auto next = controllers_.lower_bound({target, 0});
  while (next != controllers_.end() && next->first.first == target) remove_controller((next++)->first);
}

Disk::Read::Read(Disk& disk, std::uint64_t offset, std::uint64_t length)
    : disk_(disk),
      offset_(offset),
      writes_before_(disk.reads_.insert(disk.reads_.end(), disk.writes_begun_)) {
  if (disk.committed_.holds(offset, length)) committed_ = disk.committed_.read(offset, length);
  for (const Pieces::iterator piece : disk.pieces_within(offset, offset + length))
    in_doubt_.push_back(piece->second);
}

Disk::Read::~Read() {
  disk_.reads_.erase(writes_before_);
  const std::uint64_t needed = disk_.reads_.empty() ? 0 : disk_.writes_begun_ - disk_.reads_.front();
  while (disk_.recent_.size() > needed) disk_.recent_.pop_front();
}

std::uint64_t Disk::Read::unknown_bytes() const {
  std::uint64_t unknown = 0;
  for (std::size_t i = 0; disk_.is_real_ && i < committed_.extent_count(); ++i)
    unknown += committed_.extent(i).is_zeros() ? committed_.extent(i).length : 0;
  return unknown;
}

// The part is a block, which is the least that a write replaces.
bool Disk::Read::could_hold(std::uint64_t at, const base::Payload& part) const {
  const base::Payload committed = committed_.slice(at, part.size());
  if ((disk_.is_real_ && committed.extent(0).is_zeros()) || base::same_bytes(part, committed)) return true;
  const std::uint64_t start = offset_ + at;
  const auto is_its_source = [&](const Piece& write) {
    return write.offset <= start && start + part.size() <= write.end() &&
           base::same_bytes(part, base::Payload(write.data.slice(start - write.offset, part.size())));
  };
  const auto begun_since = static_cast<std::ptrdiff_t>(disk_.writes_begun_ - *writes_before_);
  return std::ranges::any_of(in_doubt_, is_its_source) ||
         std::any_of(disk_.recent_.end() - begun_since, disk_.recent_.end(), is_its_source);
}

bool Disk::Read::could_return(const base::Payload& data) const {
  if (data.size() != committed_.size()) return false;
  if (base::same_bytes(data, committed_)) return true;
  for (std::uint64_t at = 0; at < data.size(); at += nvme::kBlockSize) {
    if (!could_hold(at, data.slice(at, nvme::kBlockSize))) return false;
  }
  return true;
}

}  // namespace rdmasim::scenarios
