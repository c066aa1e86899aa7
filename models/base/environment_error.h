#pragma once

#include <stdexcept>

namespace rdmasim::base {

// The input is sound, but the machine or a peer failed. The message gives the cause and, if there is one, the
// cure.
class EnvironmentError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace rdmasim::base
