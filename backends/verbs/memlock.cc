#include "backends/verbs/memlock.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>

#include "models/base/environment_error.h"

namespace rdmasim::backends {
namespace {

// Linux gives ENOMEM at the limit, and EPERM if the limit is 0. Returns nothing if there is no limit, or if
// the error is another.
std::optional<rlim_t> limit_behind(int error) {
  rlimit memlock{};
  const bool may_be_limit = (error == ENOMEM || error == EPERM) && getrlimit(RLIMIT_MEMLOCK, &memlock) == 0 &&
                            memlock.rlim_cur != RLIM_INFINITY;
  return may_be_limit ? std::optional(memlock.rlim_cur) : std::nullopt;
}

[[noreturn]] void ask_for_more(std::string_view what_failed, rlim_t limit) {
  throw base::EnvironmentError(fmt::format(
      "{}: the memlock limit is {} KiB; raise it with 'ulimit -l unlimited', or in /etc/security/limits.conf",
      what_failed, limit / 1024));
}

bool can_pin(ibv_context* context, std::uint64_t bytes) {
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return false;
  const Handle<ibv_pd, ibv_dealloc_pd> pd(ibv_alloc_pd(context));
  const bool is_pinned = pd && MrHandle(ibv_reg_mr(pd.get(), start, bytes, unsigned{IBV_ACCESS_LOCAL_WRITE}));
  munmap(start, bytes);
  return is_pinned;
}

}  // namespace

verbs::Outcome register_memory(MrHandle& region, ibv_pd* pd, std::uint64_t address, std::uint64_t length,
                               unsigned access) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): verbs have addresses as integers
  region.reset(ibv_reg_mr_iova2(pd, reinterpret_cast<void*>(address), length, address, access));
  verbs::Outcome outcome = outcome_of_call(region ? 0 : -1, "ibv_reg_mr");
  if (const std::optional<rlim_t> limit = limit_behind(outcome.error))
    ask_for_more(fmt::format("cannot register {} bytes of memory", length), *limit);
  return outcome;
}

// A device that has run out of queues gives ENOMEM too, and the limit does not bind a privileged process. So
// the limit is blamed only if a region that is larger than the queue's buffer cannot be pinned either.
void blame_memlock(const verbs::Outcome& outcome, ibv_context* context, std::uint64_t entries) {
  constexpr std::uint64_t kLargestEntry = 4096;  // a request of 2 KiB, in a queue that is rounded up
  constexpr std::uint64_t kSpareEntries = 64;
  const std::optional<rlim_t> limit = limit_behind(outcome.error);
  if (!limit) return;
  const std::uint64_t bytes =
      std::min<std::uint64_t>((entries + kSpareEntries) * kLargestEntry, *limit + kLargestEntry);
  if (!can_pin(context, bytes)) ask_for_more(outcome.why, *limit);
}

}  // namespace rdmasim::backends
