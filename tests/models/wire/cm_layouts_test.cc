// The messages of which there is no capture, against the offsets in Linux's ibta_vol1_c12.h and ib_mad.h.
#include <gtest/gtest.h>

#include <initializer_list>

#include "models/wire/cm_other_messages.h"
#include "models/wire/ip_cm.h"

namespace rdmasim::wire {
namespace {

using base::Bytes;

struct Stretch {
  std::size_t offset;
  Bytes bytes;
};

// An array that starts and ends with a mark, and so shows its place and its size.
template <class Array>
void mark(Array& array, std::uint8_t value) {
  array.front() = array.back() = value;
}

// Whatever no stretch covers is zero.
template <class Message>
void expect_layout(const Message& message, std::size_t size, std::initializer_list<Stretch> stretches) {
  Bytes expected(size);
  for (const Stretch& stretch : stretches)
    std::copy(stretch.bytes.begin(), stretch.bytes.end(), &expected.at(stretch.offset));
  const auto encoded = encode(message);
  EXPECT_EQ(Bytes(encoded.begin(), encoded.end()), expected);
  EXPECT_EQ(encode(decode<Message>(expected)), encoded);
}

constexpr CommIds kIds = {0x01020304, 0x05060708};
const Stretch kIdBytes = {0, {1, 2, 3, 4, 5, 6, 7, 8}};

TEST(CmLayout, AttributeIds) {
  std::vector<int> ids;
  for_each_cm_message([&ids](const auto& message) { ids.push_back(static_cast<int>(message.kAttribute)); });
  // REQ, MRA, REJ, REP, RTU, DREQ, DREP, SIDR_REQ, SIDR_REP, LAP, APR and ClassPortInfo.
  EXPECT_EQ(ids, (std::vector{0x10, 0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0x19, 0x1a, 0x01}));
}

TEST(CmLayout, Mra) {
  Mra mra{kIds, Answered::kOther, 0x15};
  mark(mra.private_data, 0xdd);
  expect_layout(mra, 232, {kIdBytes, {8, {2 << 6, 0x15 << 3, 0xdd}}, {231, {0xdd}}});
}

TEST(CmLayout, Lap) {
  Lap lap{.ids = kIds,
          .remote_qpn = 0x111213,
          .remote_response_timeout = 0x15,
          .path = {.local_lid = 0x2122,
                   .remote_lid = 0x2324,
                   .flow_label = 0xabcde,
                   .packet_rate = 0x2b,
                   .traffic_class = 0x31,
                   .hop_limit = 0x32,
                   .sl = 9,
                   .subnet_local = true,
                   .ack_timeout = 0x13}};
  mark(lap.path.local_gid, 0xaa);
  mark(lap.path.remote_gid, 0xbb);
  mark(lap.private_data, 0xdd);
  expect_layout(lap, 232,
                {kIdBytes,
                 {12, {0x11, 0x12, 0x13, 0x15 << 3}},
                 {20, {0x21, 0x22, 0x23, 0x24, 0xaa}},
                 {39, {0xaa, 0xbb}},
                 {55, {0xbb, 0xab, 0xcd, 0xe0, 0x31, 0x32, 0x2b, 0x98, 0x13 << 3, 0xdd}},
                 {231, {0xdd}}});
}

TEST(CmLayout, Apr) {
  Apr apr{kIds, 72, AprStatus::kInvalidLid};
  mark(apr.info, 0xcc);
  mark(apr.private_data, 0xdd);
  expect_layout(apr, 232, {kIdBytes, {8, {72, 7}}, {12, {0xcc}}, {83, {0xcc, 0xdd}}, {231, {0xdd}}});
}

TEST(CmLayout, SidrReq) {
  SidrReq req{.request_id = 0x01020304, .pkey = 0x8005, .service_id = 0x1112131415161718};
  mark(req.private_data, 0xdd);
  expect_layout(req, 232,
                {{0, {1, 2, 3, 4, 0x80, 5}},
                 {8, {0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0xdd}},
                 {231, {0xdd}}});
}

TEST(CmLayout, SidrRep) {
  SidrRep rep{.request_id = 0x01020304,
              .status = SidrStatus::kRedirect,
              .info_length = 72,
              .qpn = 0x212223,
              .service_id = 0x1112131415161718,
              .qkey = 0x31323334};
  mark(rep.info, 0xcc);
  mark(rep.private_data, 0xdd);
  expect_layout(rep, 232,
                {{0, {1, 2, 3, 4, 4, 72}},
                 {8, {0x21, 0x22, 0x23}},
                 {12, {0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18}},
                 {20, {0x31, 0x32, 0x33, 0x34, 0xcc}},
                 {95, {0xcc, 0xdd}},
                 {231, {0xdd}}});
}

TEST(CmLayout, ClassPortInfo) {
  ClassPortInfo info{.capabilities = ClassPortInfo::kCanRc | ClassPortInfo::kCanSidr,
                     .response_time = 0x15,
                     .redirect_traffic_class = 0x31,
                     .redirect_sl = 9,
                     .redirect_flow_label = 0xabcde,
                     .redirect_lid = 0x2122,
                     .redirect_pkey = 0x8005,
                     .redirect_qpn = 0x111213,
                     .redirect_qkey = 0x41424344};
  mark(info.redirect_gid, 0xaa);
  expect_layout(info, 72,
                {{0, {1, 2, 0x22, 0x00}},
                 {7, {0x15, 0xaa}},
                 {23, {0xaa, 0x31, 0x9a, 0xbc, 0xde, 0x21, 0x22, 0x80, 0x05}},
                 {33, {0x11, 0x12, 0x13, 0x41, 0x42, 0x43, 0x44}}});
}

TEST(CmLayout, IpCmHeaderForIpv6) {
  const auto header = IpCmHeader::between(parse_ip("fd00::1").value(), 0x1234, parse_ip("fd00::2").value());
  expect_layout(header, 36, {{0, {0, 0x60, 0x12, 0x34, 0xfd}}, {19, {1, 0xfd}}, {35, {2}}});
}

}  // namespace
}  // namespace rdmasim::wire
