#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <unordered_map>
#include <vector>

#include "models/base/memory.h"
#include "sim/invariant.h"

namespace rdmasim::scenarios {

// A subsystem's namespace, which outlasts its targets' crashes. A separate record of what hosts have written
// is kept beside it, and their reads are verified against that.
//
// The record has what each block got from the last write to succeed, and the writes that are in doubt: those
// that are under way, have raced another or have failed. A write is settled once no target can carry it out
// any more. It leaves the record where a write that began after that has succeeded.
class Disk : sim::Pinned {
 public:
  // A target's host, and a controller ID.
  using ControllerId = std::pair<std::uint32_t, std::uint16_t>;

  // Part of a write.
  struct Piece {
    std::uint64_t offset = 0;
    base::Extent data;
    std::uint64_t settled = UINT64_MAX;

    std::uint64_t end() const { return offset + data.length; }
  };

  // A read is under way for as long as this lives.
  class Read : sim::Pinned {
   public:
    Read(Disk& disk, std::uint64_t offset, std::uint64_t length);
    ~Read();

    bool could_return(const base::Payload& data) const;
    // Returns how many of its bytes could_return() cannot verify.
    std::uint64_t unknown_bytes() const;

   private:
    bool could_hold(std::uint64_t at, const base::Payload& part) const;

    Disk& disk_;
    std::uint64_t offset_;
    // These two are what the range held when the read began.
    base::Payload committed_;
    std::vector<Piece> in_doubt_;
    std::list<std::uint64_t>::iterator writes_before_;
  };

  // With `is_real`, what the target held before the run is unknown, and so are its controllers.
  explicit Disk(std::uint64_t size, bool is_real = false)
      : storage_(size), committed_(size), is_real_(is_real) {}

  base::Memory& storage() { return storage_; }

  // Each write has a pattern of its own.
  void begin_write(std::uint64_t pattern, std::uint64_t offset, std::uint64_t length);
  // Each controller that was sent the write and has not answered may carry it out until it is removed.
  void end_write(std::uint64_t pattern, bool has_succeeded = true,
                 const std::vector<ControllerId>& unanswered = {});

  void add_controller(ControllerId controller) { controllers_.try_emplace(controller); }
  void remove_controller(ControllerId controller);
  void remove_controllers_of(std::uint32_t target);

  // How many writes, or parts of them, it keeps beside the blocks' contents.
  std::size_t writes_kept() const { return in_doubt_.size() + recent_.size(); }

 private:
  using Pieces = std::multimap<std::uint64_t, Piece>;  // by offset

  struct Unsettled {
    Pieces::iterator piece;
    std::uint64_t began = 0;
    bool has_succeeded = false;
    std::size_t holders = 1;  // its host, and the controllers that may yet carry it out
  };

  std::vector<Pieces::iterator> pieces_within(std::uint64_t offset, std::uint64_t end);
  void commit(const Piece& write, std::uint64_t began);
  void release(std::uint64_t pattern);

  base::Memory storage_;
  base::Memory committed_;
  bool is_real_;
  Pieces in_doubt_;
  std::unordered_map<std::uint64_t, Unsettled> unsettled_;          // by pattern
  std::map<ControllerId, std::vector<std::uint64_t>> controllers_;  // with the patterns that each holds
  std::uint64_t longest_write_ = 0;
  std::uint64_t clock_ = 0;
  std::uint64_t writes_begun_ = 0;
  std::list<std::uint64_t> reads_;  // for each that is under way, how many writes had begun before it
  std::deque<Piece> recent_;        // the writes that have begun since the oldest of those
};

}  // namespace rdmasim::scenarios
