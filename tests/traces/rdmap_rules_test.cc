#include "traces/rules/rdmap_rules.h"

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "models/wire/terminate.h"

namespace rdmasim::traces {
namespace {

using wire::DdpSegment;
using wire::RdmapOpcode;

// The rules watch host 0.
struct StreamEnd {
  static DdpSegment segment(RdmapOpcode opcode, std::uint32_t size = 0) {
    DdpSegment made = DdpSegment::of(opcode);
    made.untagged.msn = 1;
    made.payload = base::Payload(base::Extent::zeros(size));
    return made;
  }
  void send(const DdpSegment& sent) { rules.sent({1, 0, 0, 1, {}, packet}, sent); }
  void receive(const DdpSegment& received) { rules.received({2, 0, 1, 0, {}, packet}, received); }
  void answer(const wire::ReadRequest& asked, wire::TaggedPlace place, std::uint32_t size) {
    DdpSegment request = segment(RdmapOpcode::kReadRequest);
    request.payload = base::Payload::copy_of(wire::encode(asked));
    receive(request);
    DdpSegment response = segment(RdmapOpcode::kReadResponse, size);
    response.tagged = place;
    send(response);
  }

  const wire::Packet packet{};
  std::string accusations;
  const Findings findings = [this](const Finding& finding) {
    accusations += (finding.by == 0 ? "" : "peer: ") + std::string(info_of(finding.rule).name) + " ";
  };
  RdmapRules rules{findings};
};

struct SegmentCase {
  std::string accusations;
  std::uint32_t wrong = 0;
  std::uint32_t right = 0;
  std::function<void(StreamEnd&, std::uint32_t)> play;
};

// Sends a Send with one change.
SegmentCase changed(std::string rule, std::uint32_t wrong, std::uint32_t right,
                    void (*change)(DdpSegment&, std::uint8_t)) {
  return {std::move(rule), wrong, right, [change](StreamEnd& end, std::uint32_t value) {
            DdpSegment send = StreamEnd::segment(RdmapOpcode::kSend, 8);
            change(send, static_cast<std::uint8_t>(value));
            end.send(send);
          }};
}

std::vector<SegmentCase> segment_cases() {
  return {
      changed("ddp.bad-version", 0, 1,
              [](DdpSegment& send, std::uint8_t value) { send.control.ddp_version = value; }),
      changed("rdmap.bad-version", 2, 1,
              [](DdpSegment& send, std::uint8_t value) { send.control.rdmap_version = value; }),
      changed("rdmap.reserved-opcode", 12, 11,
              [](DdpSegment& send, std::uint8_t value) { send.control.opcode = RdmapOpcode{value}; }),
      changed("rdmap.wrong-buffer-model", 0, 4,
              [](DdpSegment& send, std::uint8_t value) { send.control.opcode = RdmapOpcode{value}; }),
      changed("rdmap.wrong-queue", 1, 0,
              [](DdpSegment& send, std::uint8_t value) { send.untagged.queue = value; }),
      {"ddp.message-has-holes", 9, 8,
       [](StreamEnd& end, std::uint32_t offset) {
         DdpSegment part = StreamEnd::segment(RdmapOpcode::kSend, 8);
         part.control.last = false;
         end.send(part);
         part.control.last = true;
         part.untagged.offset = offset;
         end.send(part);
       }},
      {"ddp.empty-message-refused", 0, 1,
       [](StreamEnd& end, std::uint32_t size) {
         const DdpSegment write = StreamEnd::segment(RdmapOpcode::kWrite, size);
         end.receive(write);
         DdpSegment terminate = StreamEnd::segment(RdmapOpcode::kTerminate);
         terminate.payload = base::Payload::copy_of(
             wire::Terminate::refusing(write, wire::TerminateCause::kInvalidStag).bytes());
         end.send(terminate);
       }},
      {"rdmap.bad-read-request", 24, 28,
       [](StreamEnd& end, std::uint32_t size) {
         end.send(StreamEnd::segment(RdmapOpcode::kReadRequest, size));
       }},
      {"rdmap.unrequested-response", 0, 1,
       [](StreamEnd& end, std::uint32_t has_missed_frames) {
         if (has_missed_frames != 0) end.rules.lose_track();
         end.send(StreamEnd::segment(RdmapOpcode::kReadResponse, 8));
       }},
      {"rdmap.response-mismatch", 7, 8,
       [](StreamEnd& end, std::uint32_t size) {
         end.answer({5, 100, 8}, {5, 100}, size);
       }},
      {"rdmap.response-mismatch", 8, 0,
       [](StreamEnd& end, std::uint32_t size) {
         end.answer({5, 100, size}, {6, 100}, size);
       }},
      {"peer: rdmap.byte-swapped-read rdmap.response-mismatch", 0x01000000, 1,
       [](StreamEnd& end, std::uint32_t unit) {
         end.answer({5 * unit, 0, 8 * unit}, {5, 0}, 8);
       }},
  };
}

TEST(RdmapRules, TheWrongValueBreaksTheRuleAndTheRightOneNone) {
  for (const SegmentCase& each : segment_cases()) {
    StreamEnd guilty;
    each.play(guilty, each.wrong);
    EXPECT_EQ(guilty.accusations, each.accusations + " ");
    StreamEnd innocent;
    each.play(innocent, each.right);
    EXPECT_EQ(innocent.accusations, "") << each.accusations;
  }
}

}  // namespace
}  // namespace rdmasim::traces
