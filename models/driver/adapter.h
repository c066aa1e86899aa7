#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "models/driver/command_queue.h"
#include "models/driver/entry_ring.h"
#include "models/driver/platform.h"
#include "models/driver/vocabulary.h"
#include "models/verbs/number_pool.h"
#include "sim/random.h"
#include "sim/task_group.h"

namespace rdmasim::driver {

// Where a buffer's pages are listed in the device's translation table.
struct Mapping {
  std::uint64_t mtt_address = 0;
  std::uint8_t log_page_size = 0;
  std::uint64_t page_count = 0;

  hca::RingPages ring_pages() const {
    return {static_cast<std::uint8_t>(log_page_size - hca::kLogSmallestPage), mtt_address};
  }
};

// The kernel's part of the driver, which all applications of a host share: bring-up, commands, the event
// queue, object numbers, and the reset of a device that has failed.
class Adapter final : private hca::Interrupts, sim::Pinned {
 public:
  class Client {
   public:
    virtual ~Client() = default;
    // Both run in interrupt context, so neither may post to the device.
    virtual void on_eqe(const hca::Eqe& event) = 0;
    virtual void on_device_lost() = 0;
  };

  using DatagramHandler = std::function<std::string_view(std::uint8_t port, const wire::Packet&)>;

  struct Numbers {
    NumberPool pds;
    NumberPool qps;
    NumberPool cqs;
    NumberPool srqs;
  };

  static constexpr std::uint8_t kEqn = 0;

  Adapter(hca::Device& device, const Platform& platform, Monitor& monitor, bool polls, sim::Random keys);

  void add_client(Client& client) { clients_.push_back(&client); }
  void on_management_datagram(DatagramHandler handler) { datagram_handler_ = std::move(handler); }

  // If bring-up fails, every later command fails with the same cause.
  sim::Task<> bring_up();
  // Stops this driver permanently, and sends nothing to the network. The device is then free for another
  // driver.
  void power_off();

  // Runs a command, after any restart that is under way. A timeout resets the device, as does a failure that
  // the stack takes as fatal.
  sim::Task<Outcome> execute(Request& request);
  // While this is set, execute() and map() never wait.
  void set_instant(bool is_instant) { is_instant_ = is_instant; }
  sim::Task<hca::Status> execute_raw(Request& request);

  // Lists the pages of a range for the device. Requests will name its first byte as `iova`.
  sim::Task<Result<Mapping>> map(std::uint64_t address, std::uint64_t size, std::uint64_t iova, bool traced);
  // Call this only once the device no longer uses the mapping.
  void unmap(const Mapping& mapping);

  hca::Device& device() { return device_; }
  const Platform& platform() const { return platform_; }
  Monitor& monitor() { return monitor_; }
  const hca::DeviceCaps& caps() const { return caps_; }

  // An object is lost if this count has changed since the object was made.
  unsigned reset_count() const { return reset_count_; }

  // Object numbers outlast a reset, so that an object from before it is never mistaken for a new one.
  Numbers& numbers() { return numbers_; }
  // An index that is reused gets a different key from the one that it had last.
  std::optional<std::uint32_t> take_key();
  void give_back_key(std::uint32_t last_key) { spent_keys_.push(last_key); }

 private:
  enum class State : std::uint8_t { kStarting, kUp, kDead, kOff };

  void interrupt(std::uint32_t eqn) override;
  void register_freed() override { commands_.register_freed(); }
  std::string_view management_datagram(std::uint8_t port, const wire::Packet& packet) override;

  sim::Task<Outcome> run_all(std::vector<Request>& requests);
  sim::Task<Outcome> start_device();
  std::optional<Mapping> reserve_pages(std::uint64_t address, std::uint64_t size, std::uint64_t iova);
  void report_loss();
  Outcome outcome_of(const Request& request, hca::Status status) const;
  void recover_from_timeout(const Request& request);
  void lose_device();
  sim::Task<> restart();

  hca::Device& device_;
  Platform platform_;
  Monitor& monitor_;
  bool polls_;
  bool is_instant_ = false;
  sim::Random keys_;
  CommandQueue commands_;
  State state_ = State::kStarting;
  std::string cause_of_death_;
  sim::Signal started_;
  hca::DeviceCaps caps_;
  Numbers numbers_;
  NumberPool fresh_key_indexes_;
  sim::Fifo<std::uint32_t> spent_keys_;
  std::uint64_t next_mtt_ = 0;
  std::multimap<std::uint64_t, std::uint64_t> free_mtts_;  // the first entry of each range, by its length
  unsigned reset_count_ = 0;
  std::unique_ptr<EntryRing> events_;
  std::uint32_t events_read_ = 0;
  std::vector<Client*> clients_;
  DatagramHandler datagram_handler_;
  sim::TaskGroup background_;
};

}  // namespace rdmasim::driver
