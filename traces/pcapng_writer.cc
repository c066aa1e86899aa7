#include "traces/pcapng_writer.h"

#include <algorithm>

#include "traces/capture_format.h"

namespace rdmasim::traces {

PcapngWriter::PcapngWriter(OutputFile& file, wire::LinkLayer link, std::string_view description,
                           std::uint16_t snap_length)
    : file_(file), erf_(link == wire::LinkLayer::kInfiniband), snap_length_(snap_length) {
  begin_block(pcapng::kSectionHeader);
  put(pcapng::kByteOrderMagic, 4);
  put(1, 2);  // version 1.0
  put(0, 2);
  put(UINT64_MAX, 8);  // the section's length is not known
  put_option(pcapng::kApplication, "rdmasim");
  put_option(pcapng::kEndOfOptions, "");
  end_block();

  begin_block(pcapng::kInterfaceDescription);
  put(static_cast<std::uint16_t>(erf_ ? LinkType::kErf : LinkType::kEthernet), 4);
  put(std::min<std::size_t>(snap_length + (erf_ ? erf::kHeaderSize : 0), UINT16_MAX), 4);
  put_option(pcapng::kDescription, description);
  put_option(pcapng::kTimeResolution, "\x09");
  put_option(pcapng::kEndOfOptions, "");
  end_block();
}

void PcapngWriter::put(std::uint64_t value, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) block_.push_back(static_cast<std::uint8_t>(value >> 8 * i));
}

void PcapngWriter::put_padded(base::ByteView bytes) {
  block_.insert(block_.end(), bytes.begin(), bytes.end());
  put(0, (0 - bytes.size()) % 4);
}

void PcapngWriter::put_option(std::uint16_t code, std::string_view value) {
  value = value.substr(0, UINT16_MAX);
  put(code, 2);
  put(value.size(), 2);
  put_padded({reinterpret_cast<const std::uint8_t*>(value.data()), value.size()});
}

void PcapngWriter::begin_block(std::uint32_t type) {
  block_.clear();
  put(type, 4);
  put(0, 4);
}

// A block has its length at both ends.
void PcapngWriter::end_block() {
  put(block_.size() + 4, 4);
  std::copy(block_.end() - 4, block_.end(), block_.begin() + 4);
  file_.write(block_);
}

void PcapngWriter::put_erf_header(std::uint64_t nanoseconds, std::size_t kept, std::size_t frame_size) {
  // Seconds in 32.32 fixed point. Rounding up lets a reader that truncates get the same nanosecond back.
  constexpr std::uint64_t kPerSecond = 1'000'000'000;
  put(((nanoseconds % kPerSecond << 32) + kPerSecond - 1) / kPerSecond, 4);
  put(nanoseconds / kPerSecond, 4);
  std::array<std::uint8_t, 8> rest = {erf::kInfiniband, erf::kVaryingLength};
  wire::write_bits(rest, wire::whole(2, 2), erf::kHeaderSize + kept);
  wire::write_bits(rest, wire::whole(6, 2), frame_size);
  put_padded(rest);
}

void PcapngWriter::begin_timed_block(std::uint32_t type, std::uint64_t nanoseconds) {
  begin_block(type);
  put(0, 4);  // interface
  put(nanoseconds >> 32, 4);
  put(nanoseconds, 4);
}

void PcapngWriter::close(sim::Time time, std::string_view comment) {
  begin_timed_block(pcapng::kStatistics, static_cast<std::uint64_t>(time / sim::kNanosecond));
  if (!comment.empty()) put_option(pcapng::kComment, comment);
  put(pcapng::kFramesReceived, 2);
  put(sizeof(frames_), 2);
  put(frames_, sizeof(frames_));
  put_option(pcapng::kEndOfOptions, "");
  end_block();
}

void PcapngWriter::write(sim::Time time, base::ByteView frame, std::string_view comment) {
  const auto nanoseconds = static_cast<std::uint64_t>(time / sim::kNanosecond);
  const std::size_t header = erf_ ? erf::kHeaderSize : 0;
  const std::size_t kept = std::min<std::size_t>(frame.size(), snap_length_);
  ++frames_;
  begin_timed_block(pcapng::kEnhancedPacket, nanoseconds);
  put(header + kept, 4);
  put(header + frame.size(), 4);
  if (erf_) put_erf_header(nanoseconds, kept, frame.size());
  put_padded(frame.first(kept));
  if (!comment.empty()) {
    put_option(pcapng::kComment, comment);
    put_option(pcapng::kEndOfOptions, "");
  }
  end_block();
}

}  // namespace rdmasim::traces
