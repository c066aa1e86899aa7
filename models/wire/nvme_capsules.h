// NVMe over Fabrics commands, responses and the data structures that they move. All are little-endian.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "models/base/names.h"
#include "models/wire/layout.h"
#include "models/wire/packet.h"

namespace rdmasim::wire {

// Admin and I/O queues have separate sets of opcodes.
enum class NvmeOpcode : std::uint8_t {
  kFlush = 0x00,
  kWrite = 0x01,
  kRead = 0x02,
  kGetLogPage = 0x02,
  kIdentify = 0x06,
  kAbort = 0x08,
  kSetFeatures = 0x09,
  kGetFeatures = 0x0a,
  kKeepAlive = 0x18,
  kFabrics = 0x7f,
};

enum class FabricsType : std::uint8_t { kPropertySet = 0, kConnect = 1, kPropertyGet = 4 };

enum class NvmeStatus : std::uint16_t {
  kSuccess = 0x00,
  kInvalidOpcode = 0x01,
  kInvalidField = 0x02,
  kInvalidNamespace = 0x0b,
  kSequenceError = 0x0c,
  kSglInvalidData = 0x0f,
  kSglInvalidType = 0x11,
  kSglInvalidOffset = 0x16,
  kLbaRange = 0x80,
  kAsyncLimit = 0x105,
  kConnectFormat = 0x180,
  kConnectBusy = 0x181,
  kConnectInvalidParameter = 0x182,
  kHostPathError = 0x370,
};

inline constexpr base::Named<NvmeStatus> kNvmeStatuses[] = {
    {NvmeStatus::kSuccess, "SUCCESS", "the command was carried out"},
    {NvmeStatus::kInvalidOpcode, "INVALID_OPCODE", "the queue has no such command"},
    {NvmeStatus::kInvalidField, "INVALID_FIELD", "a field of the command is invalid"},
    {NvmeStatus::kInvalidNamespace, "INVALID_NS", "there is no such namespace"},
    {NvmeStatus::kSequenceError, "CMD_SEQ_ERROR", "the command came too early, or the queue exists already"},
    {NvmeStatus::kSglInvalidData, "SGL_INVALID_DATA", "the SGL's length is not the command's"},
    {NvmeStatus::kSglInvalidType, "SGL_INVALID_TYPE", "the SGL is of an unknown type"},
    {NvmeStatus::kSglInvalidOffset, "SGL_INVALID_OFFSET", "the data lies outside the capsule"},
    {NvmeStatus::kLbaRange, "LBA_RANGE", "the blocks lie outside the namespace"},
    {NvmeStatus::kAsyncLimit, "ASYNC_LIMIT", "too many Asynchronous Event Requests are outstanding"},
    {NvmeStatus::kConnectFormat, "CONNECT_FORMAT", "the Connect has an unknown record format"},
    {NvmeStatus::kConnectBusy, "CONNECT_CTRL_BUSY", "the queue is connected already"},
    {NvmeStatus::kConnectInvalidParameter, "CONNECT_INVALID_PARAM", "a parameter of the Connect is invalid"},
    {NvmeStatus::kHostPathError, "HOST_PATH_ERROR", "the host lost the connection, or gave up waiting"},
};

namespace nvme_property {
inline constexpr std::uint32_t kCapabilities = 0x00;
inline constexpr std::uint32_t kVersion = 0x08;
inline constexpr std::uint32_t kConfiguration = 0x14;
inline constexpr std::uint32_t kStatus = 0x1c;

// Bits of the configuration.
inline constexpr std::uint32_t kEnable = 1;
inline constexpr std::uint32_t kShutdown = 1 << 14;
inline constexpr std::uint32_t kAllCommandSets = 6 << 4;
inline constexpr std::uint32_t kEntrySizes = 6 << 16 | 4 << 20;
// Bits of the status.
inline constexpr std::uint32_t kReady = 1;
inline constexpr std::uint32_t kFatal = 2;
inline constexpr std::uint32_t kShutdownComplete = 2 << 2;
}  // namespace nvme_property

struct NvmeSgl {
  static constexpr std::size_t kSize = 16;
  static constexpr std::uint8_t kInCapsule = 0x01;
  static constexpr std::uint8_t kKeyed = 0x40;
  static constexpr std::uint8_t kKeyedInvalidate = 0x4f;

  std::uint64_t address = 0;  // or the offset in the capsule's data
  std::uint32_t length = 0;
  std::uint32_t key = 0;
  std::uint8_t type = kKeyed;

  static void layout(auto& self, auto&& field) {
    field("address", self.address, little(0, 8));
    field("length", self.length, little(8, 3));
    field("key", self.key, little(11, 4));
    field("type", self.type, byte(15));
  }
};

struct NvmeCommand {
  static constexpr std::size_t kSize = 64;
  static constexpr std::uint8_t kUsesSgl = 0x40;

  NvmeOpcode opcode = NvmeOpcode::kFabrics;
  std::uint8_t flags = kUsesSgl;
  std::uint16_t id = 0;
  std::uint32_t nsid = 0;  // a fabrics command has its type here
  NvmeSgl sgl;
  std::array<std::uint8_t, 24> arguments{};  // one of the structures below

  bool is(FabricsType type) const {
    return opcode == NvmeOpcode::kFabrics && static_cast<FabricsType>(nsid & 0xff) == type;
  }
  // The low bits of the opcode, or of a fabrics command's type, give the direction of the data.
  bool sends_data() const {
    return ((opcode == NvmeOpcode::kFabrics ? nsid : static_cast<unsigned>(opcode)) & 1) != 0;
  }

  static void layout(auto& self, auto&& field) {
    field("nvme_opcode", self.opcode, byte(0));
    field("nvme_flags", self.flags, byte(1));
    field("command_id", self.id, little(2, 2));
    field("nsid", self.nsid, little(4, 4));
    field("sgl_", self.sgl, At{24});
    field("arguments", self.arguments, At{kArgumentsOffset});
  }

  static constexpr std::size_t kArgumentsOffset = 40;
};

struct ConnectArguments {
  static constexpr std::size_t kSize = 24;
  static constexpr std::uint32_t kQidOffset = 42;  // in the command
  static constexpr std::uint32_t kSqsizeOffset = 44;

  std::uint16_t recfmt = 0;
  std::uint16_t qid = 0;
  std::uint16_t sqsize = 0;  // a count less one
  std::uint32_t keep_alive_ms = 0;

  static void layout(auto& self, auto&& field) {
    field("recfmt", self.recfmt, little(0, 2));
    field("qid", self.qid, little(2, 2));
    field("sqsize", self.sqsize, little(4, 2));
    field("kato", self.keep_alive_ms, little(8, 4));
  }
};

struct PropertyArguments {
  static constexpr std::size_t kSize = 24;

  bool is_wide = false;
  std::uint32_t offset = 0;
  std::uint64_t value = 0;

  static void layout(auto& self, auto&& field) {
    field("property_wide", self.is_wide, byte(0, 0, 0));
    field("property", self.offset, little(4, 4));
    field("property_value", self.value, little(8, 8));
  }
};

// The arguments of Identify, and of Get and Set Features.
struct AdminArguments {
  static constexpr std::size_t kSize = 24;
  static constexpr std::uint8_t kNamespace = 0;
  static constexpr std::uint8_t kController = 1;
  static constexpr std::uint8_t kNumberOfQueues = 7;

  std::uint8_t subject = 0;
  std::uint32_t value = 0;

  static void layout(auto& self, auto&& field) {
    field("subject", self.subject, byte(0));
    field("value", self.value, little(4, 4));
  }
};

struct LogArguments {
  static constexpr std::size_t kSize = 24;

  std::uint8_t log = 0;
  std::uint32_t words_less_one = 0;
  std::uint64_t offset = 0;

  std::uint64_t length() const { return 4 * (words_less_one + std::uint64_t{1}); }

  static void layout(auto& self, auto&& field) {
    field("lid", self.log, byte(0));
    field("numd", self.words_less_one, little(2, 4));
    field("lpo", self.offset, little(8, 8));
  }
};

struct BlockArguments {
  static constexpr std::size_t kSize = 24;

  std::uint64_t first = 0;
  std::uint16_t count_less_one = 0;

  static void layout(auto& self, auto&& field) {
    field("slba", self.first, little(0, 8));
    field("nlb", self.count_less_one, little(8, 2));
  }
};

struct NvmeResponse {
  static constexpr std::size_t kSize = 16;

  std::uint64_t result = 0;
  std::uint16_t sq_head = 0;
  std::uint16_t sq_id = 0;
  std::uint16_t command_id = 0;
  NvmeStatus status = NvmeStatus::kSuccess;
  bool do_not_retry = false;

  static void layout(auto& self, auto&& field) {
    field("result", self.result, little(0, 8));
    field("sq_head", self.sq_head, little(8, 2));
    field("qid", self.sq_id, little(10, 2));
    field("command_id", self.command_id, little(12, 2));
    field("nvme_status", self.status, Bits{14, 2, 1, 11, true});
    field("do_not_retry", self.do_not_retry, byte(15, 7, 7));
  }
};

using Nqn = std::array<std::uint8_t, 256>;

struct ConnectData {
  static constexpr std::size_t kSize = 1024;
  static constexpr std::uint16_t kAnyController = 0xffff;
  static constexpr std::uint32_t kCntlidOffset = 16;
  static constexpr std::uint32_t kSubsystemOffset = 256;

  std::array<std::uint8_t, 16> host_id{};
  std::uint16_t cntlid = kAnyController;
  Nqn subsystem{};
  Nqn host{};

  static void layout(auto& self, auto&& field) {
    field("host_id", self.host_id, At{0});
    field("cntlid", self.cntlid, little(kCntlidOffset, 2));
    field("subnqn", self.subsystem, At{kSubsystemOffset});
    field("hostnqn", self.host, At{512});
  }
};

struct IdentifyController {
  static constexpr std::size_t kSize = 4096;
  static constexpr std::uint32_t kKeyedSgls = 1 << 2;
  static constexpr std::uint32_t kInCapsuleSgls = 1 << 20;

  std::array<std::uint8_t, 20> serial{};
  std::array<std::uint8_t, 40> model{};
  std::array<std::uint8_t, 8> firmware{};
  std::uint8_t mdts = 0;  // the longest transfer is 4 KiB x 2^mdts
  std::uint16_t cntlid = 0;
  std::uint32_t version = 0;
  std::uint16_t keep_alive_granularity = 10;  // in 100 ms
  std::uint8_t sq_entry_sizes = 0x66;
  std::uint8_t cq_entry_sizes = 0x44;
  std::uint16_t maxcmd = 0;
  std::uint32_t namespaces = 1;
  std::uint32_t sgls = 0;
  Nqn subsystem{};
  std::uint32_t command_capsule_size = 0;  // in 16 bytes
  std::uint32_t response_capsule_size = 1;
  std::uint8_t most_sgl_descriptors = 1;
  std::uint8_t sharing = 0;  // bit 0: the subsystem may have several ports; bit 1: several controllers
  std::uint32_t optional_events = 0;
  std::uint8_t type = 0;  // 1 for I/O, 2 for discovery
  std::uint8_t event_requests_less_one = 0;
  bool has_log_offsets = false;
  bool has_write_cache = false;

  static void layout(auto& self, auto&& field) {
    field("sn", self.serial, At{4});
    field("mn", self.model, At{24});
    field("fr", self.firmware, At{64});
    field("cmic", self.sharing, byte(76));
    field("mdts", self.mdts, byte(77));
    field("cntlid", self.cntlid, little(78, 2));
    field("ver", self.version, little(80, 4));
    field("oaes", self.optional_events, little(92, 4));
    field("cntrltype", self.type, byte(111));
    field("aerl", self.event_requests_less_one, byte(259));
    field("lpeds", self.has_log_offsets, byte(261, 2, 2));
    field("kas", self.keep_alive_granularity, little(320, 2));
    field("sqes", self.sq_entry_sizes, byte(512));
    field("cqes", self.cq_entry_sizes, byte(513));
    field("maxcmd", self.maxcmd, little(514, 2));
    field("nn", self.namespaces, little(516, 4));
    field("vwc", self.has_write_cache, byte(525, 0, 0));
    field("sgls", self.sgls, little(536, 4));
    field("subnqn", self.subsystem, At{768});
    field("ioccsz", self.command_capsule_size, little(1792, 4));
    field("iorcsz", self.response_capsule_size, little(1796, 4));
    field("msdbd", self.most_sgl_descriptors, byte(1803));
  }
};

struct IdentifyNamespace {
  static constexpr std::size_t kSize = 4096;

  std::uint64_t blocks = 0;
  std::uint64_t capacity = 0;
  std::uint64_t in_use = 0;
  std::uint8_t log_block_size = 0;
  bool is_shared = false;

  static void layout(auto& self, auto&& field) {
    field("nsze", self.blocks, little(0, 8));
    field("ncap", self.capacity, little(8, 8));
    field("nuse", self.in_use, little(16, 8));
    field("nmic", self.is_shared, byte(30, 0, 0));
    field("lbads", self.log_block_size, byte(130));
  }
};

// The capsule that a packet of a send starts, if its bytes look like one. Generated data never does.
std::optional<NvmeCommand> nvme_command_in(const Packet& packet);
std::optional<NvmeResponse> nvme_response_in(const Packet& packet);

}  // namespace rdmasim::wire
