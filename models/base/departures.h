#pragma once

#include <bitset>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "models/base/names.h"

namespace rdmasim::base {

// A known difference between a real device and the plain reading of the specifications. Each is named after
// its driver, and a profile switches on all those of one driver.
enum class Departure : std::uint8_t {
  kRxeNoQpEvents,
  kRxeReceiveErrors,
  kRxeLocalErrorsFlush,
  kRxeRefusesMisalignedAtomic,
  kRxeNoSqe,
  kRxeSurvivesOverrun,
  kRxeLateFlush,
  kRxeSilentInvalidation,
  kSiwConnectFails,
  kSiwQpEvents,
  kSiwStatuses,
  kSiwStaleState,
  kSiwNoLateFlush,
  kSiwSurvivesOverrun,
  kSiwDoneWhenSent,
  kSiwRaisesIrd,
  kSiwQueriedDepths,
  kSiwNoSolicitedEvents,
  kSiwSilentInvalidation,
  kSiwSendsFirst,
  kSiwTerminateLayout,
  kSiwLocalReadSink,
  kMlx4TooManyEntries,
  kMlx4EarlyPosts,
  kMlx5TooManyEntries,
  kMlx5EarlySend,
  kMlx5NoSqd,
  kMlx5KeepsRegions,
  kMlx5VendorCodes,
  kMlx5WrongMtu,
};

inline constexpr Named<Departure> kDepartures[] = {
    {Departure::kRxeNoQpEvents, "rxe.no-qp-events",
     "A QP raises no QP_ACCESS_ERR, QP_REQ_ERR, QP_FATAL or COMM_EST."},
    {Departure::kRxeReceiveErrors, "rxe.receive-errors",
     "A receive that is too small or has a bad lkey ends with LOC_QP_OP_ERR, and its sender with REM_OP_ERR. "
     "One that a denied write with immediate takes ends with REM_ACCESS_ERR."},
    {Departure::kRxeLocalErrorsFlush, "rxe.local-errors-flush",
     "A bad lkey, a bad bind or an opcode that the QP lacks is flushed, with no error of its own."},
    {Departure::kRxeRefusesMisalignedAtomic, "rxe.refuses-misaligned-atomic",
     "A misaligned atomic is EINVAL when posted, and never sent."},
    {Departure::kRxeNoSqe, "rxe.no-sqe", "A send error takes a UC or UD QP to ERR, and not to SQE."},
    {Departure::kRxeSurvivesOverrun, "rxe.survives-overrun",
     "A CQ that has overrun works again once polled, and a QP that loses a send completion stays in RTS."},
    {Departure::kRxeLateFlush, "rxe.late-flush",
     "A receive that is posted in ERR is not flushed until a send is posted."},
    {Departure::kRxeSilentInvalidation, "rxe.silent-invalidation",
     "A Send with Invalidate sets the kernel's flag in its receive completion, which libibverbs does not "
     "take for WITH_INV."},
    {Departure::kSiwConnectFails, "siw.connect-fails",
     "Where nothing listens, rdma_connect itself fails with ECONNREFUSED: there is no event, and the QP "
     "stays in INIT."},
    {Departure::kSiwQpEvents, "siw.qp-events",
     "Only the side that terminates has an async event: QP_REQ_ERR for a denied read, QP_ACCESS_ERR for a "
     "denied write or a receive's bad lkey, QP_FATAL for a short receive, and none for a write's unknown "
     "STag or a missing receive. There is no QP_LAST_WQE_REACHED."},
    {Departure::kSiwStatuses, "siw.statuses",
     "A request that the peer refuses is flushed. A bad lkey is LOC_QP_OP_ERR in a send, and GENERAL_ERR in "
     "a receive."},
    {Departure::kSiwStaleState, "siw.stale-state",
     "A QP reports SQD after its own disconnect. After a bad lkey or a denied read it flushes nothing, and "
     "reports RTS until it disconnects."},
    {Departure::kSiwNoLateFlush, "siw.no-late-flush", "What is posted in ERR never completes."},
    {Departure::kSiwSurvivesOverrun, "siw.survives-overrun",
     "A CQ's depth is rounded up to a power of two. One that has overrun works again once polled, and a QP "
     "that loses a send completion stays in RTS."},
    {Departure::kSiwDoneWhenSent, "siw.done-when-sent",
     "A Send or Write succeeds as it leaves, even ahead of an earlier Read."},
    {Departure::kSiwRaisesIrd, "siw.raises-ird", "A responder raises its IRD to the initiator's ORD."},
    {Departure::kSiwQueriedDepths, "siw.queried-depths",
     "query_qp swaps the two read depths, and rounds them up to powers of two."},
    {Departure::kSiwNoSolicitedEvents, "siw.no-solicited-events",
     "A CQ that is armed for solicited events has none."},
    {Departure::kSiwSilentInvalidation, "siw.silent-invalidation",
     "A receive completion does not tell that its Send has invalidated an STag."},
    {Departure::kSiwSendsFirst, "siw.responder-sends-first", "It has the quirk mpa.responder-sends-first."},
    {Departure::kSiwTerminateLayout, "siw.terminate-layout",
     "It has the quirks rdmap.swapped-terminate-nibbles and rdmap.terminate-length-of-payload."},
    {Departure::kSiwLocalReadSink, "siw.local-read-sink",
     "The buffer that a Read fills needs only local write, and not remote write."},
    {Departure::kMlx4TooManyEntries, "mlx4.too-many-entries",
     "A send or a receive with too many scatter entries is ENOMEM, and not EINVAL."},
    {Departure::kMlx4EarlyPosts, "mlx4.early-posts",
     "A post is accepted in any state. A receive from RESET takes effect in INIT, and a send from INIT or "
     "RTR leaves in RTS. A send from RESET is wiped, and stalls the send queue until the next reset."},
    {Departure::kMlx5TooManyEntries, "mlx5.too-many-entries",
     "A send with too many scatter entries is ENOMEM, and not EINVAL."},
    {Departure::kMlx5EarlySend, "mlx5.early-send",
     "A send is ENOMEM until the QP has reached RTS, even in ERR."},
    {Departure::kMlx5NoSqd, "mlx5.no-sqd", "The transition from RTS to SQD is EINVAL."},
    {Departure::kMlx5KeepsRegions, "mlx5.keeps-regions",
     "A Send can invalidate only a window or a fast registration, and not an ordinary region."},
    {Departure::kMlx5VendorCodes, "mlx5.vendor-codes",
     "vendor_err is 0x52 with LOC_PROT_ERR, 0x8a with REM_INV_REQ_ERR and 0x89 with REM_OP_ERR."},
    {Departure::kMlx5WrongMtu, "mlx5.wrong-mtu",
     "A packet that does not fit the path MTU ends its receive or its read with LOC_LEN_ERR. That of a "
     "plain write raises QP_ACCESS_ERR, and not QP_REQ_ERR."},
};

class Departures {
 public:
  // `name` is a driver's, such as "mlx5", or one departure's.
  void add_named(std::string_view name) {
    for (const auto& departure : kDepartures) {
      if (departure.name == name || departure.name.substr(0, departure.name.find('.')) == name)
        add(departure.value);
    }
  }
  void add(Departure departure) { members_.set(static_cast<std::size_t>(departure)); }
  void remove(Departure departure) { members_.reset(static_cast<std::size_t>(departure)); }
  bool has(Departure departure) const { return members_.test(static_cast<std::size_t>(departure)); }

 private:
  std::bitset<std::size(kDepartures)> members_;
};

}  // namespace rdmasim::base
