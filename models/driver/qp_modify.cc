#include "models/driver/qp_modify.h"

#include <fmt/core.h>

#include "models/hca/contexts.h"

namespace rdmasim::driver {
namespace {

namespace optpar = hca::optpar;
using enum QpState;
using hca::Opcode;

Opcode opcode_for(QpState from, QpState to) {
  switch (to) {
    case kReset: return Opcode::kToRst;
    case kInit: return from == kReset ? Opcode::kRst2Init : Opcode::kInit2Init;
    case kRtr: return Opcode::kInit2Rtr;
    case kSqd: return from == kRts ? Opcode::kRts2Sqd : Opcode::kSqd2Sqd;
    case kRts: break;
    default: return Opcode::kToErr;
  }
  switch (from) {
    case kRtr: return Opcode::kRtr2Rts;
    case kSqd: return Opcode::kSqd2Rts;
    case kSqe: return Opcode::kSqErr2Rts;
    default: return Opcode::kRts2Rts;
  }
}

// Models the defect in which each retry count sets the wrong bit of the mask.
std::uint32_t with_swapped_retry_bits(std::uint32_t bits) {
  const std::uint32_t others = bits & ~(optpar::kRetryCount | optpar::kRnrRetry);
  return others | ((bits & optpar::kRetryCount) != 0 ? optpar::kReserved15 : 0) |
         ((bits & optpar::kRnrRetry) != 0 ? optpar::kRetryCount : 0);
}

class Planner {
 public:
  Planner(const Platform& platform, QpShadow& qp, const QpAttr& attributes, AttrMask mask)
      : platform_(platform),
        stack_(platform.stack),
        qp_(qp),
        attributes_(attributes),
        mask_(mask),
        from_(has(attr::kCurState) ? attributes.cur_qp_state : qp.state),
        to_(has(attr::kState) ? attributes.qp_state : from_),
        rule_(attributes_for(from_, to_, qp.type)) {}

  Result<ModifyPlan> plan() {
    Outcome outcome = check_transition();
    if (outcome.ok()) outcome = check_mask();
    // A stack that does not check required attributes reads them all the same.
    mask_ |= rule_.required;
    if (outcome.ok()) outcome = check_ports();
    if (outcome.ok() && has(attr::kPort) && platform_.behaviour.keeps_port_of_refused_call) {
      qp_.port = attributes_.port_num;
    }
    if (outcome.ok()) outcome = check_values();
    if (outcome.ok()) outcome = check_addresses();
    if (!outcome.ok()) return outcome;
    return choose_commands();
  }

 private:
  bool has(AttrMask attribute) const { return (mask_ & attribute) != 0; }

  Outcome refuse(std::string_view native_name, const std::string& why, int error = EINVAL) const {
    return {error, fmt::format("{} to {} on {} {} QP: {}{}", base::name_of(kQpStates, from_),
                               base::name_of(kQpStates, to_), qp_.type == QpType::kRc ? "an" : "a",
                               base::name_of(kQpTypes, qp_.type), why,
                               native_name.empty() ? "" : fmt::format(" ({})", native_name))};
  }

  Outcome check_transition() const {
    const std::string_view name = stack_.refusals.state;
    if (stack_.needs_state && !has(attr::kState))
      return refuse(name, "missing " + describe_attributes(attr::kState));
    if (has(attr::kCurState) && (from_ < kRtr || from_ == kErr)) {
      return refuse(name, "cur_qp_state may only be RTR, RTS, SQD or SQE");
    }
    if (!rule_.legal && !(from_ == kReset && to_ == kErr && stack_.reset_to_error)) {
      return refuse(name, "there is no such transition");
    }
    if (from_ == kRts && to_ == kSqd && !stack_.enters_sqd && !platform_.behaviour.swaps_retry_masks) {
      return refuse(name, fmt::format("the {} driver does not support SQD", stack_.name));
    }
    if (to_ == kSqd && !platform_.behaviour.has_sqd)
      return refuse(name, "the mlx5 driver does not support SQD");
    if (from_ == kSqd && to_ == kRts && stack_.leaves_sqd_in_two_steps && qp_.draining) {
      return refuse(name, "the send queue is still draining");
    }
    if (from_ == kSqe && to_ == kRts && qp_.type == QpType::kRc && !stack_.restarts_rc_from_sqe) {
      return refuse({}, "an RC QP has no SQE state", EIO);
    }
    return {};
  }

  Outcome check_mask() const {
    const bool by_state = stack_.allowed_in_state != nullptr;
    const AttrMask allowed = by_state ? stack_.allowed_in_state(from_) : rule_.required | rule_.optional;
    const AttrMask missing = by_state ? 0 : rule_.required & ~mask_;
    const AttrMask surplus = mask_ & ~(allowed | attr::kState);
    if (missing == 0 && surplus == 0) return {};
    std::string why = missing != 0 ? "missing " + describe_attributes(missing) : "";
    if (surplus != 0) why += (why.empty() ? "surplus " : "; surplus ") + describe_attributes(surplus);
    return refuse(stack_.refusals.attribute, why);
  }

  Outcome check_port(std::string_view field, unsigned port) const {
    if (port >= 1 && port <= hca::kCaps.ports) return {};
    return refuse(stack_.refusals.port, fmt::format("{} is {}, but the ports are 1 and 2", field, port));
  }

  Outcome check_ports() const {
    Outcome outcome = has(attr::kPort) ? check_port("port_num", attributes_.port_num) : Outcome();
    if (outcome.ok() && has(attr::kAltPath)) outcome = check_port("alt_port_num", attributes_.alt_port_num);
    return outcome;
  }

  Outcome check_values() const {
    struct Limit {
      AttrMask attribute;
      std::string_view field;
      std::size_t value;
      std::size_t largest;
      std::string_view native_name;
    };
    const Stack::Refusals& names = stack_.refusals;
    const std::size_t last_pkey = platform_.pkey_table_size - 1;
    const Limit limits[] = {
        {attr::kPkeyIndex, "pkey_index", attributes_.pkey_index, last_pkey, names.pkey},
        {attr::kAltPath, "alt_pkey_index", attributes_.alt_pkey_index, last_pkey, names.pkey},
        {attr::kMaxRdAtomic, "max_rd_atomic", attributes_.max_rd_atomic, stack_.max_initiator_depth,
         names.depth},
        {attr::kMaxDestRdAtomic, "max_dest_rd_atomic", attributes_.max_dest_rd_atomic,
         stack_.max_responder_resources, names.depth},
        {attr::kPathMtu, "path_mtu", attributes_.path_mtu,
         stack_.mtu_within_port ? platform_.port_mtu : wire::kLargestPathMtu, names.mtu},
    };
    for (const Limit& limit : limits) {
      if (!has(limit.attribute) || limit.value <= limit.largest) continue;
      return refuse(limit.native_name,
                    fmt::format("{} is {}, but the most is {}", limit.field, limit.value, limit.largest));
    }
    if (has(attr::kPathMtu) && wire::mtu_code(attributes_.path_mtu) == 0) {
      return refuse(names.mtu,
                    fmt::format("path_mtu is {}, not 256, 512, 1024, 2048 or 4096", attributes_.path_mtu));
    }
    if (has(attr::kMigState) && attributes_.path_mig_state == MigState::kArmed && !stack_.sets_armed) {
      return refuse(names.migration, "only the device may set path_mig_state to ARMED");
    }
    return {};
  }

  Outcome check_addresses() const {
    if (has(attr::kAltPath) && !platform_.infiniband) return refuse({}, "RoCE has no alternate path");
    Outcome address = has(attr::kAv) ? check_address(platform_, attributes_.ah_attr) : Outcome();
    if (address.ok() && has(attr::kAltPath)) address = check_address(platform_, attributes_.alt_ah_attr);
    return address.ok() ? address : refuse({}, address.why);
  }

  std::uint32_t optional_bits() const {
    QpShadow scratch = qp_;
    const AttrMask named =
        stack_.masks_required_fields ? mask_ : mask_ & ~(rule_.required & ~attr::kMinRnrTimer);
    const std::uint32_t bits = apply_attributes(platform_, scratch, attributes_, named);
    const bool swapped = from_ == kSqd && platform_.behaviour.swaps_retry_masks;
    return swapped ? with_swapped_retry_bits(bits) : bits;
  }

  ModifyPlan choose_commands() const {
    ModifyPlan plan{.after = qp_};
    apply_attributes(platform_, plan.after, attributes_, mask_);
    const hca::QpMailbox mailbox{optional_bits(), plan.after.context};
    if (!stack_.keeps_context) plan.after.context = qp_.context;
    plan.after.state = to_;

    const Opcode opcode = opcode_for(from_, to_);
    const bool stays_put = from_ == to_ && (to_ == kReset || (to_ == kErr && !stack_.repeats_to_error));
    if (stays_put) return plan;
    if (to_ == kReset) {
      plan.commands = {{.opcode = opcode, .opcode_modifier = hca::kDirectToReset}};
    } else if (from_ == kReset && to_ == kErr) {
      plan.commands = {{.opcode = Opcode::kRst2Init, .mailbox = mailbox}, {.opcode = opcode}};
    } else if (opcode == Opcode::kSqd2Rts && stack_.leaves_sqd_in_two_steps) {
      plan.commands = {{.opcode = Opcode::kSqd2Sqd, .mailbox = mailbox},
                       {.opcode = opcode, .mailbox = hca::QpMailbox{0, mailbox.context}}};
    } else {
      const bool bare = (to_ == kErr || opcode == Opcode::kRts2Sqd) && !stack_.sends_context_to_drain_or_fail;
      plan.commands = {{.opcode = opcode, .mailbox = bare ? std::nullopt : std::optional(mailbox)}};
    }
    if (opcode == Opcode::kRts2Sqd) ask_for_drained_event(plan);
    return plan;
  }

  // A driver that must know when draining ends asks for the event even if the application did not.
  void ask_for_drained_event(ModifyPlan& plan) const {
    plan.reports_drained = has(attr::kSqdNotify) && attributes_.en_sqd_async_notify;
    if (plan.reports_drained || stack_.leaves_sqd_in_two_steps)
      plan.commands[0].modifier_flags = hca::kModifierFlag;
  }

  const Platform& platform_;
  const Stack& stack_;
  QpShadow& qp_;
  const QpAttr& attributes_;
  AttrMask mask_;
  QpState from_;
  QpState to_;
  AttributeRule rule_;
};

}  // namespace

Result<ModifyPlan> plan_modify(const Platform& platform, QpShadow& qp, const QpAttr& attributes,
                               AttrMask mask) {
  return Planner(platform, qp, attributes, mask).plan();
}

}  // namespace rdmasim::driver
