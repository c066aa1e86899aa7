#include "backends/verbs/control_messages.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "models/wire/headers.h"

namespace rdmasim::backends {
namespace {

using nlohmann::json;
using scenarios::Publication;
using Post = ByteLedger::Post;

// Each structure is an array of these members. The same list writes and reads.
auto members(Hello& m) {
  return std::tie(m.fingerprint, m.address);
}
auto members(RealPort& m) {
  return std::tie(m.gid, m.lid);
}
auto members(RealAddress& m) {
  return std::tie(m.first, m.second, m.ip, m.mtu);
}
auto members(Publication& m) {
  return std::tie(m.regions, m.offers, m.latest_qp);
}
auto members(Publication::Region& m) {
  return std::tie(m.name, m.address, m.size, m.key, m.pattern, m.window_offset);
}
auto members(Publication::Qp& m) {
  return std::tie(m.qpn, m.port, m.qkey, m.type);
}
auto members(Publication::Offer& m) {
  return std::tie(m.step, m.qp, m.psn, m.done, m.error);
}
auto members(Ledger& m) {
  return std::tie(m.posts, m.has_lost_data);
}
auto members(Failure& m) {
  return std::tie(m.why, m.is_of_environment);
}
auto members(ByteLedger::RegionId& m) {
  return std::tie(m.first, m.second);
}
auto members(Post& m) {
  return std::tie(m.kind, m.host, m.qpn, m.is_reliable, m.size, m.imm, m.to, m.crc, m.region, m.offset,
                  m.pattern, m.has_succeeded, m.before, m.after);
}

template <class T>
constexpr std::uint64_t kLargestValue = std::numeric_limits<T>::max();
template <>
constexpr std::uint64_t kLargestValue<verbs::QpType> = static_cast<std::uint64_t>(verbs::QpType::kUd);
template <>
constexpr std::uint64_t kLargestValue<Barrier> = static_cast<std::uint64_t>(Barrier::kSettled);
template <>
constexpr std::uint64_t kLargestValue<Post::Kind> = static_cast<std::uint64_t>(Post::Kind::kAtomic);

void require(bool holds) {
  if (!holds) throw std::invalid_argument("a malformed control message");
}

template <class T>
json written(T& value) {
  json list = json::array();
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return static_cast<std::uint64_t>(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (requires { value.has_value(); }) {
    return value ? written(*value) : json();
  } else if constexpr (requires { value.begin(); }) {
    for (auto& item : value) list.push_back(written(item));
  } else {
    std::apply([&list](auto&... member) { (list.push_back(written(member)), ...); }, members(value));
  }
  return list;
}

template <class T>
void read_into(T& value, const json& given) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    require(given.is_number_unsigned() && given.get<std::uint64_t>() <= kLargestValue<T>);
    value = static_cast<T>(given.get<std::uint64_t>());
  } else if constexpr (std::is_same_v<T, std::string>) {
    require(given.is_string());
    value = given.get<std::string>();
  } else if constexpr (requires { value.has_value(); }) {
    if (!given.is_null()) read_into(*(value = typename T::value_type()), given);
  } else if constexpr (requires { value.begin(); }) {
    if constexpr (requires { value.resize(0); }) value.resize(given.size());
    require(given.is_array() && given.size() == value.size());
    for (std::size_t i = 0; i < value.size(); ++i) read_into(value[i], given[i]);
  } else {
    require(given.is_array() && given.size() == std::tuple_size_v<decltype(members(value))>);
    std::size_t next = 0;
    std::apply([&](auto&... member) { (read_into(member, given[next++]), ...); }, members(value));
  }
}

template <std::size_t Index = 0>
void read_content(ControlMessage& message, std::uint64_t index, const json& given) {
  if constexpr (Index < std::variant_size_v<decltype(message.content)>) {
    if (index == Index) return read_into(message.content.emplace<Index>(), given);
    read_content<Index + 1>(message, index, given);
  } else {
    require(false);
  }
}

// Checks that a message names only hosts that exist, and that its sender speaks only for itself.
void check_meaning(const ControlMessage& message, std::size_t host_count) {
  require(message.host < host_count);
  if (const auto* const hello = std::get_if<Hello>(&message.content))
    require(wire::mtu_code(hello->address.mtu) != 0);
  if (const auto* const ledger = std::get_if<Ledger>(&message.content)) {
    for (const Post& post : ledger->posts)
      require(post.host == message.host && post.to.value_or(0) < host_count);
  }
}

}  // namespace

std::string encode_message(const ControlMessage& message) {
  auto content = message.content;
  const json whole = {message.host, content.index(),
                      std::visit([](auto& part) { return written(part); }, content)};
  return whole.dump(-1, ' ', true, json::error_handler_t::replace);
}

std::optional<ControlMessage> decode_message(const std::string& line, std::size_t host_count) {
  constexpr int kDeepest = 8;
  try {
    const json whole = json::parse(line, [](int depth, json::parse_event_t /*event*/, json& /*value*/) {
      require(depth <= kDeepest);
      return true;
    });
    require(whole.is_array() && whole.size() == 3 && whole[1].is_number_unsigned());
    ControlMessage message;
    read_into(message.host, whole[0]);
    read_content(message, whole[1].get<std::uint64_t>(), whole[2]);
    check_meaning(message, host_count);
    return message;
  } catch (const json::exception&) {
    return std::nullopt;
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

}  // namespace rdmasim::backends
