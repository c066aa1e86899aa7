#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "models/transport/timers.h"
#include "sim/time.h"

namespace rdmasim::cm {

// How the connection managers of Linux and illumos differ, apart from the state table.
struct Dialect {
  bool is_illumos = false;  // picks the table's rows, and the formulas of Timing
  std::uint8_t max_retries = 0;
  sim::Time response_time = 0;
  bool scrambles_ids = false;
  std::uint32_t most_ids = 0;
  bool finds_requests_by_qp = false;  // if false, by communication ID first
  bool rejects_early = false;         // rejects a bad class version, or a transport other than RC
  bool answers_unknown_dreq = false;
  bool rejects_unknown_ids = false;       // in a REP, RTU or MRA
  bool checks_transactions = false;       // of a REP, RTU, MRA or DREP
  bool finds_rejects_by_own_id = false;   // if false, the sender's ID must match too
  bool stale_rep_ends_request = false;    // if false, the REQ is sent again
  bool echoes_dreq_in_time_wait = false;  // if false, the DREP has the stored transaction ID
  bool ignores_rej_after_lap = false;
  bool gives_class_port_info = false;
  bool fails_qp_on_dreq = false;  // if false, the QP fails when the application disconnects
  bool always_flow_control = false;
  bool knows_peers_qp_in_time_wait = false;  // so a new connection from that QP is stale
  bool recycles_qp_after_time_wait = false;  // if false, a QP can be reset and used again at once
  std::size_t most_cached_paths = SIZE_MAX;
  sim::Time path_cache_interval = sim::kNever;  // at which the cache is emptied
};

inline constexpr Dialect kLinuxDialect = {
    .max_retries = 15,
    .response_time = transport::exponent_time(20),
    .scrambles_ids = true,
    .most_ids = UINT32_MAX,
    .answers_unknown_dreq = true,
    .ignores_rej_after_lap = true,
};

inline constexpr Dialect kIllumosDialect = {
    .is_illumos = true,
    .max_retries = 11,
    .response_time = 300 * sim::kMillisecond,
    .most_ids = (1U << 24) - 2,
    .finds_requests_by_qp = true,
    .rejects_early = true,
    .rejects_unknown_ids = true,
    .checks_transactions = true,
    .finds_rejects_by_own_id = true,
    .stale_rep_ends_request = true,
    .echoes_dreq_in_time_wait = true,
    .gives_class_port_info = true,
    .fails_qp_on_dreq = true,
    .always_flow_control = true,
    .knows_peers_qp_in_time_wait = true,
    .recycles_qp_after_time_wait = true,
    .most_cached_paths = 16,
    .path_cache_interval = sim::kMinute,
};

// The ways in which a CM may differ from its dialect. The defaults are the correct behaviour.
struct Behaviour {
  bool disconnects_stale_connection = true;
  bool repeats_rtu = true;
};

// Timeouts are exponents. What is unset comes from the dialect.
struct Settings {
  const Dialect* dialect = &kLinuxDialect;
  Behaviour behaviour;
  std::optional<std::uint8_t> response_timeout;
  std::optional<std::uint8_t> max_retries;
  std::uint8_t service_timeout = 24;
  std::optional<std::uint32_t> most_ids;
};

}  // namespace rdmasim::cm
