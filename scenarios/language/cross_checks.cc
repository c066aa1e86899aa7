#include "scenarios/language/cross_checks.h"

#include <fmt/core.h>

#include <set>

namespace rdmasim::scenarios {
namespace {

using Names = std::set<std::string>;

template <class Visit>
void for_each_step(const std::vector<Step>& steps, Visit& visit) {
  for (const Step& step : steps) {
    if (const auto* const loop = std::get_if<RepeatStep>(&step.action)) for_each_step(loop->steps, visit);
    visit(step);
  }
}

void check_known(const Name& name, const Names& known, std::string_view what) {
  if (name.empty() || known.contains(name.text)) return;
  throw InputError(name.where, unknown_name(what, name.text, {known.begin(), known.end()}));
}

// Sees one host's steps in the order they run.
class HostChecker {
 public:
  HostChecker(const Scenario& scenario, fabric::NodeId host, const std::vector<Names>& regions)
      : scenario_(scenario), host_(host), all_regions_(regions) {}

  void operator()(const Step& step) {
    step_ = &step;
    std::visit([this](const auto& action) { check(action); }, step.action);
  }

 private:
  template <class Action>
  void check(const Action& action) {
    if constexpr (std::is_base_of_v<OnQp, Action>) use_qp(action.qp);
  }

  void check(const MrStep& step) {
    if (registered_.insert(step.name.text).second || step.expect.name != "OK") return;
    throw InputError(step.name.where,
                     fmt::format("the host already has a region named {}", quoted(step.name.text)));
  }

  void check(const DeregMrStep& step) {
    check_known(step.name, registered_, "region");
    if (step.expect.name == "OK") registered_.erase(step.name.text);
  }

  void check(const QpStep& step) { make_qp(step.shape.name); }
  void check(const FwStep& step) { check_known(step.qp, qps_, "QP"); }

  void check(const PairStep& step) {
    not_itself(step.with);
    check_known(step.qp, qps_, "QP");
    make_qp(step.name);
  }

  void check(const CmStep& step) {
    if (step.verb == CmStep::Verb::kConnect) not_itself(step.to);
    if (step.verb != CmStep::Verb::kReject) make_qp(step.shape.name);
  }

  void check(const PostStep& step) {
    for (const std::optional<RegionName>& region : {step.remote, step.invalidate}) {
      if (region)
        check_known(region->name, all_regions_[region->host], "region of " + scenario_.name_of(region->host));
    }
    use_qp(step.qp);
  }

  void check(const PollStep& step) {
    use_qp(step.qp);
    check_known(step.invalidated, all_regions_[host_], "region");
  }

  void make_qp(const Name& name) {
    has_qp_ = true;
    if (!name.empty()) qps_.insert(name.text);
  }

  void use_qp(const Name& name) const {
    if (!has_qp_) {
      throw InputError(
          step_->where,
          step_->keyword + " needs a QP, but no qp, pair, connect or accept step comes before it");
    }
    check_known(name, qps_, "QP");
  }

  void not_itself(fabric::NodeId peer) const {
    if (peer == host_)
      throw InputError(step_->where, step_->keyword + " needs another host; loopback is not simulated");
  }

  const Scenario& scenario_;
  fabric::NodeId host_;
  const std::vector<Names>& all_regions_;
  const Step* step_ = nullptr;
  Names registered_;
  Names qps_;
  bool has_qp_ = false;
};

}  // namespace

void check_references(const Scenario& scenario) {
  std::vector<Names> regions(scenario.hosts.size());
  for (fabric::NodeId host = 0; host < scenario.hosts.size(); ++host) {
    Names& names = regions[host];
    auto collect = [&names](const Step& step) {
      if (const auto* const mr = std::get_if<MrStep>(&step.action)) names.insert(mr->name.text);
    };
    if (scenario.hosts[host].steps) for_each_step(*scenario.hosts[host].steps, collect);
  }
  for (fabric::NodeId host = 0; host < scenario.hosts.size(); ++host) {
    HostChecker checker(scenario, host, regions);
    if (scenario.hosts[host].steps) for_each_step(*scenario.hosts[host].steps, checker);
  }
}

}  // namespace rdmasim::scenarios
