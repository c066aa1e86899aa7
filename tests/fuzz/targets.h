#pragma once

#include <span>
#include <string_view>

#include "models/base/payload.h"

namespace rdmasim::test {

// Each takes any bytes. A crash, or an exception that gets out, is a find.
struct FuzzTarget {
  std::string_view name;
  void (*run)(base::ByteView);
};

std::span<const FuzzTarget> fuzz_targets();

}  // namespace rdmasim::test
