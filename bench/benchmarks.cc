#include <benchmark/benchmark.h>

#include <deque>
#include <string>
#include <vector>

#include "backends/sim/simulation.h"
#include "models/wire/codec.h"
#include "models/wire/crc.h"
#include "scenarios/language/loader.h"
#include "sim/event_queue.h"
#include "sim/random.h"

namespace rdmasim {
namespace {

// The hold model: each event that fires schedules itself again, a random time later.
class Holder final : public sim::Event {
 public:
  Holder(sim::EventQueue& queue, sim::Random& random) : queue_(queue), random_(random) { reschedule(); }

 private:
  void reschedule() {
    queue_.schedule(*this, queue_.now() + static_cast<sim::Time>(random_.next() % (1 << 21)));
  }
  void fire() override { reschedule(); }

  sim::EventQueue& queue_;
  sim::Random& random_;
};

void event_queue(benchmark::State& state) {
  constexpr std::int64_t kBatch = 1000;
  sim::EventQueue queue;
  sim::Random random(1, "bench", "hold");
  std::deque<Holder> pending;
  for (std::int64_t i = 0; i < state.range(0); ++i) pending.emplace_back(queue, random);
  while (state.KeepRunningBatch(kBatch)) queue.run(sim::kNever, kBatch);
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(event_queue)->Arg(100)->Arg(10'000);

// The same for parcels, which is how frames travel.
struct Forwarder final : sim::Recipient {
  void take(const sim::Parcel& parcel) override {
    queue.post(queue.now() + static_cast<sim::Time>(random.next() % (1 << 21)), *this, parcel);
  }

  sim::EventQueue queue;
  sim::Random random{1, "bench", "hold"};
};

void parcels(benchmark::State& state) {
  constexpr std::int64_t kBatch = 1000;
  Forwarder forwarder;
  for (std::int64_t i = 0; i < state.range(0); ++i) forwarder.take({});
  while (state.KeepRunningBatch(kBatch)) forwarder.queue.run(sim::kNever, kBatch);
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(parcels)->Arg(100)->Arg(10'000);

wire::Packet full_packet() {
  return {.route = {.source = wire::ipv4_gid(1), .destination = wire::ipv4_gid(2)},
          .bth = {.opcode = wire::kOpcodeWriteFirst},
          .payload = base::Payload(base::Extent::generated(1, wire::kLargestPathMtu))};
}

// Calls `work` on the bytes of a full packet, over and over.
template <class Work>
void on_frame(benchmark::State& state, Work work) {
  base::Bytes frame;
  wire::emit(full_packet(), frame);
  while (state.KeepRunning()) benchmark::DoNotOptimize(work(frame));
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(frame.size()));
}

void emit_packet(benchmark::State& state) {
  on_frame(state, [packet = full_packet()](base::Bytes& frame) {
    wire::emit(packet, frame);
    return frame.data();
  });
}
BENCHMARK(emit_packet);

void parse_packet(benchmark::State& state) {
  on_frame(state, [](const base::Bytes& frame) {
    return wire::parse(wire::LinkLayer::kEthernet, frame).error.size();
  });
}
BENCHMARK(parse_packet);

void icrc(benchmark::State& state) {
  on_frame(state,
           [](base::ByteView frame) { return wire::icrc(wire::Framing::kRoceIpv4, frame.subspan(14)); });
}
BENCHMARK(icrc);

void vcrc(benchmark::State& state) {
  on_frame(state, [](const base::Bytes& frame) { return wire::vcrc(frame); });
}
BENCHMARK(vcrc);

void workload(benchmark::State& state, const std::string& file, const std::vector<std::string>& overrides) {
  scenarios::CommandFiles files;
  const scenarios::Scenario scenario = scenarios::load_scenario(files, BENCH_SCENARIOS + file, overrides);
  double hops = 0;
  while (state.KeepRunning()) {
    const scenarios::RunResult result = backends::simulate(scenario, scenario.seed);
    if (!result.passed()) state.SkipWithError("the scenario failed");
    hops += static_cast<double>(result.metrics.data_packet_hops);
  }
  state.counters["data_hops"] = benchmark::Counter(hops, benchmark::Counter::kIsRate);
}
BENCHMARK_CAPTURE(workload, permutation_128, "permutation.yaml", {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(workload, permutation_1024, "permutation.yaml", {"k=16", "size=2MB"})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(workload, small_messages, "small-messages.yaml", {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(workload, connect, "connect.yaml", {})->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace rdmasim
