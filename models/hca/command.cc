#include "models/hca/command.h"

#include <fmt/core.h>

namespace rdmasim::hca {

std::string command_name(Opcode opcode) {
  if (base::has_name(kOpcodes, opcode)) return std::string(base::name_of(kOpcodes, opcode));
  return fmt::format("{:#05x}", static_cast<unsigned>(opcode));
}

}  // namespace rdmasim::hca
