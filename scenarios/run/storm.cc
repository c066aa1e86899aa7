#include "scenarios/run/storm.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/text.h"
#include "scenarios/run/qp_setup.h"

namespace rdmasim::scenarios {
namespace {

using verbs::CmEventType;
using verbs::CmId;
using verbs::Outcome;

constexpr std::size_t kWorkers = 16;

}  // namespace

Storm::Side::Side(const World& whole, fabric::NodeId its_host)
    : world(whole, whole.zones.of(its_host)),
      host(its_host),
      app(world.backend.new_application(host, Owner::kBackground)),
      workers(world.queue, kWorkers),
      tasks(world.queue) {}

Storm::Storm(World& world, Jobs& jobs, const StormShape& shape)
    : world_(world), jobs_(jobs), shape_(shape), sides_by_zone_(world.zones.count()), progress_(world.queue) {
  sides_.emplace_back(world, shape.to);
  for (const fabric::NodeId client : shape.clients) sides_.emplace_back(world, client);
  for (Side& side : sides_) {
    sides_by_zone_[world.zones.of(side.host)].push_back(&side);
    side.app.cm.on_event([this, &side](const verbs::CmEvent& event) { on_event(side, event); });
  }
}

void Storm::tell_control(const Side& side, auto letter) {
  world_.zones.tell(world_.zones.of(side.host), sim::Zones::kControl, std::move(letter));
}

sim::Task<Outcome> Storm::prepare(Side& side) {
  const verbs::Result<std::uint32_t> cq = co_await side.app.verbs.create_cq(1);
  if (!cq.ok()) co_return Outcome(cq);
  const verbs::Result<std::uint32_t> pd = side.app.verbs.alloc_pd();
  if (!pd.ok()) co_return Outcome(pd);
  side.init = {
      .pd = pd.value(), .send_cq = cq.value(), .recv_cq = cq.value(), .max_send_wr = 1, .max_recv_wr = 1};
  if (is_client(side)) co_return Outcome();
  co_return Outcome(
      side.app.cm.listen({.first_port = shape_.port, .last_port = shape_.port, .backlog = shape_.backlog}));
}

sim::Task<> Storm::prepare_zone(sim::ZoneId zone) {
  for (Side* side : sides_by_zone_[zone]) {
    side->readiness = co_await prepare(*side);
    if (!side->readiness.ok()) co_return;
  }
}

sim::Task<> Storm::run() {
  co_await world_.zones.run_in_each([this](sim::ZoneId zone) { return prepare_zone(zone); });
  for (const Side& side : sides_) {
    if (side.readiness.ok()) continue;
    world_.journal.fail(shape_.where, fmt::format("{} cannot take part in the storm: {}",
                                                  world_.scenario.name_of(side.host), side.readiness.why));
    is_over_ = true;
    co_return jobs_.note_failure(shape_.job);
  }
  const Jobs::Turn turn = co_await jobs_.turn_of(shape_.job);
  is_over_ = !turn;
  if (is_over_) co_return;
  co_await sim::Sleep(world_.queue, std::max<sim::Time>(0, *turn + shape_.start - world_.queue.now()));
  const sim::Time start = world_.queue.now();
  const verbs::ResolveParam server{.address = world_.backend.address(shape_.to, 1).ip, .port = shape_.port};
  for (std::uint64_t number = 0; number < shape_.connections; ++number) {
    if (number > 0 && shape_.interval > 0) co_await sim::Sleep(world_.queue, shape_.interval);
    Side& client = sides_[1 + number % shape_.clients.size()];
    client.connections[client.app.cm.resolve(server)].started = world_.queue.now();
  }
  while (results_ < shape_.connections) co_await progress_.wait();
  for (Side& side : sides_) {
    for (std::size_t worker = 0; worker < kWorkers; ++worker) side.tasks.add(release_held(side));
  }
  while (destroyed_ < shape_.connections) co_await progress_.wait();
  is_over_ = true;
  report_failures();
  if (!failures_.empty()) co_return jobs_.note_failure(shape_.job);
  jobs_.note_success(shape_.job, {start, world_.queue.now()});
}

void Storm::on_event(Side& side, const verbs::CmEvent& event) {
  const std::string_view name = base::name_of(verbs::kCmEvents, event.type);
  switch (event.type) {
    case CmEventType::kAddrResolved:
    case CmEventType::kDeviceRemoval: break;
    case CmEventType::kConnectRequest:
    case CmEventType::kRouteResolved:
      side.connections.try_emplace(event.id);
      side.tasks.add(set_up(side, event.id));
      break;
    case CmEventType::kEstablished: note_result(side, event.id, {}); break;
    case CmEventType::kDisconnected:
      side.tasks.add(world_.transport.has_time_wait ? disconnect(side, event.id, 0)
                                                    : destroy(side, event.id));
      break;
    default: note_result(side, event.id, name); side.tasks.add(destroy(side, event.id));
  }
}

sim::Task<> Storm::set_up(Side& side, CmId id) {
  co_await sim::Sleep(side.world.queue, 0);
  sim::Semaphore::Turn turn(side.workers);
  co_await turn;
  // The peer may have given up meanwhile.
  if (!side.connections.contains(id)) co_return;
  side.app.cm.claim(id);
  const verbs::Result<std::uint32_t> qp = side.app.verbs.create_qp(side.init);
  Outcome outcome = qp;
  if (qp.ok()) {
    side.connections.at(id).qpn = qp.value();
    outcome = co_await side.app.cm.attach_qp(id, qp.value(), false);
  }
  const verbs::ConnParam param{.path_mtu = path_mtu_between(world_, side.host, shape_.to),
                               .path = world_.scenario.path};
  if (outcome.ok() && is_client(side)) {
    outcome = side.app.cm.connect(id, param);
  } else if (outcome.ok()) {
    outcome = co_await side.app.cm.accept(id, param);
  }
  if (outcome.ok()) co_return;
  note_result(side, id, base::name_of(verbs::kErrors, outcome.error));
  side.tasks.add(destroy(side, id));
}

// `failure` is empty if the connection is established.
void Storm::note_result(Side& side, CmId id, std::string_view failure) {
  const auto connection = side.connections.find(id);
  if (!is_client(side) || connection == side.connections.end() || connection->second.has_result) return;
  connection->second.has_result = true;
  side.world.journal.add_connection_attempt(failure.empty(), connection->second.started);
  if (failure.empty() && shape_.hold) {
    side.tasks.add(disconnect(side, id, *shape_.hold));
  } else if (failure.empty()) {
    side.held.push(id);
  }
  tell_control(side, [this, failure] {
    if (!failure.empty()) ++failures_[failure];
    if (++results_ == shape_.connections) progress_.notify();
  });
}

sim::Task<> Storm::disconnect(Side& side, CmId id, sim::Time delay) {
  co_await sim::Sleep(side.world.queue, delay);
  sim::Semaphore::Turn turn(side.workers);
  co_await turn;
  co_await side.app.cm.disconnect(id);
}

sim::Task<> Storm::release_held(Side& side) {
  while (!side.held.empty()) co_await side.app.cm.disconnect(side.held.pop());
}

sim::Task<> Storm::destroy(Side& side, CmId id) {
  co_await sim::Sleep(side.world.queue, 0);
  sim::Semaphore::Turn turn(side.workers);
  co_await turn;
  const auto connection = side.connections.extract(id);
  if (!connection) co_return;
  side.app.cm.destroy(id);
  if (connection.mapped().qpn) co_await side.app.verbs.destroy_qp(*connection.mapped().qpn);
  if (!is_client(side)) co_return;
  tell_control(side, [this] {
    if (++destroyed_ == shape_.connections) progress_.notify();
  });
}

void Storm::report_failures() {
  if (failures_.empty() || shape_.tolerates_failures ||
      world_.scenario.expect.allows_some(&Metrics::connect_failures))
    return;
  std::vector<std::string> counts;
  for (const auto& [outcome, count] : failures_) counts.push_back(fmt::format("{} {}", count, outcome));
  world_.journal.fail(
      shape_.where,
      fmt::format("the storm on {}: expected all {} connections to be established, got {}",
                  world_.scenario.name_of(shape_.to), shape_.connections, base::join_words(counts)));
}

std::optional<Waiting> Storm::unfinished() const {
  if (is_over_) return std::nullopt;
  return Waiting{shape_.where,
                 fmt::format("the storm on {} waits for {} connections to be set up and {} to end",
                             world_.scenario.name_of(shape_.to), shape_.connections - results_,
                             shape_.connections - destroyed_)};
}

}  // namespace rdmasim::scenarios
