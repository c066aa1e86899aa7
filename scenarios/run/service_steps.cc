// The steps that write and read the subnet administrator's service records.
#include <fmt/core.h>

#include "models/verbs/ib_cm.h"
#include "scenarios/run/listeners.h"
#include "scenarios/run/perform.h"
#include "scenarios/run/value_text.h"

namespace rdmasim::scenarios {
namespace {

using wire::ServiceRecord;

constexpr std::string_view kAdministratorsAnswer = "the subnet administrator's answer";

StepResult compare_answer(const Expected& expected, const verbs::Result<verbs::ServiceAnswer>& answer) {
  if (!answer.ok()) return compare(expected, verbs::Outcome(answer));
  const std::string_view got = base::name_of(wire::kSaStatuses, answer.value().status);
  if (expected.is_any() || expected.name == got) return passed();
  return failed(fmt::format("expected {}, got an answer with status {:#x} ({})", expected.name,
                            static_cast<unsigned>(answer.value().status), got));
}

std::string describe_service_data(const ServiceRecord::Text& data) {
  return describe_bytes({data.begin(), data.end()});
}

}  // namespace

StepTask perform(Strand& strand, const RegisterServiceStep& step) {
  strand.waiting_for = kAdministratorsAnswer;
  const ServiceRecord record{.id = step.service_id, .name = step.name, .data = step.data};
  const verbs::Result<verbs::ServiceAnswer> answer =
      co_await strand.host.app().cm.ib_cm()->register_service(step.adapter_port, record, step.timeout);
  co_return compare_answer(step.expect, answer);
}

StepTask perform(Strand& strand, const FindServiceStep& step) {
  World& world = strand.host.world;
  ServiceRecord wanted{.id = step.service_id.value_or(0), .name = step.name.value_or(ServiceRecord::Text())};
  std::uint64_t components =
      (step.service_id ? ServiceRecord::kId : 0) | (step.name ? ServiceRecord::kName : 0);
  if (step.host) {
    const wire::Gid address = ip_of(world, *step.host);
    const fabric::PortAddress* const port = world.backend.directory().find(address);
    wanted.gid = port != nullptr ? port->gid : address;
    components |= ServiceRecord::kGid;
  }
  strand.waiting_for = kAdministratorsAnswer;
  const verbs::Result<verbs::ServiceAnswer> answer = co_await strand.host.app().cm.ib_cm()->find_service(
      step.adapter_port, wanted, components, step.timeout);
  const bool is_found = answer.ok() && answer.value().status == wire::SaStatus::kOk;
  if (!is_found || !step.data || *step.data == answer.value().record.data)
    co_return compare_answer(step.expect, answer);
  co_return failed(fmt::format("expected the data {}, got {}", describe_service_data(*step.data),
                               describe_service_data(answer.value().record.data)));
}

}  // namespace rdmasim::scenarios
