#pragma once

#include <array>
#include <cstdint>

namespace rdmasim::wire {

// The top three bits of a BTH opcode.
enum class Service : std::uint8_t { kRc = 0x00, kUc = 0x20, kUd = 0x60 };

enum class Operation : std::uint8_t {
  kInvalid,
  kSend,
  kWrite,
  kReadRequest,
  kReadResponse,
  kAcknowledge,
  kAtomicAcknowledge,
  kCompareSwap,
  kFetchAdd,
  kCongestionNotification,
};

// A packet's place in its message.
enum class Part : std::uint8_t { kFirst, kMiddle, kLast, kOnly };

constexpr Part part_of(bool first, bool last) {
  if (first) return last ? Part::kOnly : Part::kFirst;
  return last ? Part::kLast : Part::kMiddle;
}

// The extension headers, in the order they follow the BTH.
inline constexpr std::uint8_t kDeth = 1;
inline constexpr std::uint8_t kReth = 2;
inline constexpr std::uint8_t kAtomicEth = 4;
inline constexpr std::uint8_t kAeth = 8;
inline constexpr std::uint8_t kAtomicAckEth = 16;
inline constexpr std::uint8_t kImmediate = 32;
inline constexpr std::uint8_t kIeth = 64;

struct OpcodeInfo {
  Operation operation = Operation::kInvalid;
  Part part = Part::kOnly;
  std::uint8_t headers = 0;

  constexpr bool has(std::uint8_t header) const { return (headers & header) != 0; }
  constexpr bool starts() const { return part == Part::kFirst || part == Part::kOnly; }
  constexpr bool ends() const { return part == Part::kLast || part == Part::kOnly; }

  constexpr bool is_response() const {
    return operation == Operation::kReadResponse || operation == Operation::kAcknowledge ||
           operation == Operation::kAtomicAcknowledge;
  }

  constexpr std::uint32_t header_bytes() const {
    return (has(kDeth) ? 8U : 0U) + (has(kReth) ? 16U : 0U) + (has(kAtomicEth) ? 28U : 0U) +
           (has(kAeth) ? 4U : 0U) + (has(kAtomicAckEth) ? 8U : 0U) + (has(kImmediate | kIeth) ? 4U : 0U);
  }
};

inline constexpr std::uint8_t kOpcodeSendFirst = 0x00;
inline constexpr std::uint8_t kOpcodeWriteFirst = 0x06;
inline constexpr std::uint8_t kOpcodeReadRequest = 0x0c;
inline constexpr std::uint8_t kOpcodeReadResponseFirst = 0x0d;
inline constexpr std::uint8_t kOpcodeAcknowledge = 0x11;
inline constexpr std::uint8_t kOpcodeAtomicAcknowledge = 0x12;
inline constexpr std::uint8_t kOpcodeCompareSwap = 0x13;
inline constexpr std::uint8_t kOpcodeFetchAdd = 0x14;
inline constexpr std::uint8_t kOpcodeSendLastInvalidate = 0x16;
inline constexpr std::uint8_t kOpcodeSendOnlyInvalidate = 0x17;
inline constexpr std::uint8_t kOpcodeUdSend = 0x64;
inline constexpr std::uint8_t kOpcodeUdSendImmediate = 0x65;
inline constexpr std::uint8_t kOpcodeCnp = 0x81;

inline constexpr std::array<OpcodeInfo, 256> kOpcodes = [] {
  using enum Operation;
  using enum Part;
  std::array<OpcodeInfo, 256> table = {{
      {kSend, kFirst},
      {kSend, kMiddle},
      {kSend, kLast},
      {kSend, kLast, kImmediate},
      {kSend, kOnly},
      {kSend, kOnly, kImmediate},
      {kWrite, kFirst, kReth},
      {kWrite, kMiddle},
      {kWrite, kLast},
      {kWrite, kLast, kImmediate},
      {kWrite, kOnly, kReth},
      {kWrite, kOnly, kReth | kImmediate},
      {kReadRequest, kOnly, kReth},
      {kReadResponse, kFirst, kAeth},
      {kReadResponse, kMiddle},
      {kReadResponse, kLast, kAeth},
      {kReadResponse, kOnly, kAeth},
      {kAcknowledge, kOnly, kAeth},
      {kAtomicAcknowledge, kOnly, kAeth | kAtomicAckEth},
      {kCompareSwap, kOnly, kAtomicEth},
      {kFetchAdd, kOnly, kAtomicEth},
  }};
  table[kOpcodeSendLastInvalidate] = {kSend, kLast, kIeth};
  table[kOpcodeSendOnlyInvalidate] = {kSend, kOnly, kIeth};
  for (unsigned rc = 0; rc < kOpcodeReadRequest; ++rc)
    table[static_cast<unsigned>(Service::kUc) + rc] = table[rc];
  table[kOpcodeUdSend] = {kSend, kOnly, kDeth};
  table[kOpcodeUdSendImmediate] = {kSend, kOnly, kDeth | kImmediate};
  table[kOpcodeCnp] = {kCongestionNotification};
  return table;
}();

inline constexpr std::array<std::uint8_t, 256> kExtensionHeaderBytes = [] {
  std::array<std::uint8_t, 256> sizes{};
  for (std::size_t opcode = 0; opcode < sizes.size(); ++opcode)
    sizes[opcode] = static_cast<std::uint8_t>(kOpcodes[opcode].header_bytes());
  return sizes;
}();

constexpr Service service_of(std::uint8_t opcode) {
  return static_cast<Service>(opcode & 0xe0);
}

}  // namespace rdmasim::wire
