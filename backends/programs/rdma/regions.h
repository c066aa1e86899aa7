#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <unordered_map>

#include "backends/programs/control/process_memory.h"
#include "backends/programs/kernel/kernel.h"
#include "backends/programs/rdma/locked_memory.h"
#include "models/base/host_memory.h"
#include "models/transport/work_request.h"

namespace rdmasim::programs {

// The registered memory of one program, through which the device reaches its processes. It also watches for
// two kinds of misuse that a card cannot see: memory that is unmapped while registered, and a send buffer
// that is changed before its completion.
class Regions : sim::Pinned {
 public:
  class Region final : private base::ForeignBytes, sim::Pinned {
   public:
    Region(Regions& all, std::shared_ptr<ProcessMemory> memory, std::string owner, std::uint64_t address,
           std::uint64_t length, std::uint64_t iova);
    ~Region() override;

    std::uint64_t bus_address() const { return buffer_.address() + lead_; }
    LockedMemory::Pin pin;

    void set_key(std::uint32_t key);

   private:
    friend class Regions;

    void read(std::uint64_t offset, base::ByteSpan out) override;
    void write(std::uint64_t offset, base::ByteView bytes) override;
    void report_unmapped(std::string_view how);

    Regions& all_;
    std::shared_ptr<ProcessMemory> memory_;
    std::string owner_;
    std::uint64_t address_;
    std::uint64_t length_;
    std::uint64_t iova_;
    std::uint64_t
        lead_;  // the bytes of the buffer before the region, which align the two as a card's pages need
    base::Buffer buffer_;
    std::optional<std::uint32_t> key_;
    bool is_unmapped_ = false;
    bool has_been_reported_ = false;
    std::multimap<std::uint64_t, Region*>::iterator place_;
  };

  // What a request's buffers held when it was posted.
  struct SendBuffer {
    std::uint32_t qpn = 0;
    std::uint64_t wr_id = 0;
    transport::SgList list;
    std::optional<std::uint32_t> checksum;
  };

  explicit Regions(Kernel& kernel) : kernel_(kernel) {}

  // An unmapped region is reported if the device touches it, or else by report_suspects if `is_suspect`
  // holds.
  void note_unmapped(const ProcessMemory& memory, std::uint64_t address, std::uint64_t length,
                     const std::function<bool()>& is_suspect);
  bool has_suspects() const { return !suspects_.empty(); }
  void report_suspects();

  // `serial` stands for the request in the calls that follow.
  void watch_send(std::uint64_t serial, SendBuffer buffer);
  void end_watch(std::uint64_t serial, bool has_succeeded);

 private:
  std::optional<std::uint32_t> checksum_of(const transport::SgList& list) const;
  void check(const SendBuffer& buffer);

  Kernel& kernel_;
  std::multimap<std::uint64_t, Region*> by_address_;
  std::unordered_map<std::uint32_t, Region*> by_key_;
  std::uint64_t longest_ = 0;
  std::vector<Region*> suspects_;
  std::map<std::uint64_t, SendBuffer> watched_;
  bool has_reported_change_ = false;
};

}  // namespace rdmasim::programs
