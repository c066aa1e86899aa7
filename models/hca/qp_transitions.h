#pragma once

#include <array>
#include <cstdint>

#include "models/hca/command.h"
#include "models/hca/qp_context.h"

// What each transition takes from its mailbox. Drivers send partly filled, or stale, contexts and masks with
// surplus bits, so the device takes a transition's required fields whatever the mask says, its optional ones
// if the mask names them, and nothing else.
namespace rdmasim::hca {

// Groups of fields that have no bit in the mask, because they are never optional.
inline constexpr std::uint32_t kIdentityFields = 1U << 29;  // service type, PD, queue sizes, CQs, SRQ
inline constexpr std::uint32_t kPeerFields = 1U << 30;      // MTU, remote QPN, receive PSN
inline constexpr std::uint32_t kSendFields = 1U << 31;      // send PSN, AckReq frequency

struct QpTransition {
  Opcode opcode;
  std::uint8_t from;  // bit n for state n
  QpState to;
  std::uint32_t required = 0;
  std::uint32_t optional = 0;

  bool starts_in(QpState state) const { return (from >> static_cast<unsigned>(state) & 1) != 0; }
  bool reads_mailbox() const { return (required | optional) != 0; }
};

inline constexpr auto kQpTransitions = [] {
  using namespace optpar;
  using enum QpState;
  const auto in = [](auto... states) {
    return static_cast<std::uint8_t>(((1U << static_cast<unsigned>(states)) | ...));
  };
  constexpr std::uint8_t kAnyState = 0xff;
  constexpr std::uint32_t kWhileRunning = kAlternatePath | kAccess | kQkey | kRnrTimer | kMigration;
  constexpr std::uint32_t kRetries = kAckTimeout | kRetryCount | kRnrRetry | kSraMax;
  return std::to_array<QpTransition>({
      {Opcode::kRst2Init, in(kReset), kInit, kIdentityFields | kPkeyIndex | kScheduleQueue | kQkey | kAccess},
      {Opcode::kInit2Init, in(kInit), kInit, 0, kPkeyIndex | kQkey | kAccess},
      {Opcode::kInit2Rtr, in(kInit), kRtr, kPeerFields | kPrimaryPath | kScheduleQueue | kRraMax,
       kAlternatePath | kAccess | kPkeyIndex | kQkey | kRnrTimer},
      {Opcode::kRtr2Rts, in(kRtr), kRts, kSendFields | kRetries, kWhileRunning},
      {Opcode::kRts2Rts, in(kRts), kRts, 0, kWhileRunning},
      {Opcode::kSqErr2Rts, in(kSqError), kRts, 0, kQkey | kAccess},
      {Opcode::kRts2Sqd, in(kRts), kSqDraining},
      {Opcode::kSqd2Sqd, in(kSqDrained), kSqDrained, 0,
       kWhileRunning | kRetries | kRraMax | kPrimaryPath | kScheduleQueue | kPkeyIndex},
      {Opcode::kSqd2Rts, in(kSqDrained, kSqDraining), kRts, 0, kWhileRunning},
      {Opcode::kToErr, kAnyState ^ in(kReset), kError},
      {Opcode::kToRst, kAnyState, kReset},
  });
}();

const QpTransition* find_qp_transition(Opcode opcode);

inline bool is_qp_command(Opcode opcode) {
  return opcode == Opcode::kQueryQp || find_qp_transition(opcode) != nullptr;
}

// The groups of fields that a service type has a use for.
std::uint32_t fields_of(ServiceType service);

void take_fields(QpContext& context, const QpContext& given, std::uint32_t groups);

}  // namespace rdmasim::hca
