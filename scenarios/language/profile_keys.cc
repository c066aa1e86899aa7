#include "scenarios/language/profile_keys.h"

#include <profile_texts.h>

#include <algorithm>
#include <bit>

#include "scenarios/language/included_files.h"
#include "scenarios/language/keys.h"
#include "scenarios/language/scalars.h"
#include "scenarios/yaml/document.h"

namespace rdmasim::scenarios {
namespace {

constexpr base::Named<std::string_view> kProfileTexts[] = {{embedded::kConnectx3, "connectx3"},
                                                           {embedded::kConnectx5, "connectx5"},
                                                           {embedded::kConnectx6, "connectx6"}};

constexpr std::string_view kProfileSections[] = {"timing", "limits", "firmware", "departures"};

const Type<const Profile*>& profile_name() {
  static const Type<const Profile*> type = row_of("profile", kProfiles);
  return type;
}

// These two return null for a profile that has no file.
NodePtr read_built_in(const Profile& profile) {
  for (const auto& text : kProfileTexts) {
    if (text.name == profile.name)
      return parse_yaml(std::string(text.value), "profile " + std::string(text.name), false);
  }
  return nullptr;
}

NodePtr read_profile(const Node& host) {
  const NodePtr given = host.find("profile");
  if (given && given->is_map()) {
    const IncludedFile file = included_file().read(*given, {});
    return parse_yaml(file.text, file.name);
  }
  return read_built_in(profile_named_in(host));
}

// The drivers, and then each of their departures.
const std::vector<base::Named<std::string_view>>& departure_names() {
  static const auto names = [] {
    std::vector<base::Named<std::string_view>> all;
    for (const auto& departure : base::kDepartures) {
      const std::string_view driver = departure.name.substr(0, departure.name.find('.'));
      if (all.empty() || all.back().name != driver) all.push_back({driver, driver});
    }
    for (const auto& departure : base::kDepartures) all.push_back({departure.name, departure.name});
    return all;
  }();
  return names;
}

void check_profile_keys(const Node& profile) {
  Shape allowed{.kind = Shape::Kind::kRecord, .label = "profile"};
  allowed.keys.push_back({.name = "description"});
  for (const std::string_view name : kProfileSections) allowed.keys.push_back({.name = std::string(name)});
  check_keys(profile, allowed);
}

Type<std::uint64_t> exponent_of_two(std::uint64_t least, std::uint64_t most) {
  return integer(least, most).then([](std::uint64_t value, const Node& node) {
    if (!std::has_single_bit(value)) node.fail(node.described() + " is not a power of two");
    return static_cast<std::uint64_t>(std::countr_zero(value));
  });
}

}  // namespace

ShapePtr profile_shape() {
  return choice_of({profile_name().shape, included_file().shape});
}

const Profile& profile_named_in(const Node& host) {
  const NodePtr given = host.find("profile");
  try {
    return given && !given->is_map() ? *profile_name().read(*given, {}) : kProfiles[0];
  } catch (const InputError& error) {
    throw error.under_key("profile");
  }
}

Type<base::Departures> departures_key() {
  return one_or_more(value_of("departure", departure_names()))
      .then([](const std::vector<std::string_view>& names, const Node& /*node*/) {
        base::Departures departures;
        for (const std::string_view name : names) departures.add_named(name);
        return departures;
      });
}

base::Departures departures_of(const Profile& profile) {
  if (const NodePtr file = read_built_in(profile))
    return departures_key().read(*file->find("departures"), {});
  base::Departures named_after_it;
  named_after_it.add_named(profile.name);
  return named_after_it;
}

NodePtr with_profile_keys(const Node& host) {
  NodePtr own = std::make_shared<const Node>(host);
  const NodePtr profile = read_profile(host);
  if (!profile) return own;
  check_profile_keys(*profile);
  if (profile->is_null()) profile->fail("the profile is empty");
  return merged(without_entry(*profile, "description"), own);
}

bool is_profile_file(CommandFiles& files, const std::string& path) {
  try {
    const std::string text = SourceText(files.read(path), path, true).text();
    // This quick search saves parsing every scenario of a large suite twice.
    const auto is_mentioned = [&text](std::string_view name) { return text.find(name) != std::string::npos; };
    if (std::ranges::none_of(kProfileSections, is_mentioned)) return false;
    const NodePtr root = parse_yaml(text, path);
    check_profile_keys(*root);
    return std::ranges::any_of(kProfileSections,
                               [&root](std::string_view name) { return root->find(name) != nullptr; });
  } catch (const InputError&) {
    return false;
  }
}

Type<hca::Timing> timing_keys() {
  using hca::Timing;
  const Type<sim::Time> time = duration(sim::kSecond);
  const Type<std::uint64_t> rate_or_none = rate(0).then([](std::uint64_t given, const Node& node) {
    if (given != 0 && given < congestion::kMbps) node.fail("it must be 0, or at least 1Mbps");
    return given;
  });
  return Record<Timing>("timing")
      .key("posting", &Timing::posting, time,
           "The CPU's time for one request; each QP has a thread of its own")
      .key("doorbell", &Timing::doorbell, time,
           "From then until the card has the request and is ready to send")
      .key("inline_threshold", &Timing::inline_threshold, size(0, verbs::kMaxInlineData),
           "Sends and writes up to this size go with the doorbell")
      .key("inline_rate", &Timing::inline_rate, rate_or_none, "At which the CPU writes them to the card")
      .key("pcie_latency", &Timing::pcie_latency, time, "The round trip of a read from host memory")
      .key("pcie_rate", &Timing::pcie_rate, rate_or_none, "For payload, in each direction")
      .key("receive", &Timing::receive, time,
           "From a packet's arrival until it takes effect, its payload's time aside")
      .key("completion", &Timing::completion, time, "What writing and polling a CQE adds to that")
      .key("per_packet", &Timing::per_packet, time, "The port's idle time after each packet")
      .key("per_write", &Timing::per_write, time, "More of it after the last packet of a write")
      .key("per_send", &Timing::per_send, time, "The same for a send")
      .key("per_read", &Timing::per_read, time, "The same for a read's response")
      .key("per_atomic", &Timing::per_atomic, time, "For how long an atomic stops its responder's other work")
      .key("context_cache", &Timing::context_cache, integer(0, 1 << 24),
           "QPs whose contexts the card holds; 0 for all")
      .key("context_miss", &Timing::context_miss, time, "How long a packet of any other QP stalls it")
      .key("receive_buffer", &Timing::buffer, size(4 * wire::kLargestWireSize, std::uint64_t{1} << 32),
           "Of each port, for packets that wait for the card")
      .by_default("1MiB")
      .key("min_ack_timeout", &Timing::shortest_ack_timeout, duration(sim::kMinute),
           "The floor under a QP's `timeout`")
      .type();
}

Type<hca::Limits> limits_keys() {
  return Record<hca::Limits>("limits")
      .key("queue_size", &hca::Limits::log_queue_size, exponent_of_two(512, 32768),
           "Entries of a work queue, of which the driver keeps 33")
      .by_default("16384")
      .key("responder_resources", &hca::Limits::log_responder_resources, exponent_of_two(16, 128),
           "Reads and atomics that a QP can serve at once")
      .by_default("16")
      .key("max_sge", &hca::Limits::max_sge, integer(1, 255), "Scatter entries per request")
      .by_default("32")
      .key("max_inline_data", &hca::Limits::max_inline_data, size(0, verbs::kMaxInlineData),
           "The longest inline message")
      .by_default("1024")
      .type();
}

}  // namespace rdmasim::scenarios
