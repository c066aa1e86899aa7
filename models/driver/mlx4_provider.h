#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "models/driver/adapter.h"
#include "models/driver/raw_firmware.h"
#include "models/verbs/provider.h"
#include "sim/flat_lookup.h"

namespace rdmasim::driver {

class Mlx4Cq;
class Mlx4Key;
class Mlx4Qp;

// Provides one application's verbs on the simulated ConnectX. It makes the objects, which then speak to the
// device themselves (mlx4_keys.h, mlx4_queues.h and mlx4_qp.h), and passes on the device's events for them.
class Mlx4Provider final : public Provider, public RawFirmware, private Adapter::Client {
 public:
  // `traced` marks this application's commands for the monitor.
  Mlx4Provider(Adapter& adapter, bool traced);

  int error_for_too_many_entries(bool is_send) const override;
  DeviceAttr device() const override;
  Result<PortAttr> port(unsigned number) const override;
  Result<wire::Gid> gid(unsigned port, unsigned index) const override;
  Result<std::uint16_t> pkey(unsigned port, unsigned index) const override;

  Made<Object> alloc_pd() override;
  sim::Task<Made<Object>> reg_mr(Object& pd, transport::Registration memory) override;
  sim::Task<Made<Object>> alloc_mr(Object& pd) override;
  sim::Task<Made<Object>> alloc_mw(Object& pd) override;
  Made<Object> create_ah(Object& pd, const AhAttr& address) override;
  sim::Task<Made<Cq>> create_cq(std::uint32_t entries) override;
  sim::Task<Made<Srq>> create_srq(Object& pd, std::uint32_t max_wr) override;
  Made<Qp> create_qp(const QpInitAttr& init, const QpParts& parts) override;

  sim::Task<hca::Status> execute_raw(Request& request) override { return adapter_.execute_raw(request); }
  hca::QpContext full_context(std::uint32_t qpn, const QpAttr& attributes) const override;

  // Counts this application's QPs that have a context in the device.
  std::size_t qps_on_device() const;
  // Null if the QP is not this application's.
  Mlx4Qp* find_qp(std::uint32_t qpn) const {
    const auto found = qps.find(qpn);
    return found == qps.end() ? nullptr : found->second;
  }

  // The remaining members are for the provider's objects, which stay listed here while the device may refer
  // to them.
  Adapter& adapter() const { return adapter_; }
  Request request(hca::Opcode opcode, std::uint32_t input_modifier) const {
    return {.opcode = opcode, .input_modifier = input_modifier, .traced = traced_};
  }
  bool is_traced() const { return traced_; }
  // A device that has been reset writes no more CQEs, so the driver generates the flush completions.
  std::optional<WorkCompletion> flush_in_software(const Mlx4Cq& cq);

  sim::FlatLookup<std::uint32_t, Mlx4Qp*> qps;
  std::map<std::uint32_t, Mlx4Cq*> cqs;
  std::set<std::uint32_t> srqs;
  std::unordered_map<std::uint32_t, Mlx4Key*> changing_keys;  // by index

 private:
  void on_eqe(const hca::Eqe& event) override;
  void on_device_lost() override;
  sim::Task<Made<Object>> add_key(hca::Mpt entry, Mapping pages);

  Adapter& adapter_;
  bool traced_;
  std::uint32_t last_ah_ = 0;
  std::set<std::uint32_t> unflushed_qps_;  // QPs that were lost in a reset, and may still have requests
  sim::Time lost_at_ = 0;
};

// An object that is lost when the device is reset.
template <class Kind>
class OnDevice : public Kind {
 public:
  OnDevice(Mlx4Provider& provider, std::uint32_t number)
      : Kind(number),
        provider_(provider),
        adapter_(provider.adapter()),
        made_after_(adapter_.reset_count()) {}

  bool is_lost() const final { return adapter_.reset_count() != made_after_; }

 protected:
  Mlx4Provider& provider() const { return provider_; }
  Adapter& adapter() const { return adapter_; }

  // Reclaims the object from the device with that command, unless the object is lost.
  sim::Task<Outcome> take_back(hca::Opcode opcode, std::uint32_t input_modifier) {
    if (is_lost()) co_return Outcome();
    Request command = provider_.request(opcode, input_modifier);
    command.opcode_modifier = hca::kNoOutputMailbox;
    co_return co_await adapter_.execute(command);
  }

 private:
  Mlx4Provider& provider_;
  Adapter& adapter_;
  unsigned made_after_;
};

inline Outcome lost_in_reset() {
  return {EIO, "the device has been reset, and its objects are gone"};
}

}  // namespace rdmasim::driver
