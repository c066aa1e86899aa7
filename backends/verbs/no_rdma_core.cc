// Takes the place of the verbs backend where rdma-core was not found.
#include "backends/verbs/device_run.h"
#include "models/base/environment_error.h"

namespace rdmasim::backends {
namespace {

constexpr const char* kNotBuilt =
    "this rdmasim was built without rdma-core; install libibverbs-dev and librdmacm-dev, and build it again";

}  // namespace

MachineReport survey_devices() {
  throw base::EnvironmentError(kNotBuilt);
}

scenarios::RunResult run_on_device(const scenarios::Scenario& /*scenario*/, std::uint64_t /*seed*/,
                                   const DeviceOptions& /*options*/) {
  throw base::EnvironmentError(kNotBuilt);
}

}  // namespace rdmasim::backends
