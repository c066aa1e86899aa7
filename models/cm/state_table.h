#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>

#include "models/base/names.h"

// The connection manager's state machine, as Linux has it. An input in a state that no row lists is dropped.
namespace rdmasim::cm {

enum class State : std::uint8_t {
  kIdle,
  kReqSent,
  kMraReqReceived,
  kReqReceived,
  kMraReqSent,
  kRepSent,
  kMraRepReceived,
  kRepReceived,
  kMraRepSent,
  kEstablished,
  kDreqSent,
  kDreqReceived,
  kTimeWait,
};

inline constexpr base::Named<State> kStates[] = {
    {State::kIdle, "IDLE"},
    {State::kReqSent, "REQ_SENT"},
    {State::kMraReqReceived, "MRA_REQ_RCVD"},
    {State::kReqReceived, "REQ_RCVD"},
    {State::kMraReqSent, "MRA_REQ_SENT"},
    {State::kRepSent, "REP_SENT"},
    {State::kMraRepReceived, "MRA_REP_RCVD"},
    {State::kRepReceived, "REP_RCVD"},
    {State::kMraRepSent, "MRA_REP_SENT"},
    {State::kEstablished, "ESTABLISHED"},
    {State::kDreqSent, "DREQ_SENT"},
    {State::kDreqReceived, "DREQ_RCVD"},
    {State::kTimeWait, "TIMEWAIT"},
};

enum class Input : std::uint8_t {
  kSendReq,
  kSendRep,
  kSendRtu,
  kSendRej,
  kSendDreq,
  kSendDrep,
  kNewReq,
  kDuplicateReq,
  kRep,
  kRtu,
  kMraForReq,
  kMraForRep,
  kRej,
  kDreq,
  kDrep,
  kRetriesOut,
  kTimeWaitOver,
};

inline constexpr base::Named<Input> kInputs[] = {
    {Input::kSendReq, "send REQ"},
    {Input::kSendRep, "send REP"},
    {Input::kSendRtu, "send RTU"},
    {Input::kSendRej, "send REJ"},
    {Input::kSendDreq, "send DREQ"},
    {Input::kSendDrep, "send DREP"},
    {Input::kNewReq, "REQ"},
    {Input::kDuplicateReq, "REQ again"},
    {Input::kRep, "REP"},
    {Input::kRtu, "RTU"},
    {Input::kMraForReq, "MRA for the REQ"},
    {Input::kMraForRep, "MRA for the REP"},
    {Input::kRej, "REJ"},
    {Input::kDreq, "DREQ"},
    {Input::kDrep, "DREP"},
    {Input::kRetriesOut, "retries run out"},
    {Input::kTimeWaitOver, "time-wait ends"},
};

enum class Action : std::uint8_t { kSendAndWait, kSend, kReport, kSendMra, kSendRtu, kSendDrep, kWaitLonger };

inline constexpr base::Named<Action> kActions[] = {
    {Action::kSendAndWait, "send it, and again until it is answered"},
    {Action::kSend, "send it"},
    {Action::kReport, "tell the consumer"},
    {Action::kSendMra, "send an MRA"},
    {Action::kSendRtu, "send the RTU again"},
    {Action::kSendDrep, "send the DREP again"},
    {Action::kWaitLonger, "wait for the MRA's service timeout"},
};

class StateSet {
 public:
  constexpr StateSet(std::initializer_list<State> states) {
    for (const State state : states) bits_ |= 1U << static_cast<unsigned>(state);
  }
  constexpr bool has(State state) const { return (bits_ >> static_cast<unsigned>(state) & 1) != 0; }

 private:
  std::uint32_t bits_ = 0;
};

struct Transition {
  Input input;
  StateSet from;
  Action action;
  std::optional<State> to;  // none: the state stays
};

inline constexpr auto kTransitions = [] {
  using enum State;
  return std::to_array<Transition>({
      {Input::kSendReq, {kIdle}, Action::kSendAndWait, kReqSent},
      {Input::kSendRep, {kReqReceived, kMraReqSent}, Action::kSendAndWait, kRepSent},
      {Input::kSendRtu, {kRepReceived, kMraRepSent}, Action::kSend, kEstablished},
      {Input::kSendRej, {kReqReceived, kMraReqSent, kRepReceived, kMraRepSent}, Action::kSend, kIdle},
      {Input::kSendDreq, {kEstablished}, Action::kSendAndWait, kDreqSent},
      {Input::kSendDrep, {kDreqReceived}, Action::kSend, kTimeWait},

      {Input::kNewReq, {kIdle}, Action::kReport, kReqReceived},
      {Input::kDuplicateReq, {kReqReceived, kMraReqSent}, Action::kSendMra, kMraReqSent},
      {Input::kRep, {kReqSent, kMraReqReceived}, Action::kReport, kRepReceived},
      {Input::kRep, {kRepReceived, kMraRepSent}, Action::kSendMra, kMraRepSent},
      {Input::kRep, {kEstablished}, Action::kSendRtu},
      {Input::kRtu, {kRepSent, kMraRepReceived}, Action::kReport, kEstablished},
      {Input::kMraForReq, {kReqSent}, Action::kWaitLonger, kMraReqReceived},
      {Input::kMraForRep, {kRepSent}, Action::kWaitLonger, kMraRepReceived},
      {Input::kRej,
       {kReqSent, kMraReqReceived, kReqReceived, kMraReqSent, kRepSent, kMraRepReceived},
       Action::kReport,
       kIdle},
      {Input::kRej, {kRepReceived, kMraRepSent, kEstablished, kDreqSent}, Action::kReport, kTimeWait},
      {Input::kDreq, {kRepSent, kMraRepReceived, kEstablished, kDreqSent}, Action::kReport, kDreqReceived},
      {Input::kDreq, {kTimeWait}, Action::kSendDrep},
      {Input::kDrep, {kDreqSent, kDreqReceived}, Action::kReport, kTimeWait},

      {Input::kRetriesOut, {kReqSent, kMraReqReceived, kRepSent, kMraRepReceived}, Action::kReport, kIdle},
      {Input::kRetriesOut, {kDreqSent}, Action::kReport, kTimeWait},
      {Input::kTimeWaitOver, {kTimeWait}, Action::kReport, kIdle},
  });
}();

constexpr const Transition* find_transition(State state, Input input) {
  for (const Transition& transition : kTransitions) {
    if (transition.input == input && transition.from.has(state)) return &transition;
  }
  return nullptr;
}

}  // namespace rdmasim::cm
