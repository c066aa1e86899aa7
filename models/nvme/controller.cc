#include "models/nvme/controller.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/base/text.h"
#include "models/wire/nvme_commands.h"

namespace rdmasim::nvme {
namespace {

namespace property = wire::nvme_property;
using verbs::CmEventType;
using wire::FabricsType;
using wire::NvmeOpcode;
using Reply = HostQueue::Reply;
using Request = HostQueue::Request;

constexpr sim::Time kResolutionTimeout = 3 * sim::kSecond;
constexpr sim::Time kAdminTimeout = 60 * sim::kSecond;
constexpr sim::Time kIoTimeout = 30 * sim::kSecond;
// SPDK's figures.
constexpr unsigned kStaleRetries = 5;
constexpr sim::Time kStaleRetryDelay = 10 * sim::kMillisecond;
// A guess at the size of a request that registers memory; real cards differ.
constexpr std::uint32_t kEntriesPerSend = 8;
// The host registers at most 256 pages for a command.
constexpr std::uint8_t kLargestMdts = 8;

Request command_of(NvmeOpcode opcode, std::uint32_t nsid, const auto& arguments) {
  return {.command = {.opcode = opcode, .nsid = nsid, .arguments = wire::encode(arguments)}};
}

Request fabrics_command(FabricsType type, const auto& arguments) {
  return command_of(NvmeOpcode::kFabrics, static_cast<std::uint32_t>(type), arguments);
}

Request get_property(std::uint32_t offset) {
  return fabrics_command(FabricsType::kPropertyGet,
                         wire::PropertyArguments{offset == property::kCapabilities, offset});
}

Request configure(std::uint32_t flags) {
  return fabrics_command(FabricsType::kPropertySet,
                         wire::PropertyArguments{false, property::kConfiguration,
                                                 property::kEntrySizes | property::kAllCommandSets | flags});
}

Request identify_command(std::uint8_t subject, std::uint32_t nsid) {
  Request request = command_of(NvmeOpcode::kIdentify, nsid, wire::AdminArguments{subject});
  request.length_to_fetch = wire::IdentifyController::kSize;
  return request;
}

Request discovery_log_command(std::uint64_t offset, std::uint64_t length) {
  const auto words = static_cast<std::uint32_t>(length / 4);
  Request request =
      command_of(NvmeOpcode::kGetLogPage, 0, wire::LogArguments{wire::kDiscoveryLog, words - 1, offset});
  request.length_to_fetch = 4 * words;
  return request;
}

Ending ending_of(const verbs::Outcome& outcome, std::string_view doing) {
  return {base::name_of(verbs::kErrors, outcome.error), fmt::format("{}: {}", doing, outcome.why)};
}

Ending ending_of(const verbs::CmEvent& event) {
  Ending ending{base::name_of(verbs::kCmEvents, event.type), fmt::format("status {}", event.status), event};
  if (event.type != CmEventType::kRejected) return ending;
  const auto reason = static_cast<wire::RejectReason>(event.status);
  ending.why += fmt::format(" ({})", event.status < 0 ? base::name_of(verbs::kErrors, -event.status)
                                                      : base::name_of(wire::kRejectReasons, reason));
  const bool is_from_target = reason == wire::RejectReason::kConsumer || event.status == -ECONNRESET;
  if (!is_from_target || event.private_data.size() < wire::NvmeReject::kSize) return ending;
  const auto status = wire::decode<wire::NvmeReject>(event.private_data).status;
  if (const auto* const refusal = base::row_with(wire::kNvmeRefusals, status)) {
    ending.name = refusal->name;
    ending.why = fmt::format("rejected with NVMe status {} ({})", static_cast<int>(status), refusal->meaning);
  }
  return ending;
}

bool is_stale(const Ending& ending) {
  return ending.event && ending.event->type == CmEventType::kRejected &&
         ending.event->status == static_cast<int>(wire::RejectReason::kStaleConnection);
}

}  // namespace

Controller::Controller(Environment& environment, const HostConfig& config, Options options)
    : environment_(environment),
      config_(config),
      options_(std::move(options)),
      keep_alive_(environment.queue, [this] { on_keep_alive_timer(); }),
      tasks_(environment.queue) {}

sim::Task<Ending> Controller::connect() {
  Ending ending = co_await set_up();
  live_ = ending.ok() && failure_.empty();
  if (!ending.ok()) fail("it never came up");
  co_return ending;
}

sim::Task<Ending> Controller::set_up() {
  Ending ending = co_await add_queue(0, config_.admin_queue_size);
  if (ending.ok()) ending = co_await enable();
  if (ending.ok()) ending = co_await identify();
  if (ending.ok()) restart_keep_alive_timer();
  if (!ending.ok() || config_.io_queues == 0) co_return ending;

  Reply reply;
  const std::uint32_t wanted = config_.io_queues - 1U;
  const Request ask =
      command_of(NvmeOpcode::kSetFeatures, 0,
                 wire::AdminArguments{wire::AdminArguments::kNumberOfQueues, wanted << 16 | wanted});
  ending = co_await run(queues_[0], ask, reply);
  const std::uint64_t granted =
      std::min({std::uint64_t{wanted}, reply.response.result & 0xffff, reply.response.result >> 16 & 0xffff});
  for (std::uint16_t qid = 1; ending.ok() && qid <= granted + 1; ++qid)
    ending = co_await add_queue(qid, queue_size_);
  if (ending.ok())
    ending =
        co_await run(queues_[0], identify_command(wire::AdminArguments::kNamespace, kNamespaceId), reply);
  co_return ending;
}

sim::Task<Ending> Controller::enable() {
  Reply reply;
  Ending ending = co_await run(queues_[0], get_property(property::kCapabilities), reply);
  const std::uint64_t largest =
      std::min<std::uint64_t>((reply.response.result & 0xffff) + 1, wire::kNvmeLargestQueue);
  queue_size_ = static_cast<std::uint16_t>(std::min<std::uint64_t>(config_.queue_size, largest));
  if (ending.ok()) ending = co_await run(queues_[0], configure(property::kEnable), reply);
  if (ending.ok()) ending = co_await run(queues_[0], get_property(property::kStatus), reply);
  if (ending.ok() && reply.response.result != property::kReady) {
    co_return ending_of({EIO, fmt::format("CSTS is {:#x}", reply.response.result)},
                        "enabling the controller");
  }
  if (ending.ok()) ending = co_await run(queues_[0], get_property(property::kVersion), reply);
  co_return ending;
}

sim::Task<Ending> Controller::identify() {
  using wire::IdentifyController;
  Reply reply;
  Ending ending = co_await run(queues_[0], identify_command(wire::AdminArguments::kController, 0), reply);
  if (!ending.ok()) co_return ending;
  const auto about = wire::decode<IdentifyController>(reply.data.bytes());
  if ((about.sgls & IdentifyController::kKeyedSgls) == 0)
    co_return ending_of({EINVAL, "it has no keyed SGLs"}, "identifying the controller");
  longest_transfer_ = kPageSize << (about.mdts == 0 ? kLargestMdts : std::min(about.mdts, kLargestMdts));
  const std::uint32_t capsule_size = std::clamp(about.command_capsule_size, 4U, 0xffffU) * kCapsuleSizeUnit;
  if ((about.sgls & IdentifyController::kInCapsuleSgls) != 0)
    in_capsule_data_ = capsule_size - std::uint32_t{wire::NvmeCommand::kSize};
  if (about.maxcmd != 0) queue_size_ = std::min(queue_size_, about.maxcmd);
  if (!options_.behaviour.lowers_queue_size_to_limits) queue_size_ = config_.queue_size;
  co_return ending;
}

wire::NvmeRequest Controller::request_for(std::uint16_t qid, std::uint16_t entries) const {
  const auto less_one = static_cast<std::uint16_t>(entries - 1);
  if (qid == 0) return {.hrqsize = entries, .hsqsize = less_one};
  return {.qid = qid,
          .hrqsize = entries,
          .hsqsize = options_.behaviour.gives_sqsize_as_count ? entries : less_one,
          .cntlid = cntlid_};
}

// Returns the SQSIZE for the queue's Connect command. `reply` is the private data with which the target
// accepted the queue.
std::uint16_t Controller::sqsize_for(const wire::NvmeRequest& request, base::ByteView reply) const {
  if (request.qid == 0) return request.hsqsize;
  const std::uint16_t asked = config_.hsqsize.value_or(request.hsqsize);
  if (!options_.behaviour.lowers_sqsize_to_crqsize || reply.size() < wire::NvmeReply::kSize) return asked;
  return std::min(asked, static_cast<std::uint16_t>(wire::decode<wire::NvmeReply>(reply).crqsize - 1));
}

sim::Task<Ending> Controller::open_link(Link& link, std::uint16_t entries, wire::NvmeRequest request) {
  verbs::CmEvent event = co_await link.next_event();
  if (event.type != CmEventType::kRouteResolved) co_return ending_of(event);
  options_.on_new_queue(entries);
  const Link::Shape shape{3U * entries + 1, entries + 1U, wire::NvmeResponse::kSize, kEntriesPerSend};
  verbs::Outcome outcome = co_await link.open(shape);
  if (!outcome.ok()) co_return ending_of(outcome, fmt::format("creating a QP for {} entries", entries));

  options_.on_new_qp(link.qpn());
  if (request.qid != 0) {
    request = {config_.recfmt.value_or(request.recfmt), config_.qid.value_or(request.qid),
               config_.hrqsize.value_or(request.hrqsize), config_.hsqsize.value_or(request.hsqsize),
               config_.cntlid.value_or(request.cntlid)};
  }
  verbs::ConnParam param = options_.connection;
  param.private_data = bytes_of(request);
  param.initiator_depth = options_.behaviour.asks_for_read_depth ? 1 : 0;
  param.flow_control = true;
  outcome = environment_.cm.connect(link.id(), param);
  if (!outcome.ok()) co_return ending_of(outcome, "connecting");
  event = co_await link.next_event();
  if (event.type != CmEventType::kEstablished) co_return ending_of(event);
  co_return Ending{.event = event};
}

sim::Task<Ending> Controller::add_queue(std::uint16_t qid, std::uint16_t entries) {
  const wire::NvmeRequest request = request_for(qid, entries);
  const unsigned retries = options_.behaviour.retries_stale_connection ? kStaleRetries : 0;
  const verbs::ResolveParam target{
      .address = options_.target, .port = config_.port, .timeout = kResolutionTimeout};
  std::unique_ptr<Link> link;
  Ending ending;
  for (unsigned attempt = 0;; ++attempt) {
    link = std::make_unique<Link>(environment_, environment_.cm.resolve(target));
    ending = co_await open_link(*link, entries, request);
    if (ending.ok()) break;
    tasks_.add(refused_links_.emplace_back(std::move(link))->close());
    ending.why = fmt::format("queue {}: {}", qid, ending.why);
    if (!is_stale(ending) || attempt == retries) co_return ending;
    co_await sim::Sleep(environment_.queue, kStaleRetryDelay);
  }

  const std::uint16_t sqsize = sqsize_for(request, ending.event->private_data);
  Queue& queue = queues_.emplace_back();
  queue.link = std::move(link);
  // One entry of a queue always stays empty.
  const HostQueue::Limits limits{std::max<std::uint16_t>(std::min<std::uint16_t>(sqsize, entries - 1), 1),
                                 qid == 0 ? 0 : in_capsule_data_, qid == 0 ? kAdminTimeout : kIoTimeout, qid};
  queue.commands.emplace(environment_, *queue.link, limits);
  if (!failure_.empty()) queue.link->fail(failure_);
  tasks_.add(serve(queue));
  co_return co_await join(queue, qid, sqsize);
}

sim::Task<Ending> Controller::join(Queue& queue, std::uint16_t qid, std::uint16_t sqsize) {
  const auto keep_alive_ms =
      static_cast<std::uint32_t>(qid == 0 ? config_.keep_alive / sim::kMillisecond : 0);
  Request request =
      fabrics_command(FabricsType::kConnect, wire::ConnectArguments{0, qid, sqsize, keep_alive_ms});
  wire::ConnectData data{
      .cntlid = qid == 0 ? wire::ConnectData::kAnyController : cntlid_,
      .subsystem = padded<wire::Nqn>(config_.nqn),
      .host = padded<wire::Nqn>(fmt::format("nqn.2014-08.org.nvmexpress:uuid:00000000-0000-0000-0000-{:012x}",
                                            options_.host_number))};
  wire::write_bits(data.host_id, wire::word(12), options_.host_number);
  request.data = payload_of(data);
  Reply reply;
  Ending ending = co_await run(queue, request, reply);
  if (qid == 0) cntlid_ = static_cast<std::uint16_t>(reply.response.result);
  if (reply.response.status == wire::NvmeStatus::kConnectInvalidParameter) {
    const bool in_data = (reply.response.result >> 16 & 1) != 0;
    ending.why +=
        fmt::format(", at byte {} of the {}", reply.response.result & 0xffff, in_data ? "data" : "command");
  }
  co_return ending;
}

sim::Task<Ending> Controller::run(Queue& queue, Request request, Reply& reply) {
  const wire::NvmeCommand command = request.command;
  reply = co_await queue.commands->execute(std::move(request));
  // Any completion restarts the wait for a Keep Alive's response. Linux's host likewise keeps a controller of
  // Linux's target while other commands complete.
  if (awaits_keep_alive_response_) restart_keep_alive_timer();
  if (reply.ok()) co_return Ending();
  const wire::NvmeStatus status = reply.response.status;
  std::string cause = fmt::format("status {:#x}", static_cast<unsigned>(status));
  if (const auto* const known = base::row_with(wire::kNvmeStatuses, status)) cause = known->meaning;
  if (!reply.is_answered) {
    fail(queue.link->failure());
    cause = "the controller is lost: " + failure_;
  }
  const auto type = &queue == &queues_.front() ? wire::NvmeQueueType::kAdmin : wire::NvmeQueueType::kIo;
  co_return Ending{.name = base::name_of(wire::kNvmeStatuses, status),
                   .why = fmt::format("{}: {}", wire::nvme_command_name(command, type), cause),
                   .is_cut_off = !reply.is_answered,
                   .is_final = reply.response.do_not_retry && command.opcode == NvmeOpcode::kFabrics};
}

sim::Task<Ending> Controller::transfer(Io& io) {
  if (io_queue_count() == 0) {
    co_return Ending{base::name_of(wire::kNvmeStatuses, wire::NvmeStatus::kHostPathError),
                     "the controller has no I/O queue"};
  }
  Request request{.command = {.opcode = io.opcode, .nsid = kNamespaceId}};
  if (io.opcode != NvmeOpcode::kFlush) {
    request.command.arguments = wire::encode(
        wire::BlockArguments{io.offset / kBlockSize, static_cast<std::uint16_t>(io.length / kBlockSize - 1)});
  }
  if (io.opcode == NvmeOpcode::kWrite) request.data = io.data;
  if (io.opcode == NvmeOpcode::kRead) request.length_to_fetch = io.length;
  Reply reply;
  Ending ending = co_await run(queues_[1 + transfers_++ % io_queue_count()], std::move(request), reply);
  if (io.opcode == NvmeOpcode::kRead) io.data = std::move(reply.data);
  co_return ending;
}

sim::Task<Ending> Controller::read_discovery_log(std::vector<wire::DiscoveryRecord>& records) {
  using wire::DiscoveryHeader;
  using wire::DiscoveryRecord;
  constexpr std::uint64_t kMostRecords = 4096;
  Reply reply;
  Ending ending = co_await run(queues_[0], discovery_log_command(0, DiscoveryHeader::kSize), reply);
  if (!ending.ok()) co_return ending;
  const std::uint64_t count = wire::decode<DiscoveryHeader>(reply.data.bytes()).records;
  if (count > kMostRecords)
    co_return ending_of({EIO, fmt::format("it claims {} records", count)}, "reading the discovery log");
  // Like nvme-cli, it then reads the log from its start, header and all.
  const std::uint64_t size = DiscoveryHeader::kSize + count * DiscoveryRecord::kSize;
  base::Payload log;
  while (log.size() < size) {
    const std::uint64_t length = std::min<std::uint64_t>(size - log.size(), kPageSize);
    ending = co_await run(queues_[0], discovery_log_command(log.size(), length), reply);
    if (!ending.ok()) co_return ending;
    log.append(reply.data);
  }
  for (std::uint64_t at = DiscoveryHeader::kSize; at < size; at += DiscoveryRecord::kSize)
    records.push_back(wire::decode<DiscoveryRecord>(log.slice(at, DiscoveryRecord::kSize).bytes()));
  co_return ending;
}

sim::Task<> Controller::serve(Queue& queue) {
  const std::string why = co_await queue.commands->serve();
  fail(why);
  // As in Linux, recovery does not wait for a DREP, which a dead target would take a minute not to send.
  co_await queue.link->close(is_disconnecting_ || !config_.recovery);
  co_await queue.commands->release();
}

// The failure of one queue fails the whole controller.
void Controller::fail(const std::string& why) {
  if (live_)
    environment_.report(fmt::format("loses its NVMe controller on {}: {}", options_.target_name, why));
  if (failure_.empty()) failure_ = why;
  live_ = false;
  keep_alive_.stop();
  std::for_each(queues_.rbegin(), queues_.rend(), [this](Queue& queue) { queue.link->fail(failure_); });
}

void Controller::set_keep_alives(bool running) {
  keeps_alive_ = running;
  restart_keep_alive_timer();
}

void Controller::restart_keep_alive_timer() {
  const bool is_identified = longest_transfer_ > 0;
  const bool runs = keeps_alive_ && is_identified && failure_.empty() && config_.keep_alive > 0;
  const sim::Time wait = awaits_keep_alive_response_ ? config_.keep_alive : config_.keep_alive / 2;
  keep_alive_.set(runs ? environment_.queue.now() + wait : sim::kNever);
}

void Controller::on_keep_alive_timer() {
  if (awaits_keep_alive_response_) {
    environment_.report(fmt::format("its NVMe keep-alive for {} expires", options_.target_name));
    fail(fmt::format("Keep Alive got no response in {}", base::format_time(config_.keep_alive)));
    return;
  }
  awaits_keep_alive_response_ = true;
  restart_keep_alive_timer();
  tasks_.add(send_keep_alive());
}

sim::Task<> Controller::send_keep_alive() {
  const Request request{.command = {.opcode = NvmeOpcode::kKeepAlive}, .has_queue_timeout = false};
  Reply reply;
  const Ending ending = co_await run(queues_[0], request, reply);
  if (!ending.ok()) fail(ending.why);
  awaits_keep_alive_response_ = false;
  restart_keep_alive_timer();
}

sim::Task<Ending> Controller::disconnect() {
  Ending ending;
  Reply reply;
  if (live_) {
    live_ = false;
    is_disconnecting_ = true;
    ending = co_await run(queues_[0], configure(property::kEnable | property::kShutdown), reply);
    if (ending.ok()) ending = co_await run(queues_[0], get_property(property::kStatus), reply);
  }
  fail("it was disconnected");
  co_await tasks_.join();
  co_return ending;
}

}  // namespace rdmasim::nvme
