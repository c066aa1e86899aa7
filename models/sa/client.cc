#include "models/sa/client.h"

#include <algorithm>

#include "models/transport/timers.h"
#include "models/verbs/cm_paths.h"
#include "sim/timer.h"

namespace rdmasim::sa {
namespace {

using verbs::Outcome;
using verbs::Result;
using wire::PathRecord;
using wire::ServiceRecord;

struct Tries {
  std::int64_t count = 0;
  sim::Time wait = 0;  // after each
};

// Linux divides the caller's timeout, in whole milliseconds, among ten retries. illumos asks once, and waits
// for the administrator's response time and a round trip of the subnet, which have OpenSM's defaults here.
Tries tries_for(const cm::Dialect& dialect, sim::Time timeout) {
  constexpr unsigned kResponseTime = 16;
  constexpr std::int64_t kRetries = 10;
  if (dialect.is_illumos) {
    return {1, transport::exponent_time(kResponseTime) +
                   2 * transport::exponent_time(verbs::kInfinibandPacketLifetime)};
  }
  const std::int64_t milliseconds = timeout / sim::kMillisecond;
  return {1 + std::min(milliseconds, kRetries),
          std::max<std::int64_t>(milliseconds / kRetries, 1) * sim::kMillisecond};
}

}  // namespace

wire::Mad service_registration(const ServiceRecord& record) {
  constexpr std::uint64_t kComponents =
      ServiceRecord::kIdentity | ServiceRecord::kLease | ServiceRecord::kName | ServiceRecord::kData;
  return wire::make_sa_request(wire::MadHeader::kSet, kComponents, record);
}

wire::Mad path_query(std::uint64_t service_id, const wire::Gid& source, const wire::Gid& destination,
                     std::uint16_t pkey) {
  constexpr std::uint64_t kComponents = PathRecord::kServiceId | PathRecord::kDgid | PathRecord::kSgid |
                                        PathRecord::kReversible | PathRecord::kPathCount | PathRecord::kPkey;
  return wire::make_sa_request(wire::MadHeader::kGet, kComponents,
                               PathRecord{.service_id = service_id,
                                          .dgid = destination,
                                          .sgid = source,
                                          .reversible = true,
                                          .path_count = 1,
                                          .pkey = pkey});
}

// A query is listed for as long as its task lives, which a crash can end at any wait.
struct Client::Query : sim::Pinned {
  explicit Query(Client& its_client)
      : client(its_client), transaction(client.next_transaction_++), news(client.queue_) {
    client.queries_[transaction] = this;
  }
  ~Query() { client.queries_.erase(transaction); }

  Client& client;
  std::uint64_t transaction;
  sim::Signal news;
  std::optional<wire::Mad> response;
};

Client::Client(sim::EventQueue& queue, const verbs::CmConfig& config, std::uint64_t first_transaction,
               Sender send)
    : queue_(queue),
      config_(config),
      next_transaction_(first_transaction),
      send_(std::move(send)),
      paths_valid_from_(queue.now()),
      background_(queue) {}

sim::Task<Result<wire::Mad>> Client::ask(std::uint8_t port, wire::Mad request, sim::Time timeout,
                                         IsWanted is_wanted) {
  Query query(*this);
  auto header = wire::decode<wire::MadHeader>(request);
  header.transaction_id = query.transaction;
  wire::encode(header, request);
  const Tries tries = tries_for(*config_.agent.dialect, timeout);
  sim::Timer timer(queue_, [&query] { query.news.notify(); });
  for (std::int64_t sent = 0; sent < tries.count && (!is_wanted || is_wanted()); ++sent) {
    send_(port, request);
    timer.set_after(tries.wait);
    co_await query.news.wait();
    if (query.response) co_return *query.response;
  }
  co_return Outcome{ETIMEDOUT, "the subnet administrator did not answer"};
}

std::string_view Client::receive(const wire::Mad& response) {
  const auto waiting = queries_.extract(wire::transaction_of(response));
  if (!waiting) return "no query waits for it";
  waiting.mapped()->response = response;
  waiting.mapped()->news.notify();
  return {};
}

// The cache is emptied at fixed intervals from the boot. A timer for that would keep a run from ending.
void Client::expire_paths() {
  const sim::Time interval = config_.agent.dialect->path_cache_interval;
  if (queue_.now() - paths_valid_from_ < interval) return;
  paths_.clear();
  paths_valid_from_ += (queue_.now() - paths_valid_from_) / interval * interval;
}

sim::Task<Result<PathRecord>> Client::find_path(std::uint8_t port, wire::Mad query, sim::Time timeout,
                                                IsWanted is_wanted) {
  const std::pair key(port, wire::record_in<PathRecord>(query).dgid);
  expire_paths();
  if (const auto cached = paths_.find(key); cached != paths_.end()) co_return cached->second;
  const Result<wire::Mad> response = co_await ask(port, query, timeout, is_wanted);
  if (!response.ok()) co_return Outcome(response);
  const auto path = wire::record_in<PathRecord>(response.value());
  if (wire::sa_status_of(response.value()) != wire::SaStatus::kOk || !wire::is_mtu_code(path.mtu))
    co_return verbs::invalid("the subnet administrator gave no path");
  expire_paths();
  if (config_.caches_paths && paths_.size() < config_.agent.dialect->most_cached_paths) paths_[key] = path;
  co_return path;
}

sim::Task<Result<wire::Mad>> Client::register_service(std::uint8_t port, ServiceRecord record,
                                                      sim::Time timeout) {
  Result<wire::Mad> response = co_await ask(port, service_registration(record), timeout, nullptr);
  if (response.ok() && wire::sa_status_of(response.value()) == wire::SaStatus::kOk)
    services_[{port, record.id}] = {record, timeout};
  co_return response;
}

void Client::register_again(std::uint8_t port) {
  for (const auto& [key, registration] : services_) {
    if (key.first == port) background_.add(write_again(port, key.second));
  }
}

// If this fails, the record is missing until the port's next event.
sim::Task<> Client::write_again(std::uint8_t port, std::uint64_t service_id) {
  // A port's event comes in interrupt context, from which nothing can be sent.
  co_await sim::Sleep(queue_, 0);
  const Registration registration = services_.at({port, service_id});
  co_await ask(port, service_registration(registration.record), registration.timeout, nullptr);
}

}  // namespace rdmasim::sa
