#include "models/hca/command.h"

#include <fmt/core.h>

#include "models/base/table_index.h"

namespace rdmasim::hca {

std::optional<std::size_t> row_of(Opcode opcode) {
  static constexpr base::TableIndex<kOpcodes, &base::Named<Opcode>::value> kRows;
  return kRows.find(opcode);
}

std::string command_name(Opcode opcode) {
  if (const std::optional<std::size_t> row = row_of(opcode)) return std::string(kOpcodes[*row].name);
  return fmt::format("{:#05x}", static_cast<unsigned>(opcode));
}

}  // namespace rdmasim::hca
