// The cards that a host can have.
#pragma once

#include <cstdint>
#include <string_view>

namespace rdmasim::scenarios {

// A ConnectX also has a file in profiles/, with its timing, limits and departures.
struct Profile {
  std::string_view name;
  std::string_view meaning;
  std::string_view transport = {};  // empty: any
  bool asks_for_crc = true;
  std::uint16_t part_number = 0;  // a ConnectX's PCI device ID

  bool is_connectx() const { return part_number != 0; }
};

inline constexpr Profile kProfiles[] = {
    {"ideal", "A two-port card with ConnectX-3's host interface and no processing delay"},
    {.name = "connectx3",
     .meaning = "ConnectX-3's timing, with the departures of mlx4",
     .part_number = 0x1003},
    {.name = "connectx5",
     .meaning = "ConnectX-5's timing and limits, with the departures of mlx5, on the same host interface",
     .part_number = 0x1017},
    {.name = "connectx6",
     .meaning = "ConnectX-6's timing and limits, with the departures of mlx5, on the same host interface",
     .part_number = 0x101b},
    {"rxe", "The ideal card, with the departures of Linux 6.12's Soft-RoCE", "roce"},
    {"siw", "The ideal card, with the departures of Linux 6.12's soft-iWARP, and no MPA CRC by default",
     "iwarp", false}};

// Null if there is none of that name.
inline const Profile* find_profile(std::string_view name) {
  for (const Profile& profile : kProfiles) {
    if (profile.name == name) return &profile;
  }
  return nullptr;
}

}  // namespace rdmasim::scenarios
