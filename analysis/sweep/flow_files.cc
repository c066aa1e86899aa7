#include "analysis/sweep/flow_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <vector>

namespace rdmasim::analysis {
namespace {

constexpr char kFlowFolder[] = "flows";

// A table can have millions of rows, so none is read whole.
bool have_same_bytes(const std::filesystem::path& a, const std::filesystem::path& b) {
  using Bytes = std::istreambuf_iterator<char>;
  if (!std::filesystem::is_regular_file(b)) return false;
  std::ifstream first(a, std::ios::binary);
  std::ifstream second(b, std::ios::binary);
  return second && std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

}  // namespace

std::filesystem::path flow_file_name(std::uint64_t point, std::uint64_t repeat) {
  return fmt::format("{}/{:05}-{}.csv", kFlowFolder, point, repeat);
}

void prepare_flow_folder(const CampaignFolder& folder) {
  make_folder(folder.root / kFlowFolder);
  traces::remove_unfinished_files(folder.root / kFlowFolder);
}

std::unique_ptr<traces::OutputFile> create_flow_file(const CampaignFolder& folder, std::uint64_t point,
                                                     std::uint64_t repeat) {
  const std::filesystem::path path = folder.root / flow_file_name(point, repeat);
  folder.for_people().clear(path);
  return folder.files().create_in_folder(path);
}

void copy_flow_file(const CampaignPaths& shard, const CampaignFolder& folder, std::uint64_t point,
                    std::uint64_t repeat) {
  const std::filesystem::path source = shard.root / flow_file_name(point, repeat);
  std::ifstream table;
  if (std::filesystem::is_regular_file(source)) table.open(source, std::ios::binary);
  if (!table.is_open()) refuse_path(source, "this table of flows is unreadable");
  if (have_same_bytes(source, folder.root / flow_file_name(point, repeat))) return;
  const std::unique_ptr<traces::OutputFile> copy = create_flow_file(folder, point, repeat);
  std::vector<char> block(1 << 16);
  while (table.read(block.data(), std::ssize(block)).gcount() > 0)
    copy->write(std::string_view(block.data(), static_cast<std::size_t>(table.gcount())));
  if (table.bad()) refuse_path(source, "this table of flows is unreadable");
  copy->commit();
}

}  // namespace rdmasim::analysis
