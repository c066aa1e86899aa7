#include "backends/verbs/device_backend.h"

#include <algorithm>

namespace rdmasim::backends {

DeviceBackend::DeviceBackend(const scenarios::Scenario& scenario, const DeviceOptions& options)
    : only_host_(options.meeting ? std::optional(options.meeting->host) : std::nullopt),
      site_(queue_, scenario.network, options.port, !options.meeting) {
  memory_.back_with(site_.pool);
}

scenarios::Application DeviceBackend::new_application(fabric::NodeId host, scenarios::Owner /*owner*/) {
  Program& program = programs_.emplace_back(site_, host);
  return {.verbs = program.verbs, .cm = program.cm, .pairing_cm = &program.pairing_cm};
}

bool DeviceBackend::spin(bool may_connect) {
  for (ibv_async_event event{}; ibv_get_async_event(site_.context(), &event) == 0;
       ibv_ack_async_event(&event)) {
    for (Program& program : programs_) program.verbs.offer_event(event);
  }
  std::uint64_t cm_events = 0;
  std::uint64_t news = 0;
  for (Program& program : programs_) {
    program.verbs.spin();
    if (may_connect) cm_events += program.cm.spin() + program.pairing_cm.spin();
    news += program.verbs.news();
  }
  return std::exchange(news_, news) != news || cm_events > 0;
}

bool DeviceBackend::is_sending() const {
  return std::any_of(programs_.begin(), programs_.end(),
                     [](const Program& program) { return program.verbs.is_sending(); });
}

bool DeviceBackend::has_seen_error() const {
  return std::any_of(programs_.begin(), programs_.end(),
                     [](const Program& program) { return program.verbs.has_seen_error(); });
}

}  // namespace rdmasim::backends
