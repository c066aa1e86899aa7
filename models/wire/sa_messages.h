// The subnet administrator's MADs: a MAD header, an RMPP header that stays zero, an SA header, and a record.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "models/base/names.h"
#include "models/wire/address.h"
#include "models/wire/layout.h"
#include "models/wire/mad.h"

namespace rdmasim::wire {

inline constexpr std::uint8_t kSaClass = 0x03;
inline constexpr std::uint8_t kSaVersion = 2;

// The status of a response. The class's own codes are in the high byte.
enum class SaStatus : std::uint16_t {
  kOk = 0,
  kBusy = 0x0001,
  kUnsupported = MadHeader::kBadMethodForAttribute,
  kNoResources = 0x0100,
  kInvalidRequest = 0x0200,
  kNoRecords = 0x0300,
  kTooManyRecords = 0x0400,
  kInvalidGid = 0x0500,
  kInsufficientComponents = 0x0600,
};

inline constexpr base::Named<SaStatus> kSaStatuses[] = {
    {SaStatus::kOk, "OK"},
    {SaStatus::kBusy, "BUSY"},
    {SaStatus::kUnsupported, "UNSUPPORTED"},
    {SaStatus::kNoResources, "NO_RESOURCES"},
    {SaStatus::kInvalidRequest, "REQ_INVALID"},
    {SaStatus::kNoRecords, "NO_RECORDS"},
    {SaStatus::kTooManyRecords, "TOO_MANY_RECORDS"},
    {SaStatus::kInvalidGid, "INVALID_GID"},
    {SaStatus::kInsufficientComponents, "INSUFFICIENT_COMPONENTS"},
};

struct SaHeader {
  static constexpr std::size_t kOffset = 36;
  static constexpr std::size_t kSize = 20;

  std::uint64_t sm_key = 0;
  std::uint16_t attribute_offset = 0;  // in a response, the size of a record in units of 8 bytes
  std::uint64_t component_mask = 0;    // which fields of the record the request gives

  static void layout(auto& self, auto&& field) {
    field("sm_key", self.sm_key, whole(0, 8));
    field("attribute_offset", self.attribute_offset, whole(8, 2));
    field("component_mask", self.component_mask, whole(12, 8));
  }
};

inline constexpr std::size_t kSaRecordOffset = SaHeader::kOffset + SaHeader::kSize;

struct PathRecord {
  static constexpr std::size_t kSize = 64;
  static constexpr CmAttribute kAttribute{0x35};
  // Components.
  static constexpr std::uint64_t kServiceId = 3;
  static constexpr std::uint64_t kDgid = 1 << 2;
  static constexpr std::uint64_t kSgid = 1 << 3;
  static constexpr std::uint64_t kDlid = 1 << 4;
  static constexpr std::uint64_t kSlid = 1 << 5;
  static constexpr std::uint64_t kReversible = 1 << 11;
  static constexpr std::uint64_t kPathCount = 1 << 12;
  static constexpr std::uint64_t kPkey = 1 << 13;
  // The selector of a value that is neither a least nor a most.
  static constexpr std::uint8_t kExactly = 2;

  std::uint64_t service_id = 0;
  Gid dgid{};
  Gid sgid{};
  std::uint16_t dlid = 0;
  std::uint16_t slid = 0;
  bool reversible = false;
  std::uint8_t path_count = 0;
  std::uint16_t pkey = 0;
  std::uint8_t sl = 0;
  std::uint8_t mtu_selector = 0;
  std::uint8_t mtu = 0;
  std::uint8_t rate_selector = 0;
  std::uint8_t rate = 0;
  std::uint8_t lifetime_selector = 0;
  std::uint8_t packet_lifetime = 0;

  static void layout(auto& self, auto&& field) {
    field("service_id", self.service_id, whole(0, 8));
    field("path_dgid", self.dgid, At{8});
    field("path_sgid", self.sgid, At{24});
    field("path_dlid", self.dlid, whole(40, 2));
    field("path_slid", self.slid, whole(42, 2));
    field("reversible", self.reversible, byte(49, 7, 7));
    field("path_count", self.path_count, byte(49, 6, 0));
    field("path_pkey", self.pkey, whole(50, 2));
    field("path_sl", self.sl, byte(53, 3, 0));
    field("mtu_selector", self.mtu_selector, byte(54, 7, 6));
    field("mtu_code", self.mtu, byte(54, 5, 0));
    field("rate_selector", self.rate_selector, byte(55, 7, 6));
    field("rate_code", self.rate, byte(55, 5, 0));
    field("lifetime_selector", self.lifetime_selector, byte(56, 7, 6));
    field("packet_lifetime", self.packet_lifetime, byte(56, 5, 0));
  }
};

struct ServiceRecord {
  static constexpr std::size_t kSize = 176;
  static constexpr CmAttribute kAttribute{0x31};
  // Components. The data has one for each of its 16 bytes, 8 halves, 4 words and 2 double words.
  static constexpr std::uint64_t kId = 1 << 0;
  static constexpr std::uint64_t kGid = 1 << 1;
  static constexpr std::uint64_t kPkey = 1 << 2;
  static constexpr std::uint64_t kLease = 1 << 4;
  static constexpr std::uint64_t kName = 1 << 6;
  static constexpr std::uint64_t kData = ((std::uint64_t{1} << 30) - 1) << 7;
  // These three identify a record.
  static constexpr std::uint64_t kIdentity = kId | kGid | kPkey;
  static constexpr std::uint32_t kForEver = UINT32_MAX;

  using Text = std::array<std::uint8_t, 64>;

  std::uint64_t id = 0;
  Gid gid{};
  std::uint16_t pkey = 0;
  std::uint32_t lease = 0;  // in seconds
  Text name{};
  Text data{};

  static void layout(auto& self, auto&& field) {
    field("service_id", self.id, whole(0, 8));
    field("service_gid", self.gid, At{8});
    field("service_pkey", self.pkey, whole(24, 2));
    field("service_lease", self.lease, word(28));
    field("service_name", self.name, At{48});
    field("service_data", self.data, At{112});
  }
};

// A request has no transaction ID until it is sent.
template <class Record>
Mad make_sa_request(std::uint8_t method, std::uint64_t components, const Record& record) {
  Mad mad{};
  encode(MadHeader{.management_class = kSaClass,
                   .class_version = kSaVersion,
                   .method = method,
                   .attribute = Record::kAttribute},
         mad);
  encode(SaHeader{.component_mask = components}, base::ByteSpan(mad).subspan(SaHeader::kOffset));
  encode(record, base::ByteSpan(mad).subspan(kSaRecordOffset));
  return mad;
}

inline SaHeader sa_header_of(const Mad& mad) {
  return decode<SaHeader>(base::ByteView(mad).subspan(SaHeader::kOffset));
}

inline SaStatus sa_status_of(const Mad& mad) {
  return static_cast<SaStatus>(decode<MadHeader>(mad).status);
}

template <class Record>
Record record_in(const Mad& mad) {
  return decode<Record>(base::ByteView(mad).subspan(kSaRecordOffset));
}

}  // namespace rdmasim::wire
