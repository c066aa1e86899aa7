#include "models/wire/stream_frame.h"

namespace rdmasim::wire {

base::Payload plain_frame(const Packet& packet) {
  return without_markers(packet.payload, packet.tag.first_marker);
}

void patch_frame(Packet& packet, std::size_t plain_offset, base::ByteView bytes) {
  base::Payload plain = plain_frame(packet);
  plain.overwrite(plain_offset, bytes);
  // A frame that TCP had to cut may end in a marker, or within one.
  base::Payload patched = with_markers(plain, packet.tag.first_marker);
  patched.append(packet.payload.slice(patched.size(), kMarkerSize));
  packet.payload = std::move(patched);
  if (packet.tag.has_crc) seal(packet.payload);
}

std::optional<StartFrame> start_frame_in(const Packet& packet) {
  if (!is_start_frame(kind_of(packet)) || packet.payload.size() < MpaHeader::kSize) return std::nullopt;
  return decode_start_frame(packet.payload.bytes());
}

std::optional<DdpSegment> segment_in(const Packet& packet) {
  if (!is_rdmap(kind_of(packet))) return std::nullopt;
  const base::Payload plain = plain_frame(packet);
  return DdpSegment::from(plain.slice(kUlpduLengthSize, read_bits(plain, 0, kUlpduLength)));
}

}  // namespace rdmasim::wire
