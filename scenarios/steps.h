// What a host does. The files language/*_keys.cc say what each member means, and give its default.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "scenarios/steps/connections.h"
#include "scenarios/steps/firmware.h"
#include "scenarios/steps/nvme.h"
#include "scenarios/steps/objects.h"
#include "scenarios/steps/programs.h"
#include "scenarios/steps/script.h"
#include "scenarios/steps/verbs.h"

namespace rdmasim::scenarios {

struct SleepStep {
  sim::Time duration = 0;
};

// crash and reboot.
struct CrashStep {
  sim::Time downtime = sim::kNever;
};

struct Step;

struct RepeatStep {
  std::uint64_t times = 0;
  std::vector<Step> steps;
};

struct ParallelStep {
  std::vector<std::vector<Step>> branches;
};

struct Step {
  Location where;
  std::string keyword;
  std::variant<SleepStep, MrStep, DeregMrStep, CheckMrStep, QpStep, ModifyQpStep, QueryQpStep, PairStep,
               ArmCqStep, ArmSrqStep, DestroyQpStep, DestroyStep, CqStep, ResizeCqStep, AhStep, AckEventsStep,
               QueryDeviceStep, QueryPortStep, KeyStep, FwStep, PostStep, PollStep, ConnectStep, AnswerStep,
               RegisterServiceStep, FindServiceStep, ListenStep, SidrListenStep, DisconnectStep, AbortStep,
               AltPathStep, WaitStep, AwaitPacketStep, SendPacketStep, ProvokeStep, NvmeConnectStep,
               NvmeIoStep, NvmeDisconnectStep, NvmeDiscoverStep, CrashStep, RepeatStep, ParallelStep,
               ExecStep, KillStep, WaitExitStep>
      action;
};

// Visits every step, including those within loops and branches.
template <class Visit>
void for_each_step(const std::vector<Step>& steps, const Visit& visit) {
  for (const Step& step : steps) {
    visit(step);
    if (const auto* const loop = std::get_if<RepeatStep>(&step.action)) for_each_step(loop->steps, visit);
    if (const auto* const fork = std::get_if<ParallelStep>(&step.action)) {
      for (const std::vector<Step>& branch : fork->branches) for_each_step(branch, visit);
    }
  }
}

}  // namespace rdmasim::scenarios
