#pragma once

#include <cstdint>
#include <string_view>

namespace rdmasim::base {

// A real defect that a host can be told to have. Each is switched at one place in the model.
enum class Quirk : std::uint8_t { kReadsLengthOnError, kKeepsRefusedPort, kSwappedRetryMasks };

struct QuirkInfo {
  Quirk value;
  std::string_view name;
  std::string_view meaning;
  std::string_view source;
  std::string_view needs_stack;  // empty: any
};

inline constexpr QuirkInfo kQuirks[] = {
    {Quirk::kReadsLengthOnError, "cqe.reads-length-on-error",
     "The driver reads the length of a receive that completed in error; those bytes of the CQE are reserved.",
     "iPXE, src/drivers/infiniband/hermon.c, commit 6f1cb791e", ""},
    {Quirk::kKeepsRefusedPort, "qp.keeps-refused-port",
     "The driver saves the port of a modify call before its checks are done, so the port of a refused call "
     "goes to the device with the next transition.",
     "illumos-gate, hermon_qpmod.c", "illumos"},
    {Quirk::kSwappedRetryMasks, "qp.swapped-retry-masks",
     "In SQD2SQD a new retry count sets reserved mask bit 15, and a new RNR retry count sets the retry "
     "count's bit, so either change alone is lost. The quirk also lets the driver enter SQD.",
     "illumos-gate, hermon_qpmod.c", "illumos"},
};

class QuirkSet {
 public:
  void add(Quirk quirk) { bits_ |= bit(quirk); }
  bool has(Quirk quirk) const { return (bits_ & bit(quirk)) != 0; }

 private:
  static std::uint64_t bit(Quirk quirk) { return std::uint64_t{1} << static_cast<unsigned>(quirk); }

  std::uint64_t bits_ = 0;
};

}  // namespace rdmasim::base
