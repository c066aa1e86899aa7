#include "models/wire/crc.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <array>
#include <boost/crc.hpp>

namespace rdmasim::wire {
namespace {

constexpr std::size_t kLrhSize = 8;

void fill_with_ones(base::ByteSpan bytes, std::initializer_list<std::size_t> offsets) {
  for (const std::size_t offset : offsets) bytes[offset] = 0xff;
}

// Traffic class, flow label and hop limit.
void mask_grh(base::ByteSpan grh) {
  grh[0] |= 0x0f;
  fill_with_ones(grh, {1, 2, 3, 7});
}

std::size_t network_header_size(Framing framing) {
  switch (framing) {
    case Framing::kRoceIpv4: return 20 + 8;
    case Framing::kRoceIpv6: return kGrhSize + 8;
    case Framing::kIbGlobal: return kGrhSize;
    default: return 0;
  }
}

}  // namespace

std::uint32_t icrc(Framing framing, base::ByteView packet) {
  // A copy of the headers, with an LRH of all ones wherever the real one is absent or may change.
  std::array<std::uint8_t, kLrhSize + kGrhSize + 8 + Bth::kSize> masked{};
  std::fill_n(masked.begin(), kLrhSize, 0xff);
  if (framing == Framing::kIbLocal) {
    std::copy_n(packet.begin(), kLrhSize, masked.begin());
    masked[0] |= 0xf0;
  }
  if (framing == Framing::kIbLocal || framing == Framing::kIbGlobal) packet = packet.subspan(kLrhSize);

  const std::size_t bth = network_header_size(framing);
  const base::ByteSpan headers = base::ByteSpan(masked).subspan(kLrhSize, bth + Bth::kSize);
  std::copy_n(packet.begin(), headers.size(), headers.begin());
  if (framing == Framing::kRoceIpv4) fill_with_ones(headers, {1, 8, 10, 11, 26, 27});
  if (framing == Framing::kRoceIpv6) fill_with_ones(headers, {46, 47});
  if (framing == Framing::kRoceIpv6 || framing == Framing::kIbGlobal) mask_grh(headers);
  fill_with_ones(headers, {bth + 4});

  const std::uint32_t crc = crc32_gzip_refl(0, masked.data(), kLrhSize + headers.size());
  const base::ByteView rest = packet.subspan(headers.size());
  return crc32_gzip_refl(crc, rest.data(), rest.size());
}

std::uint16_t vcrc(base::ByteView packet) {
  boost::crc_optimal<16, 0x100b, 0xffff, 0xffff, true, true> crc;
  crc.process_bytes(packet.data(), packet.size());
  return static_cast<std::uint16_t>(crc.checksum());
}

std::uint32_t crc32c(const base::Payload& data, std::uint64_t length) {
  std::array<std::uint8_t, 2048> buffer;
  std::uint32_t crc = UINT32_MAX;
  for (std::uint64_t at = 0; at < length; at += buffer.size()) {
    const base::ByteSpan part =
        base::ByteSpan(buffer).first(std::min<std::uint64_t>(buffer.size(), length - at));
    data.copy_part(at, part);
    crc = crc32_iscsi(part.data(), static_cast<int>(part.size()), crc);
  }
  return ~crc;
}

std::uint16_t internet_checksum(base::ByteView bytes, std::uint16_t before) {
  // The sum comes out the same in either byte order, so whole words are added as they lie.
  std::uint64_t swapped = 0;
  for (; bytes.size() >= 4; bytes = bytes.subspan(4)) swapped += base::from_little_endian(bytes.first(4));
  if (!bytes.empty()) swapped += base::from_little_endian(bytes);
  while (swapped > 0xffff) swapped = (swapped & 0xffff) + (swapped >> 16);
  std::uint64_t sum = static_cast<std::uint16_t>(~before) + (swapped >> 8 | (swapped & 0xff) << 8);
  while (sum > 0xffff) sum = (sum & 0xffff) + (sum >> 16);
  return static_cast<std::uint16_t>(~sum);
}

}  // namespace rdmasim::wire
