#pragma once

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "models/wire/layout.h"

namespace rdmasim::test {

// The IPv4 frames of a little-endian pcap file.
inline std::vector<base::Bytes> frames_in(const std::string& name) {
  constexpr std::size_t kFileHeader = 24;
  constexpr std::size_t kRecordHeader = 16;
  std::ifstream in(RDMASIM_SOURCE_DIR "/tests/captures/" + name, std::ios::binary);
  const base::Bytes file(std::istreambuf_iterator<char>(in), {});
  std::vector<base::Bytes> frames;
  for (std::size_t at = kFileHeader; at < file.size();) {
    const std::size_t size = base::from_little_endian(base::ByteView(file).subspan(at + 8, 4));
    const base::ByteView frame = base::ByteView(file).subspan(at + kRecordHeader, size);
    if (wire::read_bits(frame, wire::whole(12, 2)) == 0x0800) frames.emplace_back(frame.begin(), frame.end());
    at += kRecordHeader + size;
  }
  return frames;
}

}  // namespace rdmasim::test
