// Runs on a simulated host, and plays its argument as raw commands of uverbs and rdma_cm.
//
// The argument is a series of records in hex. A record is an action, a count, and that many coded words.
// The exit status is 0 if the device has accepted any of them.
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <rdma/ib_user_verbs.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace {

using Words = std::vector<std::uint32_t>;

enum Action : std::uint8_t { kVerbs, kExtendedVerbs, kCm, kPost, kScribble, kWait, kActions };

std::vector<std::span<std::uint32_t>> rings;

// A QP that is connected to itself, and all that it needs, so that commands have something to act on.
class Player {
 public:
  Player() {
    ibv_srq_init_attr shared{.attr = {.max_wr = 8, .max_sge = 2}};
    srq_ = ibv_create_srq(pd_, &shared);
    ibv_qp_init_attr shape{.send_cq = cq_, .recv_cq = cq_, .cap = {8, 8, 2, 2, 64}, .qp_type = IBV_QPT_RC};
    qp_ = ibv_create_qp(pd_, &shape);
    connect_to_itself();
    ibv_sge sge{address_of(data_.data()), 1024, region_->lkey};
    ibv_recv_wr receive{.sg_list = &sge, .num_sge = 1};
    ibv_recv_wr* refused = nullptr;
    for (int i = 0; i < 4; ++i) ibv_post_recv(qp_, &receive, &refused);
  }

  // A code stands for itself if it is small, and otherwise for a value that a search would seldom guess.
  void decode(std::uint8_t code, Words& words) const {
    const std::array addresses{address_of(response_.data()), address_of(data_.data())};
    const std::array values{pd_->handle,   cq_->handle,  qp_->handle,  srq_->handle,
                            region_->lkey, response_[0], response_[1], gid_word(3)};
    if (code < 0x80) {
      words.push_back(code);
    } else if (code < 0x90) {
      const std::uint64_t address = addresses.at(code % addresses.size());
      words.insert(words.end(),
                   {static_cast<std::uint32_t>(address), static_cast<std::uint32_t>(address >> 32)});
    } else if (code < 0xc0) {
      words.push_back(values.at(code % values.size()));
    } else {
      const std::uint32_t bit = 1U << (code % 32);
      words.push_back(code < 0xe0 ? bit : 2 * bit - 1);
    }
  }

  bool play(Action action, Words words) {
    constexpr std::uint32_t kRoom = 512U << 16;
    words.resize(std::max<std::size_t>(words.size(), 16));
    switch (action) {
      case kExtendedVerbs: words[0] |= IB_USER_VERBS_CMD_FLAG_EXTENDED; [[fallthrough]];
      case kVerbs:
      case kCm:
        words.insert(words.begin() + 1, kRoom);
        return write(action == kCm ? cm_ : context_->cmd_fd, words.data(), 4 * words.size()) > 0;
      case kPost: return post(words);
      case kScribble: {
        const std::span<std::uint32_t> ring = rings[words[0] % rings.size()];
        ring[(words[1] + 128 * words[2]) % ring.size()] = words[3];
        return false;
      }
      default: {
        usleep(words[0] % 1'000'000);
        ibv_wc completion;
        return ibv_poll_cq(cq_, 1, &completion) > 0;
      }
    }
  }

 private:
  static std::uint64_t address_of(const void* object) { return reinterpret_cast<std::uint64_t>(object); }

  std::uint32_t gid_word(std::size_t index) const {
    return std::bit_cast<std::array<std::uint32_t, 4>>(gid_).at(index);
  }

  void connect_to_itself() {
    ibv_query_gid(context_, 1, 0, &gid_);
    ibv_qp_attr attr{.path_mtu = IBV_MTU_1024,
                     .dest_qp_num = qp_->qp_num,
                     .qp_access_flags = kAccess,
                     .ah_attr = {.grh = {.dgid = gid_, .hop_limit = 1}, .is_global = 1, .port_num = 1},
                     .max_rd_atomic = 1,
                     .max_dest_rd_atomic = 1,
                     .port_num = 1,
                     .timeout = 8};
    const auto move_to = [&](ibv_qp_state state, int mask) {
      attr.qp_state = state;
      if (ibv_modify_qp(qp_, &attr, mask | IBV_QP_STATE) != 0) _exit(2);
    };
    move_to(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    move_to(IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                             IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    move_to(IBV_QPS_RTS,
            IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
  }

  bool post(const Words& words) {
    const auto address_at = [&words](std::size_t at) {
      return words[at] | std::uint64_t{words[at + 1]} << 32;
    };
    // The provider copies inline data itself, and would crash on a wild address.
    const bool is_inline = (words[1] & IBV_SEND_INLINE) != 0;
    ibv_sge sge{is_inline ? address_of(data_.data()) : address_at(2), words[4], words[5]};
    ibv_send_wr request{.sg_list = &sge,
                        .num_sge = 1,
                        .opcode = static_cast<ibv_wr_opcode>(words[0] % 16),
                        .send_flags = words[1]};
    request.wr.atomic = {address_at(6), words[8], words[9], words[10]};
    ibv_send_wr* refused = nullptr;
    return ibv_post_send(qp_, &request, &refused) == 0;
  }

  static constexpr unsigned kAccess = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
                                      IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND;
  alignas(std::uint64_t) std::array<std::uint32_t, 1024> response_{};
  alignas(std::uint64_t) std::array<std::uint32_t, 4096> data_{};
  ibv_context* context_ = ibv_open_device(ibv_get_device_list(nullptr)[0]);
  ibv_pd* pd_ = ibv_alloc_pd(context_);
  ibv_cq* cq_ = ibv_create_cq(context_, 16, nullptr, nullptr, 0);
  ibv_mr* region_ = ibv_reg_mr(pd_, data_.data(), sizeof(data_), kAccess);
  ibv_srq* srq_ = nullptr;
  ibv_qp* qp_ = nullptr;
  ibv_gid gid_{};
  int cm_ = open("/dev/infiniband/rdma_cm", O_RDWR | O_NONBLOCK);
};

}  // namespace

// The provider maps its rings by this call, which is how the player finds them.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" void* mmap(void* hint, std::size_t size, int rights, int flags, int file, off_t offset) noexcept {
  auto* const mapped =
      std::bit_cast<std::uint32_t*>(syscall(SYS_mmap, hint, size, rights, flags, file, offset));
  if (mapped != MAP_FAILED && (flags & MAP_SHARED) != 0) rings.emplace_back(mapped, size / 4);
  return mapped;
}

int main(int count, char** arguments) {
  const std::string hex = count > 1 ? arguments[1] : "";
  std::size_t at = 0;
  const auto next_byte = [&] {
    return at < hex.size() ? static_cast<std::uint8_t>(std::stoul(hex.substr((at += 2) - 2, 2), nullptr, 16))
                           : std::uint8_t{0};
  };
  static Player player;
  bool was_accepted = false;
  while (at + 2 < hex.size()) {
    const auto action = static_cast<Action>(next_byte() % kActions);
    Words words;
    for (int left = next_byte() % 100; left > 0; --left) player.decode(next_byte(), words);
    was_accepted = player.play(action, words) || was_accepted;
  }
  return was_accepted ? 0 : 1;
}
