#include "models/wire/mpa.h"

#include "models/wire/crc.h"

namespace rdmasim::wire {
namespace {

using base::Payload;

constexpr std::uint32_t kBetweenMarkers = kMarkerInterval - kMarkerSize;
constexpr Bits kCrcField = little(0, kMpaCrcSize);

std::uint32_t plain_size(std::uint32_t ulpdu_length) {
  return (kUlpduLengthSize + ulpdu_length + 3) / 4 * 4 + kMpaCrcSize;
}

// A marker that falls just behind an FPDU belongs to the next.
std::uint32_t marker_count(std::uint64_t plain_size, FirstMarker first_marker) {
  if (!first_marker || plain_size <= *first_marker) return 0;
  return static_cast<std::uint32_t>((plain_size - *first_marker + kBetweenMarkers - 1) / kBetweenMarkers);
}

}  // namespace

base::Bytes encode_start_frame(const StartFrame& frame) {
  base::Bytes bytes(MpaHeader::kSize + (frame.enhanced ? EnhancedWord::kSize : 0));
  if (frame.enhanced) encode(*frame.enhanced, base::ByteSpan(bytes).subspan(MpaHeader::kSize));
  bytes.insert(bytes.end(), frame.private_data.begin(), frame.private_data.end());
  MpaHeader header = frame.header;
  header.enhanced = frame.enhanced.has_value();
  header.private_data_length = static_cast<std::uint16_t>(bytes.size() - MpaHeader::kSize);
  encode(header, bytes);
  return bytes;
}

StartFrame decode_start_frame(base::ByteView bytes) {
  StartFrame frame{decode<MpaHeader>(bytes)};
  bytes = bytes.subspan(MpaHeader::kSize);
  if (frame.header.is_enhanced() && bytes.size() >= EnhancedWord::kSize) {
    frame.enhanced = decode<EnhancedWord>(bytes);
    bytes = bytes.subspan(EnhancedWord::kSize);
  }
  frame.private_data.assign(bytes.begin(), bytes.end());
  return frame;
}

std::uint32_t FpduFormat::largest_ulpdu(std::uint32_t segment_size) const {
  constexpr std::uint32_t kLeast = 128;
  const std::uint32_t most_markers = markers ? (segment_size + kMarkerInterval - 1) / kMarkerInterval : 0;
  const std::uint32_t overhead =
      kUlpduLengthSize + kMpaCrcSize + segment_size % 4 + kMarkerSize * most_markers;
  return std::max(segment_size, kLeast + overhead) - overhead;
}

FirstMarker first_marker_at(std::uint64_t stream_offset, FpduFormat format) {
  if (!format.markers) return std::nullopt;
  return static_cast<std::uint16_t>((0 - stream_offset) % kMarkerInterval);
}

std::uint32_t fpdu_pointer(std::uint32_t marker_offset, std::uint16_t first_marker) {
  const std::uint32_t length_field = first_marker == 0 ? kMarkerSize : 0;
  return marker_offset == 0 ? 0 : marker_offset - length_field;
}

std::uint32_t fpdu_size(std::uint32_t ulpdu_length, FirstMarker first_marker) {
  const std::uint32_t plain = plain_size(ulpdu_length);
  return plain + kMarkerSize * marker_count(plain, first_marker);
}

Payload plain_fpdu(const Payload& ulpdu) {
  const auto length = static_cast<std::uint32_t>(ulpdu.size());
  std::array<std::uint8_t, kUlpduLengthSize> field{};
  write_bits(field, kUlpduLength, length);
  Payload fpdu = Payload::copy_of(field);
  fpdu.append(ulpdu);
  fpdu.append(base::Extent::zeros(plain_size(length) - fpdu.size()));
  return fpdu;
}

Payload with_markers(const Payload& plain, FirstMarker first_marker) {
  const std::uint32_t count = marker_count(plain.size(), first_marker);
  if (count == 0) return plain;
  base::Bytes bytes(kMarkerSize * count);
  for (std::uint32_t i = 0; i < count; ++i) {
    write_bits(base::ByteSpan(bytes).subspan(kMarkerSize * i), kFpduPointer,
               fpdu_pointer(*first_marker + i * kMarkerInterval, *first_marker));
  }
  const base::Extent markers = base::Extent::copy_of(bytes);
  Payload fpdu = plain.slice(0, *first_marker);
  for (std::uint32_t i = 0; i < count; ++i) {
    fpdu.append(markers.slice(kMarkerSize * i, kMarkerSize));
    fpdu.append(plain.slice(*first_marker + i * kBetweenMarkers, kBetweenMarkers));
  }
  return fpdu;
}

Payload without_markers(const Payload& fpdu, FirstMarker first_marker) {
  if (!first_marker) return fpdu;
  Payload plain = fpdu.slice(0, *first_marker);
  for (std::uint64_t marker = *first_marker; marker < fpdu.size(); marker += kMarkerInterval)
    plain.append(fpdu.slice(marker + kMarkerSize, kBetweenMarkers));
  return plain;
}

void seal(Payload& fpdu) {
  const std::uint64_t covered = fpdu.size() - kMpaCrcSize;
  std::array<std::uint8_t, kMpaCrcSize> field{};
  write_bits(field, kCrcField, crc32c(fpdu, covered));
  fpdu.overwrite(covered, field);
}

bool has_good_crc(const Payload& fpdu) {
  const std::uint64_t covered = fpdu.size() - kMpaCrcSize;
  return read_bits(fpdu, covered, kCrcField) == crc32c(fpdu, covered);
}

bool has_good_markers(const Payload& fpdu, FirstMarker first_marker) {
  if (!first_marker) return true;
  constexpr std::uint64_t kIgnoredBits = 3;
  for (std::uint32_t marker = *first_marker; marker < fpdu.size(); marker += kMarkerInterval) {
    const std::uint64_t due = fpdu_pointer(marker, *first_marker) & kFpduPointer.largest();
    if ((read_bits(fpdu, marker, kFpduPointer) & ~kIgnoredBits) != due) return false;
  }
  return true;
}

}  // namespace rdmasim::wire
