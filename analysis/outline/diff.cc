#include "analysis/outline/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <map>

#include "models/base/text.h"

namespace rdmasim::analysis {
namespace {

constexpr std::size_t kContext = 3;
// How far out of order conversations may begin and still be matched.
constexpr std::size_t kFarthestMatch = 1024;
constexpr std::string_view kAbsent = "none";

// Two conversations, and whether their sides are the other way round.
struct Pairing {
  const Conversation* a = nullptr;
  const Conversation* b = nullptr;
  std::size_t flip = 0;
};

class OutlineDiff {
 public:
  OutlineDiff(const Outline& a, const Outline& b, const DiffOptions& options)
      : a_(a), b_(b), options_(options) {}

  std::optional<Divergence> run() {
    std::optional<Divergence> first;
    const std::vector<Pairing> pairings = pair_up();
    for (const Pairing& pairing : pairings) keep_earlier(first, compare(pairing));
    if (first || (!options_.order && !options_.timing)) return first;
    return compare_sequence(pairings);
  }

 private:
  static void keep_earlier(std::optional<Divergence>& first, std::optional<Divergence> other) {
    if (other && (!first || other->frame_in_a() < first->frame_in_a())) first = std::move(other);
  }

  bool counts(Lane lane) const {
    return options_.cm_only ? lane == Lane::kControl : lane != Lane::kAcks || options_.acks;
  }
  bool counts(const Conversation& conversation) const {
    return !options_.cm_only || !conversation.sides[0][Lane::kControl].empty() ||
           !conversation.sides[1][Lane::kControl].empty();
  }

  // Each host of one trace stands for one host of the other throughout.
  bool hosts_fit(const Pairing& pairing) const {
    for (const std::size_t side : {0U, 1U}) {
      const fabric::NodeId in_a = pairing.a->sides[side].host;
      const fabric::NodeId in_b = pairing.b->sides[side ^ pairing.flip].host;
      const auto mapped = host_in_b_.find(in_a);
      if (mapped != host_in_b_.end() ? mapped->second != in_b : host_in_a_.contains(in_b)) return false;
    }
    return true;
  }

  std::optional<Pairing> take_match(const Conversation& a, std::list<const Conversation*>& rest,
                                    bool must_agree) {
    std::size_t tried = 0;
    for (auto b = rest.begin(); b != rest.end() && tried < kFarthestMatch; ++b, ++tried) {
      for (const std::size_t flip : {0U, 1U}) {
        const Pairing pairing{&a, *b, flip};
        if (!hosts_fit(pairing) || (must_agree && compare(pairing))) continue;
        for (const std::size_t side : {0U, 1U}) {
          host_in_b_[a.sides[side].host] = pairing.b->sides[side ^ flip].host;
          host_in_a_[pairing.b->sides[side ^ flip].host] = a.sides[side].host;
        }
        rest.erase(b);
        return pairing;
      }
    }
    return std::nullopt;
  }

  // Those that agree find each other first; the rest are paired as they began.
  std::vector<Pairing> pair_up() {
    std::list<const Conversation*> rest;
    for (const Conversation& conversation : b_.conversations) {
      if (counts(conversation)) rest.push_back(&conversation);
    }
    std::vector<Pairing> pairings;
    std::vector<const Conversation*> unmatched;
    for (const Conversation& conversation : a_.conversations) {
      if (!counts(conversation)) continue;
      const std::optional<Pairing> match =
          unmatched.size() < kFarthestMatch ? take_match(conversation, rest, true) : std::nullopt;
      if (match) {
        pairings.push_back(*match);
      } else {
        unmatched.push_back(&conversation);
      }
    }
    for (const Conversation* conversation : unmatched)
      pairings.push_back(take_match(*conversation, rest, false).value_or(Pairing{conversation}));
    for (const Conversation* conversation : rest) pairings.push_back({nullptr, conversation});
    return pairings;
  }

  std::optional<std::string> differing_field(const Event& a, const Event& b) const {
    if (a.name != b.name) return "packet";
    if (a.attributes == b.attributes) return std::nullopt;
    for (const Event* event : {&a, &b}) {
      for (const Attribute& attribute : event->attributes) {
        const Attribute* const other = (event == &a ? b : a).find(attribute.name);
        const bool is_ignored =
            std::count(options_.ignored.begin(), options_.ignored.end(), attribute.name) > 0;
        if (!is_ignored && (other == nullptr || *other != attribute)) return std::string(attribute.name);
      }
    }
    return std::nullopt;
  }

  static Divergence::Excerpt excerpt(const Outline& outline, const Conversation* conversation,
                                     std::size_t side, Lane lane, std::size_t index, std::string_view field) {
    Divergence::Excerpt part{.value = std::string(kAbsent)};
    if (conversation == nullptr) return part;
    part.from = outline.hosts[conversation->sides[side].host];
    part.to = outline.hosts[conversation->sides[1 - side].host];
    const std::vector<Event>& events = conversation->sides[side][lane];
    for (std::size_t i = index - std::min(index, kContext); i < std::min(events.size(), index + kContext + 1);
         ++i) {
      if (i != index) (i < index ? part.before : part.after).push_back(events[i]);
    }
    if (index >= events.size()) return part;
    part.event = events[index];
    if (const Attribute* const attribute = part.event->find(field)) part.value = attribute->text();
    if (field == "packet" || field == "connection" || field == "order") part.value = part.event->name;
    return part;
  }

  std::optional<Divergence> compare_lane(const Pairing& pairing, std::size_t side, Lane lane) const {
    static const std::vector<Event> none;
    const std::vector<Event>& a = pairing.a != nullptr ? pairing.a->sides[side][lane] : none;
    const std::vector<Event>& b = pairing.b != nullptr ? pairing.b->sides[side ^ pairing.flip][lane] : none;
    for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
      std::optional<std::string> field =
          i < a.size() && i < b.size() ? differing_field(a[i], b[i]) : "packet";
      if (!field) continue;
      if (pairing.a == nullptr || pairing.b == nullptr) field = "connection";
      return Divergence{*field, excerpt(a_, pairing.a, side, lane, i, *field),
                        excerpt(b_, pairing.b, side ^ pairing.flip, lane, i, *field)};
    }
    return std::nullopt;
  }

  std::optional<Divergence> compare(const Pairing& pairing) const {
    std::optional<Divergence> first;
    for (const std::size_t side : {0U, 1U}) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        if (!counts(static_cast<Lane>(lane))) continue;
        std::optional<Divergence> found = compare_lane(pairing, side, static_cast<Lane>(lane));
        if (found && (!first || comes_before(*found, *first))) first = std::move(found);
      }
    }
    return first;
  }

  static bool comes_before(const Divergence& one, const Divergence& other) {
    if (one.a.event && other.a.event) return one.a.event->frame < other.a.event->frame;
    if (one.b.event && other.b.event) return one.b.event->frame < other.b.event->frame;
    return one.frame_in_a() < other.frame_in_a();
  }

  // The lanes agree by now.
  std::optional<Divergence> compare_sequence(const std::vector<Pairing>& pairings) const {
    std::map<const Conversation*, Pairing> pairing_of;
    for (const Pairing& pairing : pairings) pairing_of[pairing.a] = pairing;
    std::vector<Located> a = in_order_of_frames(a_);
    std::vector<Located> b = in_order_of_frames(b_);
    for (std::vector<Located>* events : {&a, &b})
      std::erase_if(*events, [this](const Located& each) { return !counts(each.lane); });
    const auto at = [](const Outline& outline, const Located& place, std::string_view field) {
      return excerpt(outline, place.conversation, place.side, place.lane, place.index_in_lane(), field);
    };
    for (std::size_t i = 0; i < a.size(); ++i) {
      const Pairing& pairing = pairing_of.at(a[i].conversation);
      Located twin{pairing.b, a[i].side ^ pairing.flip, a[i].lane};
      twin.event = &pairing.b->sides[twin.side][twin.lane][a[i].index_in_lane()];
      if (options_.order && b[i].event != twin.event)
        return Divergence{"order", at(a_, a[i], "order"), at(b_, b[i], "order")};
      const sim::Time in_a = a[i].event->time - a.front().event->time;
      const sim::Time in_b = twin.event->time - b.front().event->time;
      if (!options_.timing || std::abs(in_a - in_b) <= *options_.timing) continue;
      Divergence late{"time", at(a_, a[i], "time"), at(b_, twin, "time")};
      late.a.value = base::format_time(std::max<sim::Time>(in_a, 0));
      late.b.value = base::format_time(std::max<sim::Time>(in_b, 0));
      return late;
    }
    return std::nullopt;
  }

  const Outline& a_;
  const Outline& b_;
  const DiffOptions& options_;
  std::map<fabric::NodeId, fabric::NodeId> host_in_a_;
  std::map<fabric::NodeId, fabric::NodeId> host_in_b_;
};

}  // namespace

std::uint64_t Divergence::frame_in_a() const {
  if (a.event) return a.event->frame;
  return a.before.empty() ? UINT64_MAX - 1 : a.before.back().frame + 1;
}

std::string Divergence::text() const {
  const auto where = [](const Excerpt& part) {
    return part.event ? fmt::format("{} in frame {}", part.value, part.event->frame) : std::string("nothing");
  };
  const bool is_attribute = a.event && b.event && field != "packet" && field != "order";
  const std::string subject = is_attribute ? fmt::format("{} of {}", field, a.event->name) : field;
  return fmt::format("{}: {} against {}", subject, where(a), where(b));
}

std::optional<Divergence> first_divergence(const Outline& a, const Outline& b, const DiffOptions& options) {
  return OutlineDiff(a, b, options).run();
}

std::optional<Divergence> first_divergence(const std::vector<Outline>& a, const std::vector<Outline>& b,
                                           const DiffOptions& options) {
  std::optional<Divergence> latest;
  for (const Outline& view_of_a : a) {
    for (const Outline& view_of_b : b) {
      std::optional<Divergence> found = first_divergence(view_of_a, view_of_b, options);
      if (!found) return std::nullopt;
      if (!latest || found->frame_in_a() > latest->frame_in_a()) latest = std::move(found);
    }
  }
  return latest;
}

}  // namespace rdmasim::analysis
