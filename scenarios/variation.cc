#include "scenarios/variation.h"

namespace rdmasim::scenarios {
namespace {

using base::Departure;
using base::Quirk;

transport::Behaviour transport_with(const base::QuirkSet& on) {
  return {.restarts_message_after_loss = on.has(Quirk::kGoBackZero),
          .ack_timer_runs_during_rnr_wait = on.has(Quirk::kRnrWaitCutShort),
          .replayed_read_abandons_write = on.has(Quirk::kReplayForgetsWrite),
          .acks_duplicate_with_latest_psn = on.has(Quirk::kDuplicateAckedAsRead),
          .reports_bad_receive_as_qp_error = on.has(Departure::kRxeReceiveErrors),
          .reports_wrong_mtu_as_length_error = on.has(Departure::kMlx5WrongMtu),
          .most_read_slots =
              on.has(Quirk::kFewerReadSlots) ? on.read_slots : transport::Behaviour().most_read_slots};
}

hca::Behaviour device_with(const base::QuirkSet& on) {
  return {.transport = transport_with(on),
          .raises_qp_events = !on.has(Departure::kRxeNoQpEvents),
          .has_sqe_state = !on.has(Departure::kRxeNoSqe),
          .flushes_receive_posted_in_error = !on.has(Departure::kRxeLateFlush),
          .reports_local_errors_as_flushes = on.has(Departure::kRxeLocalErrorsFlush),
          .survives_cq_overrun = on.has(Departure::kRxeSurvivesOverrun),
          .lets_peer_invalidate_regions = !on.has(Departure::kMlx5KeepsRegions),
          .has_mlx5_vendor_codes = on.has(Departure::kMlx5VendorCodes)};
}

driver::Behaviour mlx4_driver_with(const base::QuirkSet& on) {
  return {.reads_length_of_failed_receive = on.has(Quirk::kReadsLengthOnError),
          .keeps_port_of_refused_call = on.has(Quirk::kKeepsRefusedPort),
          .swaps_retry_masks = on.has(Quirk::kSwappedRetryMasks),
          .refuses_misaligned_atomic = on.has(Departure::kRxeRefusesMisalignedAtomic),
          .reports_remote_invalidation = !on.has(Departure::kRxeSilentInvalidation),
          .answers_repeated_rep_with_mra = !on.has(Quirk::kNoMraForRep),
          .arms_mra_before_backlog_check = on.has(Quirk::kRejectsOnFullBacklog),
          .lowers_rep_depths_to_req = !on.has(Quirk::kRepNotClamped)};
}

// These belong to Linux's drivers and to rdma-core's providers, and not to the card.
void add_linux_departures(driver::Behaviour& driver, const base::QuirkSet& on) {
  const bool has_mlx4_errors = on.has(Departure::kMlx4TooManyEntries);
  driver.too_many_send_entries_are_enomem = has_mlx4_errors || on.has(Departure::kMlx5TooManyEntries);
  driver.too_many_receive_entries_are_enomem = has_mlx4_errors;
  driver.accepts_early_posts = on.has(Departure::kMlx4EarlyPosts);
  driver.has_no_send_room_before_rts = on.has(Departure::kMlx5EarlySend);
  driver.has_sqd = !on.has(Departure::kMlx5NoSqd);
}

cm::Behaviour cm_with(const base::QuirkSet& on) {
  return {.disconnects_stale_connection = !on.has(Quirk::kKeepsStaleConnection),
          .repeats_rtu = !on.has(Quirk::kIgnoresDuplicateRep)};
}

iwarp::Behaviour streams_with(const base::QuirkSet& on) {
  return {.echoes_flag_a = !on.has(Quirk::kFlagANotEchoed),
          .picks_rtr_from_own_offer = on.has(Quirk::kRtrFromRequest),
          .raises_ird_to_peers_ord = on.has(Departure::kSiwRaisesIrd),
          .responder_waits_for_first_fpdu =
              !on.has(Quirk::kResponderSendsFirst) && !on.has(Departure::kSiwSendsFirst),
          .miscounts_opening_marker = on.has(Quirk::kMarkersDrift),
          .refuses_empty_message_to_stag_0 = on.has(Quirk::kChecksEmptyStag),
          .has_one_msn_counter = on.has(Quirk::kOneMsnCounter),
          .sends_reads_little_endian = on.has(Quirk::kLittleEndianRead),
          .completes_sends_as_they_leave = on.has(Departure::kSiwDoneWhenSent),
          .sends_blank_terminates = on.has(Quirk::kBlankTerminate),
          .swaps_terminate_nibbles =
              on.has(Quirk::kSwappedTerminateNibbles) || on.has(Departure::kSiwTerminateLayout),
          .terminate_length_omits_headers =
              on.has(Quirk::kTerminateLengthOfPayload) || on.has(Departure::kSiwTerminateLayout)};
}

rnic::Behaviour iwarp_driver_with(const base::QuirkSet& on) {
  return {.connect_call_fails_if_refused = on.has(Departure::kSiwConnectFails),
          .has_siw_qp_events = on.has(Departure::kSiwQpEvents),
          .has_siw_statuses = on.has(Departure::kSiwStatuses),
          .reports_stale_state = on.has(Departure::kSiwStaleState),
          .flushes_requests_posted_in_error = !on.has(Departure::kSiwNoLateFlush),
          .survives_cq_overrun = on.has(Departure::kSiwSurvivesOverrun),
          .swaps_and_rounds_queried_depths = on.has(Departure::kSiwQueriedDepths),
          .has_solicited_events = !on.has(Departure::kSiwNoSolicitedEvents),
          .reports_remote_invalidation = !on.has(Departure::kSiwSilentInvalidation),
          .read_sink_needs_remote_write = !on.has(Departure::kSiwLocalReadSink)};
}

nvme::HostBehaviour nvme_host_with(const base::QuirkSet& on) {
  return {.retries_stale_connection = !on.has(Quirk::kGivesUpOnStale),
          .lowers_queue_size_to_limits = !on.has(Quirk::kOversizedQueue),
          .gives_sqsize_as_count = on.has(Quirk::kOneBasedSqsize),
          .lowers_sqsize_to_crqsize = on.has(Quirk::kSqsizeFromCrqsize),
          .asks_for_read_depth = on.has(Quirk::kAsksForReadDepth)};
}

}  // namespace

void resolve_variation(Host& host) {
  host.device.behaviour = device_with(host.quirks);
  host.mlx4_driver = mlx4_driver_with(host.quirks);
  if (host.stack == &driver::kLinux) add_linux_departures(host.mlx4_driver, host.quirks);
  host.mlx4_driver.needs_grh = host.is_virtual_function;
  host.cm.agent.behaviour = cm_with(host.quirks);
  host.mpa.behaviour = streams_with(host.quirks);
  host.iwarp_driver = iwarp_driver_with(host.quirks);
  host.nvme_host = nvme_host_with(host.quirks);
}

}  // namespace rdmasim::scenarios
