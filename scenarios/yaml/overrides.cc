#include "scenarios/yaml/overrides.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <span>

#include "models/base/number.h"
#include "scenarios/yaml/document.h"

namespace rdmasim::scenarios {
namespace {

using Path = std::vector<std::string>;

Path split_path(const std::string& key, const Location& where) {
  Path path;
  boost::split(path, key, [](char letter) { return letter == '.'; });
  if (std::find(path.begin(), path.end(), "") != path.end())
    throw InputError(where, "the key has an empty part");
  if (path.size() >= kDeepestNesting) throw InputError(where, too_deep());
  return path;
}

std::vector<std::string> keys_of(const NodePtr& map) {
  std::vector<std::string> keys;
  if (!map) return keys;
  for (const Node::Entry& entry : map->entries) keys.push_back(entry.key->text);
  return keys;
}

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

NodePtr replaced(const NodePtr& node, std::span<const std::string> path, const NodePtr& value) {
  if (path.empty()) return value;
  const std::string& step = path.front();
  if (node && node->is_list()) {
    const std::size_t index = base::number_in<std::size_t>(step).value_or(SIZE_MAX);
    if (index >= node->items.size()) {
      value->fail(fmt::format("{} is not an index of that list, which has {} items counted from 0",
                              quoted(step), node->items.size()));
    }
    Node list = *node;
    list.items[index] = replaced(list.items[index], path.subspan(1), value);
    return make_node(std::move(list));
  }
  const Node map = node && node->is_map() ? *node : Node{.where = value->where};
  return with_entry(map, make_scalar(step, value->where), replaced(map.find(step), path.subspan(1), value));
}

// A mistyped name would otherwise add a parameter or a host, and change nothing that was meant.
void check_exists(const Node& document, const Path& path, const Location& where) {
  if (path.size() < 2 || (path[0] != "params" && path[0] != "hosts")) return;
  const std::string& name = path[1];
  const std::vector<std::string> known = keys_of(document.find(path[0]));
  const bool numbered_host = path[0] == "hosts" && name.size() > 1 && name[0] == 'h' &&
                             name.find_first_not_of("0123456789", 1) == std::string::npos;
  const bool whole_new_host = path[0] == "hosts" && path.size() == 2;
  if (contains(known, name) || numbered_host || whole_new_host) return;
  throw InputError(where, unknown_name(path[0] == "hosts" ? "host" : "parameter", name, known));
}

}  // namespace

NodePtr apply_override(const NodePtr& document, const std::string& assignment,
                       const std::vector<std::string>& top_keys) {
  const Location where = Location::whole("--set " + assignment);
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) throw InputError(where, "expected KEY=VALUE");
  const std::string key = assignment.substr(0, equals);

  std::vector<std::string> known = keys_of(document->find("params"));
  Path path = contains(known, key) ? Path{key} : split_path(key, where);
  const bool is_param = contains(known, path[0]) && (path.size() == 1 || !contains(top_keys, path[0]));
  if (is_param) path.insert(path.begin(), "params");
  if (!contains(top_keys, path[0])) {
    known.insert(known.end(), top_keys.begin(), top_keys.end());
    throw InputError(where, unknown_name("parameter or key", path[0], known));
  }
  check_exists(*document, path, where);
  return replaced(document, path, parse_yaml(assignment.substr(equals + 1), where.file(), false));
}

}  // namespace rdmasim::scenarios
