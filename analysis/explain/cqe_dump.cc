#include "analysis/explain/cqe_dump.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <span>

#include "models/base/number.h"
#include "models/hca/entries.h"
#include "models/verbs/completion.h"

namespace rdmasim::analysis {
namespace {

constexpr std::size_t kRowSize = 16;
constexpr std::size_t kMlx5Size = 64;
constexpr std::uint8_t kRequesterError = 13;
constexpr std::uint8_t kResponderError = 14;

constexpr base::Named<std::uint8_t> kMlx5Requests[] = {
    {0x00, "NOP"},        {0x01, "SEND_INVAL"},
    {0x08, "RDMA_WRITE"}, {0x09, "RDMA_WRITE_IMM"},
    {0x0a, "SEND"},       {0x0b, "SEND_IMM"},
    {0x0e, "LSO"},        {0x10, "RDMA_READ"},
    {0x11, "ATOMIC_CS"},  {0x12, "ATOMIC_FA"},
    {0x18, "BIND_MW"},    {0x25, "UMR, a registration or invalidation"}};

const verbs::WcStatusInfo& status_of_syndrome(std::uint8_t syndrome) {
  return verbs::error_status_for(transport::Syndrome{syndrome});
}

bool is_syndrome(std::uint8_t syndrome) {
  return status_of_syndrome(syndrome).value != verbs::WcStatus::kGeneralErr;
}

DumpedCqe with_codes(std::string_view driver, std::uint8_t syndrome, std::uint8_t vendor_code) {
  const verbs::WcStatusInfo& status = status_of_syndrome(syndrome);
  return {driver,
          syndrome,
          vendor_code,
          {{"syndrome",
            fmt::format("{:#04x}, which is {} ({})", syndrome, status.name, static_cast<int>(status.value))},
           {"vendor_err", fmt::format("{0:#04x} ({0})", vendor_code)}}};
}

std::optional<DumpedCqe> decode_mlx4(base::ByteView bytes) {
  if (bytes.size() < hca::kEntrySize) return std::nullopt;
  const auto cqe = wire::decode<hca::ErrorCqe>(bytes.last(hca::kEntrySize));
  const auto syndrome = static_cast<std::uint8_t>(cqe.syndrome);
  if (cqe.opcode != hca::Cqe::kError || !is_syndrome(syndrome)) return std::nullopt;
  DumpedCqe dump = with_codes("mlx4", syndrome, cqe.vendor_syndrome);
  dump.fields.insert(dump.fields.end(), {{"queue", cqe.is_send ? "send" : "receive"},
                                         {"qpn", fmt::format("{:#x}", cqe.qpn)},
                                         {"wqe_counter", std::to_string(cqe.wqe_counter)},
                                         {"owner", std::to_string(bytes.back() >> 7)}});
  return dump;
}

// All but the SRQ's number lies in the last row, so that row will do.
std::optional<DumpedCqe> decode_mlx5(base::ByteView bytes) {
  const base::ByteView row = bytes.last(kRowSize);
  const auto field = [row](wire::Bits bits) { return wire::read_bits(row, bits); };
  const int opcode = row[15] >> 4;
  if ((opcode != kRequesterError && opcode != kResponderError) || !is_syndrome(row[7])) return std::nullopt;
  DumpedCqe dump = with_codes("mlx5", row[7], row[6]);
  auto& fields = dump.fields;
  fields.emplace_back("queue", opcode == kRequesterError ? "send" : "receive");
  if (opcode == kRequesterError)
    fields.emplace_back("request", fmt::format("{:#04x}, {}", row[8], base::name_of(kMlx5Requests, row[8])));
  fields.emplace_back("qpn", fmt::format("{:#x}", field(wire::whole(9, 3))));
  fields.emplace_back("wqe_counter", std::to_string(field(wire::whole(12, 2))));
  if (opcode == kResponderError && bytes.size() >= 2 * kRowSize)
    fields.emplace_back("srqn",
                        fmt::format("{:#x}", wire::read_bits(bytes.last(2 * kRowSize), wire::whole(1, 3))));
  fields.emplace_back("hardware_syndrome", fmt::format("{:#04x}, of type {}", row[4], row[5] >> 4));
  fields.emplace_back("signature", fmt::format("{:#04x}", row[14]));
  fields.emplace_back("owner", std::to_string(row[15] & 1));
  return dump;
}

}  // namespace

std::vector<DumpedCqe> CqeDumpReader::read(std::string_view line) {
  constexpr std::string_view kSpace = " \t\r";
  std::vector<DumpedCqe> found;
  has_rows_in_line_ = false;
  for (std::size_t at = line.find_first_not_of(kSpace); at != std::string_view::npos;) {
    const std::string_view word = line.substr(at, line.find_first_of(kSpace, at) - at);
    at = line.find_first_not_of(kSpace, at + word.size());
    const auto value =
        word.size() == 2 || word.size() == 8 ? base::number_in<std::uint32_t>(word, 16) : std::nullopt;
    if (!value) take_run(found);
    for (std::size_t left = value ? word.size() / 2 : 0; left > 0; --left)
      run_.push_back(static_cast<std::uint8_t>(*value >> 8 * (left - 1)));
  }
  take_run(found);
  if (!has_rows_in_line_) rows_.clear();
  return found;
}

void CqeDumpReader::take_run(std::vector<DumpedCqe>& found) {
  // A line's prefix may end in something that looks like a byte.
  for (std::size_t at = run_.size() % kRowSize; at < run_.size(); at += kRowSize) {
    has_rows_in_line_ = true;
    if (rows_.size() == kMlx5Size) rows_.erase(rows_.begin(), rows_.begin() + kRowSize);
    const auto row = std::span(run_).subspan(at, kRowSize);
    rows_.insert(rows_.end(), row.begin(), row.end());
    // The first half of an mlx4 CQE holds anything, and could pass for the end of an mlx5 one.
    if (at == 0 && run_.size() == hca::kEntrySize && decode_mlx4(run_)) continue;
    std::optional<DumpedCqe> dump = decode_mlx4(rows_);
    if (!dump) dump = decode_mlx5(rows_);
    if (!dump) continue;
    found.push_back(std::move(*dump));
    rows_.clear();
  }
  run_.clear();
}

}  // namespace rdmasim::analysis
