#include "scenarios/run/polled_completions.h"

namespace rdmasim::scenarios {

void PolledCompletions::add(std::uint32_t cq, Finished finished) {
  const Age age(finished.completion.completed_at, ++count_);
  for (const Source source : {Source{false, finished.completion.qp_num}, Source{true, cq}}) {
    index_.emplace(source, finished.queue, age);
    news_.notify(source);
  }
  entries_.emplace(age, Entry{cq, std::move(finished)});
}

std::optional<PolledCompletions::Age> PolledCompletions::oldest(Source source,
                                                                std::optional<Queue> queue) const {
  std::optional<Age> found;
  for (const Queue each : {Queue::kSend, Queue::kRecv}) {
    const auto first = index_.lower_bound({source, each, {}});
    if (queue.value_or(each) != each || first == index_.end()) continue;
    const auto& [its_source, its_queue, age] = *first;
    if (its_source == source && its_queue == each && (!found || age < *found)) found = age;
  }
  return found;
}

std::optional<Finished> PolledCompletions::take(Source source, std::optional<Queue> queue) {
  const std::optional<Age> age = oldest(source, queue);
  if (!age) return std::nullopt;
  Entry entry = std::move(entries_.extract(*age).mapped());
  index_.erase({Source{false, entry.finished.completion.qp_num}, entry.finished.queue, *age});
  index_.erase({Source{true, entry.cq}, entry.finished.queue, *age});
  return std::move(entry.finished);
}

void PolledCompletions::forget(Source source) {
  while (take(source, std::nullopt)) continue;
  news_.notify(source);
  const auto line = source.is_cq ? lines_.find(source.number) : lines_.end();
  if (line != lines_.end() && line->second.empty()) lines_.erase(line);
}

void PolledCompletions::clear() {
  entries_.clear();
  index_.clear();
}

}  // namespace rdmasim::scenarios
