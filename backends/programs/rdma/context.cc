#include "backends/programs/rdma/context.h"

#include <fmt/core.h>
#include <infiniband/verbs.h>

#include "backends/programs/kernel/process.h"
#include "backends/programs/rdma/conversions.h"

namespace rdmasim::programs {

Context::Context(RdmaStack& stack, dev_t device)
    : stack_(stack),
      verbs_(stack.verbs),
      device_(device),
      home_{stack, std::make_shared<RingFile>(), std::make_shared<EventFile>("ibv_get_async_event")} {
  stack.contexts.push_back(this);
}

Context::~Context() {
  std::erase(stack_.contexts, this);
  if (stack_.is_on()) stack_.in_background(destroy_all(verbs_, std::move(owned_)));
}

sim::Task<> Context::destroy_all(verbs::Verbs& verbs, Owned owned) {
  for (const auto& [handle, qp] : owned.qps) co_await verbs.destroy_qp(handle);
  owned.qps.clear();
  for (const std::uint32_t handle : owned.ahs) co_await verbs.destroy_ah(handle);
  for (const std::uint32_t handle : owned.windows) co_await verbs.dereg_mr(handle);
  for (const auto& [handle, region] : owned.regions) co_await verbs.dereg_mr(handle);
  for (const auto& [handle, srq] : owned.srqs) co_await verbs.destroy_srq(handle);
  for (const auto& [handle, cq] : owned.cqs) co_await verbs.destroy_cq(handle);
  for (const std::uint32_t handle : owned.pds) co_await verbs.dealloc_pd(handle);
  owned = {};
}

const CommandKind<Context>* Context::kind_of(std::uint32_t number) {
  constexpr std::uint32_t kExtended = IB_USER_VERBS_CMD_FLAG_EXTENDED;
  static constexpr CommandKind<Context> kKinds[] = {
      {IB_USER_VERBS_CMD_POST_SEND, "ibv_post_send", &Context::ring_doorbell},
      {IB_USER_VERBS_CMD_REQ_NOTIFY_CQ, "ibv_req_notify_cq", &Context::arm_cq},
      {IB_USER_VERBS_CMD_GET_CONTEXT, "ibv_open_device", &Context::get_context},
      {IB_USER_VERBS_CMD_QUERY_DEVICE, "ibv_query_device", &Context::query_device},
      {kExtended | IB_USER_VERBS_EX_CMD_QUERY_DEVICE, "ibv_query_device_ex", &Context::query_device_extended},
      {IB_USER_VERBS_CMD_QUERY_PORT, "ibv_query_port", &Context::query_port},
      {IB_USER_VERBS_CMD_ALLOC_PD, "ibv_alloc_pd", &Context::alloc_pd},
      {IB_USER_VERBS_CMD_DEALLOC_PD, "ibv_dealloc_pd", nullptr, &Context::dealloc_pd},
      {IB_USER_VERBS_CMD_REG_MR, "ibv_reg_mr", nullptr, &Context::reg_mr},
      {IB_USER_VERBS_CMD_DEREG_MR, "ibv_dereg_mr", nullptr, &Context::dereg_mr},
      {IB_USER_VERBS_CMD_ALLOC_MW, "ibv_alloc_mw", nullptr, &Context::alloc_mw},
      {IB_USER_VERBS_CMD_DEALLOC_MW, "ibv_dealloc_mw", nullptr, &Context::dealloc_mw},
      {IB_USER_VERBS_CMD_CREATE_AH, "ibv_create_ah", &Context::create_ah},
      {IB_USER_VERBS_CMD_DESTROY_AH, "ibv_destroy_ah", nullptr, &Context::destroy_ah},
      {IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL, "ibv_create_comp_channel", &Context::create_channel},
      {IB_USER_VERBS_CMD_CREATE_CQ, "ibv_create_cq", nullptr, &Context::create_cq},
      {IB_USER_VERBS_CMD_RESIZE_CQ, "ibv_resize_cq", nullptr, &Context::resize_cq},
      {IB_USER_VERBS_CMD_DESTROY_CQ, "ibv_destroy_cq", nullptr, &Context::destroy_cq},
      {IB_USER_VERBS_CMD_CREATE_QP, "ibv_create_qp", &Context::create_qp},
      {kExtended | IB_USER_VERBS_EX_CMD_CREATE_QP, "ibv_create_qp_ex", &Context::create_qp_extended},
      {IB_USER_VERBS_CMD_MODIFY_QP, "ibv_modify_qp", nullptr, &Context::modify_qp},
      {IB_USER_VERBS_CMD_QUERY_QP, "ibv_query_qp", nullptr, &Context::query_qp},
      {IB_USER_VERBS_CMD_DESTROY_QP, "ibv_destroy_qp", nullptr, &Context::destroy_qp},
      {IB_USER_VERBS_CMD_CREATE_SRQ, "ibv_create_srq", nullptr, &Context::create_srq},
      {IB_USER_VERBS_CMD_MODIFY_SRQ, "ibv_modify_srq", nullptr, &Context::modify_srq},
      {IB_USER_VERBS_CMD_QUERY_SRQ, "ibv_query_srq", &Context::query_srq},
      {IB_USER_VERBS_CMD_DESTROY_SRQ, "ibv_destroy_srq", nullptr, &Context::destroy_srq},
      {IB_USER_VERBS_CMD_ATTACH_MCAST, "ibv_attach_mcast"},
      {IB_USER_VERBS_CMD_DETACH_MCAST, "ibv_detach_mcast"},
      {IB_USER_VERBS_CMD_CREATE_XSRQ, "ibv_create_srq_ex"}};
  return base::row_with(kKinds, number);
}

sim::Task<long> Context::write_slowly(Thread& thread, base::ByteView bytes) {
  if (bytes.size() < sizeof(ib_uverbs_cmd_hdr)) co_return -EINVAL;
  const auto header = object_in<ib_uverbs_cmd_hdr>(bytes);
  const CommandKind<Context>* const kind = kind_of(header.command);
  // libibverbs tries the other extended commands, and does without them.
  if (kind == nullptr) co_return -EOPNOTSUPP;
  const base::ByteView body = bytes.subspan(sizeof(header));
  const std::size_t room =
      (header.command & IB_USER_VERBS_CMD_FLAG_EXTENDED) != 0
          ? (header.out_words + object_in<ib_uverbs_ex_cmd_hdr>(body).provider_out_words) *
                sizeof(std::uint64_t)
          : header.out_words * sizeof(std::uint32_t);
  const Command command(thread, body, room);
  // This opens the gap between an empty poll and the arming of the CQ, among others.
  if (const sim::Time pause = thread.kernel.draw_preemption(false); pause > 0) {
    co_await sim::Sleep(thread.kernel.queue, pause);
    if (thread.process.is_ending()) co_return -EINTR;
  }
  co_await kind->run(*this, command);
  co_return static_cast<long>(bytes.size());
}

std::uint32_t Context::among(const std::set<std::uint32_t>& handles, std::uint32_t handle) {
  if (!handles.contains(handle)) throw Errno{EINVAL};
  return handle;
}

void Context::add_device_event(const verbs::AsyncEvent& event) const {
  home_.async_events->add(
      bytes_of(ib_uverbs_async_event_desc{event.object, static_cast<std::uint32_t>(event.type), 0}), nullptr);
}

void Context::get_context(const Command& command) {
  const int events = command.thread.process.add_file(command.thread, home_.async_events, O_CLOEXEC);
  command.respond(command.as<std::uint64_t>(),
                  ib_uverbs_get_context_resp{static_cast<std::uint32_t>(events), 1});
}

ib_uverbs_query_device_resp Context::described_device() const {
  return user_device(verbs_.query_device(), verbs_.query_port(1).value(),
                     stack_.kernel.run.scenario.network.iwarp,
                     stack_.kernel.run.scenario.hosts[stack_.kernel.host].part_number);
}

void Context::query_device(const Command& command) {
  command.respond(command.as<std::uint64_t>(), described_device());
}

void Context::query_device_extended(const Command& command) {
  ib_uverbs_ex_query_device_resp response{.base = described_device(), .response_length = sizeof(response)};
  response.device_cap_flags_ex = response.base.device_cap_flags;
  command.respond(command.as<ib_uverbs_ex_cmd_hdr>().response, response);
}

void Context::query_port(const Command& command) {
  const auto& given = command.as<ib_uverbs_query_port>();
  command.respond(
      given.response,
      user_port(stack_.value_of(command.thread, verbs_.query_port(given.port_num)), stack_.gid_count()));
}

void Context::alloc_pd(const Command& command) {
  const std::uint32_t pd = stack_.value_of(command.thread, verbs_.alloc_pd());
  owned_.pds.insert(pd);
  command.respond(command.as<std::uint64_t>(), pd);
}

sim::Task<> Context::dealloc_pd(const Command& command) {
  const std::uint32_t pd = among(owned_.pds, command.as<std::uint32_t>());
  stack_.require(command.thread, co_await verbs_.dealloc_pd(pd));
  owned_.pds.erase(pd);
}

sim::Task<> Context::reg_mr(const Command& command) {
  constexpr std::uint32_t kModelled = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
                                      IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND;
  constexpr std::uint64_t kPageSize = 4096;
  const auto& given = command.as<ib_uverbs_reg_mr>();
  Thread& thread = command.thread;
  const std::uint32_t pd = among(owned_.pds, given.pd_handle);
  stack_.note_work_goes_on();
  const bool is_written = (given.access_flags & IBV_ACCESS_LOCAL_WRITE) != 0;
  if ((given.access_flags & IBV_ACCESS_ON_DEMAND) != 0)
    stack_.require(thread, {EOPNOTSUPP, "the card has no on-demand paging"});
  if (given.length == 0 || given.length > base::HostMemory::kLargestBuffer / 2 ||
      given.start % kPageSize != given.hca_va % kPageSize)
    stack_.require(
        thread,
        verbs::invalid(
            "the region is empty or too large, or its iova lies elsewhere in a page than its address"));
  if (!thread.memory().is_mapped(given.start, given.length, is_written))
    stack_.require(thread, {EFAULT, is_written ? "the range is not all mapped and writable"
                                               : "the range is not all mapped"});
  const auto region =
      std::make_shared<Regions::Region>(stack_.regions, thread.real.process().memory(), thread.process.name,
                                        given.start, given.length, given.hca_va);
  region->pin = stack_.value_of(thread, stack_.locked_memory.pin_region(given.start, given.length));
  const std::uint32_t key =
      stack_.value_of(thread, co_await verbs_.reg_mr(pd, region->bus_address(), given.length,
                                                     given.access_flags & kModelled, given.hca_va));
  region->set_key(key);
  owned_.regions[key] = region;
  command.respond(given.response, key, key, key);
}

sim::Task<> Context::dereg_mr(const Command& command) {
  const auto key = command.as<std::uint32_t>();
  stack_.note_work_goes_on();
  const std::shared_ptr<Regions::Region> region = find(owned_.regions, key);
  const verbs::Outcome outcome = co_await verbs_.dereg_mr(key);
  if (outcome.error != EBUSY) owned_.regions.erase(key);
  stack_.require(command.thread, outcome);
}

sim::Task<> Context::alloc_mw(const Command& command) {
  const auto& given = command.as<ib_uverbs_alloc_mw>();
  const verbs::Outcome wrong_type{given.mw_type == IBV_MW_TYPE_1 ? EOPNOTSUPP : EINVAL,
                                  "the card has only windows of type 2"};
  if (given.mw_type != IBV_MW_TYPE_2) stack_.require(command.thread, wrong_type);
  const std::uint32_t pd = among(owned_.pds, given.pd_handle);
  const std::uint32_t key = stack_.value_of(command.thread, co_await verbs_.alloc_mw(pd));
  owned_.windows.insert(key);
  command.respond(given.response, key, key);
}

sim::Task<> Context::dealloc_mw(const Command& command) {
  const std::uint32_t key = among(owned_.windows, command.as<std::uint32_t>());
  stack_.require(command.thread, co_await verbs_.dereg_mr(key));
  owned_.windows.erase(key);
}

void Context::create_ah(const Command& command) {
  const auto& given = command.as<ib_uverbs_create_ah>();
  stack_.require(command.thread, verbs_.query_port(given.attr.port_num));
  const std::uint32_t ah = stack_.value_of(
      command.thread, verbs_.create_ah(among(owned_.pds, given.pd_handle), address_from(given.attr)));
  owned_.ahs.insert(ah);
  command.respond(given.response, ah, rxe_create_ah_resp{ah, 0});
}

sim::Task<> Context::destroy_ah(const Command& command) {
  const std::uint32_t ah = among(owned_.ahs, command.as<std::uint32_t>());
  stack_.require(command.thread, co_await verbs_.destroy_ah(ah));
  owned_.ahs.erase(ah);
}

}  // namespace rdmasim::programs
