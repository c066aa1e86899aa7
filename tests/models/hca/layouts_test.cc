#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "models/hca/command.h"
#include "models/hca/contexts.h"
#include "models/hca/entries.h"
#include "models/hca/qp_context.h"

// The offsets here are those of Linux's mlx4 headers and iPXE's MT25408_PRM.h.
namespace rdmasim::hca {
namespace {

// Bits `high` to `low` of the big-endian integer of `size` bytes at `offset`.
struct Place {
  std::string name;
  std::size_t offset;
  std::size_t high;
  std::size_t low;
  std::size_t size = 4;
};

// Holds that the structure's integer fields are exactly these.
template <class Structure>
void expect_layout(const std::vector<Place>& places) {
  // First and last bit, counted from the top of the structure's first byte.
  std::map<std::string, std::pair<std::size_t, std::size_t>> actual;
  for (const auto& [name, bits] : wire::integer_fields<Structure>()) {
    const std::size_t last = 8 * (bits.offset + bits.size) - 1 - bits.shift;
    actual[name] = {last + 1 - bits.width, last};
  }
  EXPECT_EQ(actual.size(), places.size());
  for (const Place& place : places) {
    const std::size_t bit_zero = 8 * (place.offset + place.size) - 1;
    EXPECT_EQ(actual[place.name], std::pair(bit_zero - place.high, bit_zero - place.low)) << place.name;
  }
}

TEST(Layout, CommandRegister) {
  EXPECT_EQ(Command::kSize, 28U);
  expect_layout<Command>({{"input", 0x00, 63, 0, 8},
                          {"input_modifier", 0x08, 31, 0},
                          {"output", 0x0c, 63, 0, 8},
                          {"token", 0x14, 31, 16},
                          {"status", 0x18, 31, 24},
                          {"go", 0x18, 23, 23},
                          {"wants_event", 0x18, 22, 22},
                          {"toggle", 0x18, 21, 21},
                          {"opcode_modifier", 0x18, 15, 12},
                          {"opcode", 0x18, 11, 0}});
}

std::vector<Place> path_places(const std::string& prefix, std::size_t start) {
  std::vector<Place> places = {
      {"pkey_index", 0x03, 6, 0, 1},  {"grh", 0x05, 7, 7, 1},           {"remote_lid", 0x06, 15, 0, 2},
      {"ack_timeout", 0x08, 7, 3, 1}, {"ethernet", 0x08, 0, 0, 1},      {"gid_index", 0x09, 6, 0, 1},
      {"static_rate", 0x0a, 3, 0, 1}, {"hop_limit", 0x0b, 7, 0, 1},     {"traffic_class", 0x0c, 27, 20},
      {"flow_label", 0x0c, 19, 0},    {"schedule_queue", 0x20, 7, 0, 1}};
  for (Place& place : places) {
    place.name.insert(0, prefix);
    place.offset += start;
  }
  return places;
}

TEST(Layout, QpContext) {
  std::vector<Place> places = {{"state", 0x00, 31, 28},
                               {"service", 0x00, 19, 16},
                               {"migration", 0x00, 12, 11},
                               {"pd", 0x04, 23, 0},
                               {"mtu", 0x08, 7, 5, 1},
                               {"log_max_message", 0x08, 4, 0, 1},
                               {"log_rq_size", 0x09, 6, 3, 1},
                               {"log_sq_size", 0x0a, 6, 3, 1},
                               {"reserved_lkey", 0x0b, 4, 4, 1},
                               {"local_qpn", 0x10, 23, 0},
                               {"remote_qpn", 0x14, 23, 0},
                               {"ack_req_freq", 0x70, 31, 28},
                               {"sra_max", 0x70, 23, 21},
                               {"retry_count", 0x70, 18, 16},
                               {"rnr_retry", 0x70, 15, 13},
                               {"next_send_psn", 0x78, 23, 0},
                               {"send_cqn", 0x7c, 23, 0},
                               {"entropy", 0x80, 15, 0, 2},
                               {"rra_max", 0x90, 23, 21},
                               {"remote_read", 0x90, 15, 15},
                               {"remote_write", 0x90, 14, 14},
                               {"remote_atomic", 0x90, 13, 13},
                               {"min_rnr_timer", 0x94, 28, 24},
                               {"next_receive_psn", 0x94, 23, 0},
                               {"receive_cqn", 0x9c, 23, 0},
                               {"qkey", 0xa8, 31, 0},
                               {"uses_srq", 0xac, 24, 24},
                               {"srqn", 0xac, 23, 0},
                               {"msn", 0xb0, 23, 0},
                               {"rq_wqe_counter", 0xb4, 31, 16},
                               {"sq_wqe_counter", 0xb4, 15, 0}};
  for (const std::vector<Place>& path : {path_places("", 0x18), path_places("alt_", 0x44)}) {
    places.insert(places.end(), path.begin(), path.end());
  }
  EXPECT_EQ(QpContext::kSize, 248U);
  expect_layout<QpContext>(places);
}

TEST(Layout, QpMailboxHoldsTheMaskAndThenTheContext) {
  QpMailbox mailbox{.optpar = 0x01020304, .context = {.state = QpState::kSqDrained}};
  mailbox.context.primary.remote_gid[0] = 0xaa;
  mailbox.context.primary.remote_mac[0] = 0xbb;
  mailbox.context.primary.schedule_on(2, 5, false);
  const auto bytes = wire::encode(mailbox);
  EXPECT_EQ(wire::read_bits(bytes, wire::word(0)), 0x01020304U);
  EXPECT_EQ(bytes[8] >> 4, 5);
  EXPECT_EQ(bytes[8 + 0x18 + 0x10], 0xaa);
  EXPECT_EQ(bytes[8 + 0x18 + 0x20], 0x83 + (1 << 6) + (5 << 2));
  EXPECT_EQ(bytes[8 + 0x18 + 0x26], 0xbb);
}

TEST(Layout, Cqe) {
  EXPECT_EQ(Cqe::kSize, 32U);
  expect_layout<Cqe>({{"qpn", 0x00, 23, 0},
                      {"immediate", 0x04, 31, 0},
                      {"has_grh", 0x08, 31, 31},
                      {"source_qpn", 0x08, 23, 0},
                      {"sl", 0x0c, 15, 12, 2},
                      {"source_lid", 0x0e, 15, 0, 2},
                      {"byte_cnt", 0x14, 31, 0},
                      {"wqe_counter", 0x18, 15, 0, 2},
                      {"is_send", 0x1f, 6, 6, 1},
                      {"opcode", 0x1f, 4, 0, 1}});
}

TEST(Layout, ErrorCqe) {
  EXPECT_EQ(wire::encode(ErrorCqe())[0x1f], 0x1e);
  expect_layout<ErrorCqe>({{"qpn", 0x00, 23, 0},
                           {"wqe_counter", 0x18, 15, 0, 2},
                           {"vendor_syndrome", 0x1a, 7, 0, 1},
                           {"syndrome", 0x1b, 7, 0, 1},
                           {"is_send", 0x1f, 6, 6, 1},
                           {"opcode", 0x1f, 4, 0, 1}});
}

TEST(Layout, Eqe) {
  expect_layout<Eqe>({{"type", 0x01, 7, 0, 1},
                      {"subtype", 0x03, 7, 0, 1},
                      {"object", 0x04, 23, 0},
                      {"port", 0x0c, 31, 28},
                      {"status", 0x0f, 7, 0, 1}});
}

}  // namespace
}  // namespace rdmasim::hca
