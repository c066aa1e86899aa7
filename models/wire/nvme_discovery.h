// The log page of an NVMe discovery controller: a header, and then a record for each port of each subsystem.
#pragma once

#include <array>
#include <cstdint>

#include "models/wire/nvme_capsules.h"

namespace rdmasim::wire {

inline constexpr char kDiscoveryNqn[] = "nqn.2014-08.org.nvmexpress.discovery";
inline constexpr std::uint8_t kDiscoveryLog = 0x70;

struct DiscoveryHeader {
  static constexpr std::size_t kSize = 1024;

  std::uint64_t generation = 1;
  std::uint64_t records = 0;

  static void layout(auto& self, auto&& field) {
    field("genctr", self.generation, little(0, 8));
    field("numrec", self.records, little(8, 8));
  }
};

struct DiscoveryRecord {
  static constexpr std::size_t kSize = 1024;
  enum class Family : std::uint8_t { kIpv4 = 1, kIpv6 = 2 };
  enum class Subject : std::uint8_t { kReferral = 1, kNvmSubsystem = 2, kThisDiscovery = 3 };

  std::uint8_t transport = 1;  // RDMA
  Family family = Family::kIpv4;
  Subject subject = Subject::kNvmSubsystem;
  std::uint16_t port_id = 0;
  std::uint16_t cntlid = ConnectData::kAnyController;
  std::uint16_t admin_queue_size = 0;
  std::array<std::uint8_t, 32> service{};  // the port, as text
  Nqn subsystem{};
  std::array<std::uint8_t, 256> address{};  // as text
  std::uint8_t qp_type = 1;                 // reliable connected
  std::uint8_t provider = 1;                // not specified
  std::uint8_t connection_service = 1;      // rdma_cm

  static void layout(auto& self, auto&& field) {
    field("trtype", self.transport, byte(0));
    field("adrfam", self.family, byte(1));
    field("subtype", self.subject, byte(2));
    field("portid", self.port_id, little(4, 2));
    field("cntlid", self.cntlid, little(6, 2));
    field("asqsz", self.admin_queue_size, little(8, 2));
    field("trsvcid", self.service, At{32});
    field("subnqn", self.subsystem, At{256});
    field("traddr", self.address, At{512});
    field("qptype", self.qp_type, byte(768));
    field("prtype", self.provider, byte(769));
    field("cms", self.connection_service, byte(770));
  }
};

}  // namespace rdmasim::wire
