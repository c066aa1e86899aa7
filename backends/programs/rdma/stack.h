#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "backends/programs/kernel/program.h"
#include "backends/programs/rdma/regions.h"
#include "models/verbs/rdma_cm.h"
#include "models/verbs/verbs.h"

namespace rdmasim::programs {

class CmId;
class Context;
class UserCq;
class UserQp;
class UserSrq;

// The RDMA side of the kernel for one program. It is one application of the host's verbs and rdma_cm, which
// all of the program's contexts and event channels share, and it sends each event to the object that it is
// for.
class RdmaStack final : public Driver, sim::Pinned {
 public:
  // It adds the device and its sysfs to the program's files.
  explicit RdmaStack(Program& program);

  Kernel& kernel;
  const scenarios::Application application;
  verbs::Verbs& verbs;
  verbs::KernelCm& cm;
  LockedMemory locked_memory;
  Regions regions;

  // Objects enter themselves here.
  std::map<std::uint32_t, UserCq*> cqs;
  std::map<std::uint32_t, UserQp*> qps;
  std::map<std::uint32_t, UserSrq*> srqs;
  std::map<verbs::CmId, CmId*> ids;
  std::vector<Context*> contexts;
  std::uint64_t last_request = 0;
  bool has_completed_work = false;
  // The program posts a request, or registers or deregisters memory.
  void note_work_goes_on();

  bool is_on() const { return is_on_; }
  // For the clean-up after a file has been closed, which takes firmware commands.
  void in_background(sim::Task<> task) { background_.add(std::move(task)); }

  // Throws Errno unless the outcome is good, and says why in the ladder.
  void require(const Thread& thread, const verbs::Outcome& outcome) const;
  template <class T>
  T value_of(const Thread& thread, verbs::Result<T> result) const {
    require(thread, result);
    return std::move(result.value());
  }
  void note_refusal(std::string_view caller, std::string_view call, const verbs::Outcome& outcome) const;

  // Real RoCE ports have up to four, and programs are commonly told to use one of them by its index.
  std::uint32_t gid_count() const;

  void note_thread_stopped() override;
  void note_unmapped(const ProcessMemory& memory, std::uint64_t address, std::uint64_t length) override;
  Awaited awaited_in_memory() const override;
  void power_off() override;

 private:
  bool has_working_qp() const;
  void on_event(const verbs::AsyncEvent& event);
  void on_event(const verbs::CmEvent& event);

  bool is_on_ = true;
  sim::TaskGroup background_;
};

void add_device_files(FileTree& files, RdmaStack& stack);
// The calls by which the shim reports polls and posts.
void add_verbs_calls(CallTable& table);

}  // namespace rdmasim::programs
