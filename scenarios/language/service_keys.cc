// The steps that write and read the subnet administrator's service records.
#include <algorithm>
#include <span>

#include "scenarios/language/step_parts.h"

namespace rdmasim::scenarios {
namespace {

using wire::ServiceRecord;

// A record's name and data are padded with zeros.
Type<ServiceRecord::Text> record_text(std::size_t most) {
  return data(most).then([](const base::Bytes& bytes, const Node& /*node*/) {
    ServiceRecord::Text padded{};
    std::ranges::copy(bytes, padded.begin());
    return padded;
  });
}

// The name ends with a zero.
Type<ServiceRecord::Text> service_name() {
  return record_text(sizeof(ServiceRecord::Text) - 1);
}

template <class T>
Record<T>& with_query_keys(Record<T>& record) {
  const Outcomes outcomes = Outcomes().add(wire::kSaStatuses).add(std::span(verbs::kErrors).subspan(1));
  return record
      .key("adapter_port", &T::adapter_port, integer(1, 2), "Which port of its adapter the host uses")
      .by_default("1")
      .key("timeout", &T::timeout, duration(), "Linux spreads ten retries over it; illumos has its own wait")
      .by_default("2s")
      .key("expect", &T::expect, outcomes.expected("administrator's answer", {"IB_SA_MAD_STATUS_"}),
           "The status of the answer, or ETIMEDOUT")
      .by_default("OK");
}

}  // namespace

Type<RegisterServiceStep> register_service_step() {
  using Registering = RegisterServiceStep;
  Record<Registering> record("register_service");
  record.shorthand("service_id")
      .key("service_id", &Registering::service_id, bits(64), "The service's ID")
      .required()
      .key("name", &Registering::name, service_name(), "Its name, of at most 63 bytes")
      .key("data", &Registering::data, record_text(sizeof(ServiceRecord::Text)),
           "At most 64 bytes for those who find it");
  return with_query_keys(record).type();
}

Type<FindServiceStep> find_service_step() {
  Record<FindServiceStep> record("find_service");
  record.shorthand("service_id")
      .key("service_id", &FindServiceStep::service_id, bits(64), "Find the record with this ID")
      .key("name", &FindServiceStep::name, service_name(), "Find the record with this name")
      .key("host", &FindServiceStep::host, host_or_address(), "Find only a record of this host's port")
      .key("data", &FindServiceStep::data, record_text(sizeof(ServiceRecord::Text)),
           "Asserts the data of the record that is found")
      .finally([](const FindServiceStep& step, const Node& node, const Scope& /*scope*/) {
        if (!step.service_id && !step.name) node.fail("find_service needs 'service_id' or 'name'");
      });
  return with_query_keys(record).type();
}

}  // namespace rdmasim::scenarios
