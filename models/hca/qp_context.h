#pragma once

#include <cstddef>
#include <cstdint>

#include "models/base/names.h"
#include "models/wire/address.h"
#include "models/wire/layout.h"

namespace rdmasim::hca {

// Note that verbs numbers SQD and SQE the other way round.
enum class QpState : std::uint8_t { kReset, kInit, kRtr, kRts, kSqError, kSqDrained, kError, kSqDraining };

inline constexpr base::Named<QpState> kQpStates[] = {
    {QpState::kReset, "RESET"}, {QpState::kInit, "INIT"},
    {QpState::kRtr, "RTR"},     {QpState::kRts, "RTS"},
    {QpState::kSqError, "SQE"}, {QpState::kSqDrained, "SQD"},
    {QpState::kError, "ERR"},   {QpState::kSqDraining, "SQD (draining)"}};

enum class ServiceType : std::uint8_t { kRc = 0, kUc = 1, kUd = 3 };

inline constexpr base::Named<ServiceType> kServiceTypes[] = {
    {ServiceType::kRc, "RC"}, {ServiceType::kUc, "UC"}, {ServiceType::kUd, "UD"}};

enum class Migration : std::uint8_t { kArmed = 0, kRearm = 1, kMigrated = 3 };

inline constexpr base::Named<Migration> kMigrations[] = {
    {Migration::kArmed, "armed"}, {Migration::kRearm, "rearm"}, {Migration::kMigrated, "migrated"}};

// The optional-parameter mask.
namespace optpar {
inline constexpr std::uint32_t kAlternatePath = 1U << 0;
inline constexpr std::uint32_t kRemoteRead = 1U << 1;
inline constexpr std::uint32_t kRemoteAtomic = 1U << 2;
inline constexpr std::uint32_t kRemoteWrite = 1U << 3;
inline constexpr std::uint32_t kPkeyIndex = 1U << 4;
inline constexpr std::uint32_t kQkey = 1U << 5;
inline constexpr std::uint32_t kRnrTimer = 1U << 6;
inline constexpr std::uint32_t kPrimaryPath = 1U << 7;
inline constexpr std::uint32_t kSraMax = 1U << 8;
inline constexpr std::uint32_t kRraMax = 1U << 9;
inline constexpr std::uint32_t kMigration = 1U << 10;
inline constexpr std::uint32_t kRetryCount = 1U << 12;
inline constexpr std::uint32_t kRnrRetry = 1U << 13;
inline constexpr std::uint32_t kAckTimeout = 1U << 14;
inline constexpr std::uint32_t kReserved15 = 1U << 15;
inline constexpr std::uint32_t kScheduleQueue = 1U << 16;
inline constexpr std::uint32_t kAccess = kRemoteRead | kRemoteAtomic | kRemoteWrite;
}  // namespace optpar

struct Path {
  static constexpr std::size_t kSize = 44;

  std::uint8_t pkey_index = 0;
  bool grh = false;
  std::uint16_t remote_lid = 0;
  std::uint8_t ack_timeout = 0;
  bool ethernet = false;
  std::uint8_t gid_index = 0;
  std::uint8_t static_rate = 0;
  std::uint8_t hop_limit = 0;
  std::uint8_t traffic_class = 0;
  std::uint32_t flow_label = 0;
  wire::Gid remote_gid{};
  std::uint8_t schedule_queue = 0;
  wire::Mac remote_mac{};

  // Port and service level have no fields of their own.
  std::uint8_t port() const { return (schedule_queue >> 6 & 1) + 1; }
  std::uint8_t sl(bool on_ethernet) const {
    return on_ethernet ? schedule_queue >> 3 & 7 : schedule_queue >> 2 & 15;
  }
  void schedule_on(unsigned port, unsigned sl, bool on_ethernet) {
    schedule_queue =
        static_cast<std::uint8_t>(0x83 | (port - 1) << 6 | (on_ethernet ? (sl & 7) << 3 : sl << 2));
  }

  static void layout(auto& self, auto&& field) {
    using wire::At, wire::byte, wire::whole, wire::word;
    field("pkey_index", self.pkey_index, byte(0x03, 6, 0));
    field("grh", self.grh, byte(0x05, 7, 7));
    field("remote_lid", self.remote_lid, whole(0x06, 2));
    field("ack_timeout", self.ack_timeout, byte(0x08, 7, 3));
    field("ethernet", self.ethernet, byte(0x08, 0, 0));
    field("gid_index", self.gid_index, byte(0x09, 6, 0));
    field("static_rate", self.static_rate, byte(0x0a, 3, 0));
    field("hop_limit", self.hop_limit, byte(0x0b));
    field("traffic_class", self.traffic_class, word(0x0c, 27, 20));
    field("flow_label", self.flow_label, word(0x0c, 19, 0));
    field("remote_gid", self.remote_gid, At{0x10});
    field("schedule_queue", self.schedule_queue, byte(0x20));
    field("remote_mac", self.remote_mac, At{0x26});
  }
};

// The fields that the model acts on or reports. It ignores the others.
struct QpContext {
  static constexpr std::size_t kSize = 0xf8;

  QpState state = QpState::kReset;
  ServiceType service = ServiceType::kRc;
  Migration migration = Migration::kMigrated;
  std::uint32_t pd = 0;
  std::uint8_t mtu = 0;
  std::uint8_t log_max_message = 0;
  std::uint8_t log_rq_size = 0;
  std::uint8_t log_sq_size = 0;
  bool reserved_lkey = false;
  std::uint32_t local_qpn = 0;
  std::uint32_t remote_qpn = 0;
  Path primary;
  Path alternate;
  std::uint8_t ack_req_freq = 0;
  std::uint8_t sra_max = 0;
  std::uint8_t retry_count = 0;
  std::uint8_t rnr_retry = 0;
  std::uint32_t next_send_psn = 0;
  std::uint32_t send_cqn = 0;
  std::uint16_t entropy = 0;
  std::uint8_t rra_max = 0;
  bool remote_read = false;
  bool remote_write = false;
  bool remote_atomic = false;
  std::uint8_t min_rnr_timer = 0;
  std::uint32_t next_receive_psn = 0;
  std::uint32_t receive_cqn = 0;
  std::uint32_t qkey = 0;
  bool uses_srq = false;
  std::uint32_t srqn = 0;
  std::uint32_t msn = 0;
  std::uint16_t rq_wqe_counter = 0;
  std::uint16_t sq_wqe_counter = 0;

  static void layout(auto& self, auto&& field) {
    using wire::At, wire::byte, wire::whole, wire::word;
    field("state", self.state, word(0x00, 31, 28));
    field("service", self.service, word(0x00, 19, 16));
    field("migration", self.migration, word(0x00, 12, 11));
    field("pd", self.pd, word(0x04, 23, 0));
    field("mtu", self.mtu, byte(0x08, 7, 5));
    field("log_max_message", self.log_max_message, byte(0x08, 4, 0));
    field("log_rq_size", self.log_rq_size, byte(0x09, 6, 3));
    field("log_sq_size", self.log_sq_size, byte(0x0a, 6, 3));
    field("reserved_lkey", self.reserved_lkey, byte(0x0b, 4, 4));
    field("local_qpn", self.local_qpn, word(0x10, 23, 0));
    field("remote_qpn", self.remote_qpn, word(0x14, 23, 0));
    field("", self.primary, At{0x18});
    field("alt_", self.alternate, At{0x44});
    field("ack_req_freq", self.ack_req_freq, word(0x70, 31, 28));
    field("sra_max", self.sra_max, word(0x70, 23, 21));
    field("retry_count", self.retry_count, word(0x70, 18, 16));
    field("rnr_retry", self.rnr_retry, word(0x70, 15, 13));
    field("next_send_psn", self.next_send_psn, word(0x78, 23, 0));
    field("send_cqn", self.send_cqn, word(0x7c, 23, 0));
    field("entropy", self.entropy, whole(0x80, 2));
    field("rra_max", self.rra_max, word(0x90, 23, 21));
    field("remote_read", self.remote_read, word(0x90, 15, 15));
    field("remote_write", self.remote_write, word(0x90, 14, 14));
    field("remote_atomic", self.remote_atomic, word(0x90, 13, 13));
    field("min_rnr_timer", self.min_rnr_timer, word(0x94, 28, 24));
    field("next_receive_psn", self.next_receive_psn, word(0x94, 23, 0));
    field("receive_cqn", self.receive_cqn, word(0x9c, 23, 0));
    field("qkey", self.qkey, word(0xa8));
    field("uses_srq", self.uses_srq, word(0xac, 24, 24));
    field("srqn", self.srqn, word(0xac, 23, 0));
    field("msn", self.msn, word(0xb0, 23, 0));
    field("rq_wqe_counter", self.rq_wqe_counter, word(0xb4, 31, 16));
    field("sq_wqe_counter", self.sq_wqe_counter, word(0xb4, 15, 0));
  }
};

// The mailbox of a QP transition, and of QUERY_QP.
struct QpMailbox {
  static constexpr std::size_t kSize = 8 + QpContext::kSize;

  std::uint32_t optpar = 0;
  QpContext context;

  static void layout(auto& self, auto&& field) {
    field("optpar", self.optpar, wire::word(0));
    field("", self.context, wire::At{8});
  }
};

}  // namespace rdmasim::hca
