#pragma once

#include <cstdint>
#include <optional>

#include "models/hca/behaviour.h"
#include "models/hca/entries.h"
#include "models/hca/memory_table.h"
#include "models/hca/qp_context.h"
#include "models/transport/engine.h"
#include "sim/fifo.h"

namespace rdmasim::hca {

class Resources;

// The host-facing side of a QP: it serves the transport engines with memory and receives, and turns their
// results into CQEs.
class QpOwner : public transport::Owner, sim::Pinned {
 public:
  QpOwner(Resources& resources, const QpContext& context);
  ~QpOwner() override;

  bool gather(const transport::SgList& list, std::uint32_t offset, std::uint32_t length,
              base::Payload& out) override;
  bool scatter(const transport::SgList& list, std::uint32_t offset, const base::Payload& data) override;
  bool permits(transport::Access access, std::uint32_t rkey, std::uint64_t address,
               std::uint32_t length) override;
  bool read(std::uint32_t rkey, std::uint64_t address, std::uint32_t length, base::Payload& out) override;
  bool write(std::uint32_t rkey, std::uint64_t address, const base::Payload& data) override;
  std::optional<std::uint64_t> atomic(wire::Operation operation, const wire::AtomicEth& request) override;
  bool invalidate(std::uint32_t rkey) override;
  bool change_key(const transport::SendRequest& request) override;

  std::optional<transport::ReceiveRequest> take_receive() override;
  void complete_send(const transport::SendRequest& request, transport::Syndrome syndrome) override;
  void complete_receive(const transport::ReceiveRequest& request, const wire::Packet& last,
                        std::uint32_t length) override;
  void fail_receive(const transport::ReceiveRequest& request, transport::Syndrome syndrome) override;
  void count_retransmission() override;
  void count_reordered() override;
  std::uint32_t retransmits() const { return retransmits_; }

 protected:
  Resources& resources() const { return resources_; }
  QpContext& context() { return context_; }
  const QpContext& context() const { return context_; }

  void add_receive(transport::ReceiveRequest request) { receives_.push(std::move(request)); }
  void flush_receives();
  const Behaviour& behaviour() const;
  void raise(EventType type);

  // Moves the QP to ERR or SQE because of an error that the device found.
  void fail_in(QpState state);

  // A CQE could not be written, which is fatal to the QP.
  bool lost_completion() const { return lost_completion_; }

 private:
  Credentials credentials(std::uint32_t key, Use use) const {
    return {key, use, context_.pd, context_.local_qpn, context_.reserved_lkey};
  }
  void write_cqe(bool is_send, const Entry& entry, bool solicited);

  template <class Request>
  void write_error_cqe(const Request& request, bool is_send, transport::Syndrome syndrome);

  Resources& resources_;
  bool lost_completion_ = false;
  std::uint32_t retransmits_ = 0;
  QpContext context_;
  sim::Fifo<transport::ReceiveRequest> receives_;
};

}  // namespace rdmasim::hca
