// What Linux's and illumos's connection managers do, written apart from models/cm/state_table.h. Whatever no
// row lists must leave the state alone, send nothing and report nothing.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "models/cm/states.h"

namespace rdmasim::cm::expected {

using enum State;
using enum Input;

using States = std::vector<State>;

// Whom a row binds: it must have the bit of the stack and that of the side.
inline constexpr unsigned kOnLinux = 1, kOnIllumos = 2, kOnActive = 4, kOnPassive = 8;
inline constexpr unsigned kLinux = kOnLinux | kOnActive | kOnPassive;
inline constexpr unsigned kIllumos = kOnIllumos | kOnActive | kOnPassive;
inline constexpr unsigned kActive = kOnLinux | kOnIllumos | kOnActive;
inline constexpr unsigned kAll = kLinux | kIllumos;

inline constexpr std::optional<State> kSame;
inline constexpr bool kReported = true;
inline constexpr bool kQuiet = false;

struct Row {
  std::vector<Input> inputs;
  States from;
  std::string_view sends;  // with a REJ's reason, a SIDR_REP's status or the code of what an MRA answers
  std::optional<State> next;
  bool reported = kQuiet;
  unsigned who = kAll;
};

// Once there has been a LAP, the alternate path's state stands for ESTABLISHED.
inline const States kConnected = {kEstablished,    kLapIdle,     kLapSent,
                                  kMraLapReceived, kLapReceived, kMraLapSent};
inline const States kAfterReq = {kReqSent, kMraReqReceived};
inline const States kAfterRep = {kRepSent, kMraRepReceived};
inline const States kHasReq = {kReqReceived, kMraReqSent};
inline const States kHasRep = {kRepReceived, kMraRepSent};

inline States operator+(States states, const States& more) {
  states.insert(states.end(), more.begin(), more.end());
  return states;
}

inline const std::vector<Row> kCalls = {
    {{kSendReq}, {kIdle}, "REQ", kReqSent},
    {{kSendRep}, kHasReq, "REP", kRepSent},
    {{kSendRtu}, kHasRep, "RTU", kEstablished},
    // The MRA itself waits for a duplicate.
    {{kDefer}, {kReqReceived}, "", kMraReqSent},
    {{kDefer}, {kRepReceived}, "", kMraRepSent},
    {{kDeferLap}, {kLapReceived}, "", kMraLapSent},
    {{kSendRej}, kAfterReq + kHasReq + kHasRep, "REJ 28", kIdle, kQuiet, kLinux},
    {{kSendRej}, kAfterRep, "REJ 28", kTimeWait, kQuiet, kLinux},
    {{kSendRej}, kAfterReq + kHasReq + kHasRep + kAfterRep, "REJ 28", kRejSent, kQuiet, kIllumos},
    {{kNotify}, kAfterRep, "", kEstablished, kReported},
    {{kSendDreq}, kConnected, "DREQ", kDreqSent},
    {{kSendDrep}, {kDreqReceived}, "DREP", kTimeWait},
    {{kSendLap}, {kEstablished, kLapIdle}, "LAP", kLapSent},
    {{kSendApr}, {kLapReceived, kMraLapSent}, "APR", kLapIdle},
    {{kSendSidrReq}, {kIdle}, "SIDR_REQ", kSidrReqSent},
    {{kSendSidrRep}, {kSidrReqReceived}, "SIDR_REP 0", kIdle, kQuiet, kLinux},
    {{kSendSidrRep}, {kSidrReqReceived}, "SIDR_REP 0", kSidrRepSent, kQuiet, kIllumos},

    {{kDestroy}, kAfterReq, "REJ 4", kIdle},
    {{kDestroy}, kHasReq + kHasRep, "REJ 28", kIdle},
    {{kDestroy}, kAfterRep, "REJ 28", kTimeWait},
    {{kDestroy}, kConnected, "DREQ", kTimeWait},
    {{kDestroy}, {kDreqSent}, "", kTimeWait},
    {{kDestroy}, {kDreqReceived}, "DREP", kTimeWait},
    {{kDestroy}, {kSidrReqSent}, "", kIdle},
    {{kDestroy, kDiscard}, {kSidrReqReceived}, "SIDR_REP 2", kIdle},
    // For lack of room: silence makes the peer try again.
    {{kDiscard}, {kReqReceived}, "", kIdle},
    {{kDiscard}, {kMraReqSent}, "REJ 28", kIdle},
};

inline const std::vector<Row> kMessages = {
    {{kNewReq}, {kIdle}, "", kReqReceived, kReported},
    {{kDuplicateReq}, {kMraReqSent}, "MRA 0", kSame},
    {{kDuplicateReq}, {kRepSent}, "REP", kSame, kQuiet, kIllumos},
    {{kDuplicateReq}, {kRejSent}, "REJ 28", kSame, kQuiet, kIllumos},
    {{kQpReused}, kConnected, "REJ 10, DREQ", kDreqSent},
    {{kQpReused}, kHasReq + kHasRep + kAfterRep + States{kDreqSent, kDreqReceived}, "REJ 10", kSame},
    {{kQpReused}, {kTimeWait}, "REJ 10", kSame, kQuiet, kIllumos},
    {{kQpReused}, {kRejSent}, "", kIdle, kQuiet, kIllumos},

    {{kRep}, kAfterReq, "", kRepReceived, kReported},
    {{kRep}, {kMraRepSent}, "MRA 1", kSame},
    {{kRep}, kConnected, "RTU", kSame, kQuiet, kActive},
    {{kRep}, {kRejSent}, "REJ 28", kSame, kQuiet, kOnIllumos | kOnActive},
    {{kRep}, {kDreqSent}, "RTU", kSame, kQuiet, kOnIllumos | kOnActive},
    {{kRtu}, {kRejSent}, "REJ 28", kSame, kQuiet, kOnIllumos | kOnPassive},
    {{kRtu}, kAfterRep, "", kEstablished, kReported},
    {{kMraForReq}, {kReqSent}, "", kMraReqReceived},
    {{kMraForRep}, {kRepSent}, "", kMraRepReceived},
    {{kMraForLap}, {kLapSent}, "", kMraLapReceived},

    {{kRej}, kAfterReq + kAfterRep, "", kIdle, kReported},
    {{kStaleRej}, kAfterReq + kAfterRep, "", kTimeWait, kReported},
    // Linux finds the connection for a REJ 4 by the sender's GUID and ID, which only the REP would tell it.
    {{kTimeoutRej}, kAfterReq, "", kIdle, kReported, kIllumos},
    {{kTimeoutRej}, kHasReq + kAfterRep, "", kIdle, kReported},
    {{kTimeoutRej}, kHasRep, "", kTimeWait, kReported},
    {{kRej}, kHasReq, "", kIdle, kReported, kLinux},
    {{kStaleRej}, kHasReq, "", kTimeWait, kReported, kLinux},
    {{kRej, kStaleRej}, kHasRep, "", kTimeWait, kReported, kLinux},
    {{kRej, kStaleRej, kTimeoutRej}, {kEstablished, kLapSent, kDreqSent}, "", kTimeWait, kReported, kLinux},
    {{kRej, kStaleRej, kTimeoutRej}, kConnected, "", kTimeWait, kReported, kOnIllumos | kOnActive},

    {{kDreq}, kConnected + States{kDreqSent}, "", kDreqReceived, kReported},
    {{kDreq}, kAfterRep, "", kDreqReceived, kReported, kLinux},
    {{kDreq}, {kTimeWait}, "DREP", kSame},
    {{kDrep}, {kDreqSent, kDreqReceived}, "", kTimeWait, kReported},

    {{kLap}, {kEstablished, kLapIdle}, "", kLapReceived, kReported},
    {{kLap}, {kMraLapSent}, "MRA 2", kSame},
    {{kApr}, {kLapSent, kMraLapReceived}, "", kLapIdle, kReported},

    {{kNewSidrReq}, {kIdle}, "", kSidrReqReceived, kReported},
    {{kDuplicateSidrReq}, {kSidrRepSent}, "SIDR_REP 0", kSame, kQuiet, kIllumos},
    {{kSidrRep}, {kSidrReqSent}, "", kIdle, kReported},
};

// kWaitOver stands for any timer here: time passes until the state changes.
inline const std::vector<Row> kTimers = {
    {{kWaitOver}, kAfterReq + kAfterRep, "", kIdle, kReported, kLinux},
    {{kWaitOver}, kAfterReq + kAfterRep, "REJ 4", kRejSent, kReported, kIllumos},
    {{kWaitOver}, {kRejSent, kSidrRepSent}, "", kIdle, kQuiet, kIllumos},
    {{kWaitOver}, {kDreqSent}, "", kTimeWait, kReported},
    {{kWaitOver}, {kTimeWait, kSidrReqSent}, "", kIdle, kReported},
    {{kWaitOver}, {kLapSent, kMraLapReceived}, "", kLapIdle, kReported},
};

inline Row row_for(unsigned who, State state, Input input) {
  for (const std::vector<Row>* table : {&kCalls, &kMessages, &kTimers}) {
    for (const Row& row : *table) {
      if ((row.who & who) == who && std::count(row.inputs.begin(), row.inputs.end(), input) > 0 &&
          std::count(row.from.begin(), row.from.end(), state) > 0) {
        return row;
      }
    }
  }
  return {};
}

}  // namespace rdmasim::cm::expected
