#include "scenarios/yaml/node.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace rdmasim::scenarios {

std::string too_deep() {
  return fmt::format("nesting exceeds the limit of {} levels", kDeepestNesting);
}

NodePtr Node::find(std::string_view key) const {
  for (const Entry& entry : entries) {
    if (entry.key->text == key) return entry.value;
  }
  return nullptr;
}

const Node& Node::at_or_self(std::string_view key) const {
  const NodePtr value = find(key);
  return value ? *value : *this;
}

std::string Node::described() const {
  if (is_scalar()) return quoted(text);
  if (is_null()) return "nothing";
  return is_list() ? "a list" : "a map";
}

std::string Node::flow_text() const {
  if (!is_list() && !is_map()) return text;
  std::string inside;
  for (const NodePtr& item : items) inside += (inside.empty() ? "" : ", ") + item->flow_text();
  for (const Entry& entry : entries) {
    inside += fmt::format("{}{}: {}", inside.empty() ? "" : ", ", entry.key->text, entry.value->flow_text());
  }
  return is_list() ? "[" + inside + "]" : "{" + inside + "}";
}

NodePtr make_node(Node node) {
  constexpr std::size_t kBytesPerValue = 16;
  node.weight = 1 + node.text.size() / kBytesPerValue;
  node.height = 1;
  const auto add = [&node](const Node& child) {
    node.weight += child.weight;
    node.height = std::max(node.height, child.height + 1);
  };
  for (const NodePtr& item : node.items) add(*item);
  for (const Node::Entry& entry : node.entries) {
    add(*entry.key);
    add(*entry.value);
  }
  if (node.weight > kMostValues) {
    node.fail(fmt::format("with its aliases and parameters expanded, this exceeds the limit of {} values",
                          kMostValues));
  }
  if (node.height > kDeepestNesting) node.fail(too_deep());
  return std::make_shared<const Node>(std::move(node));
}

NodePtr make_scalar(std::string text, const Location& where) {
  return make_node({.kind = Node::Kind::kScalar, .where = where, .text = std::move(text)});
}

NodePtr with_entry(const Node& map, const NodePtr& key, NodePtr value) {
  Node copy{.kind = Node::Kind::kMap, .where = map.where, .entries = map.entries};
  const auto same_key = [&key](const Node::Entry& entry) { return entry.key->text == key->text; };
  const auto existing = std::find_if(copy.entries.begin(), copy.entries.end(), same_key);
  if (existing == copy.entries.end()) {
    copy.entries.push_back({key, std::move(value)});
  } else {
    existing->value = std::move(value);
  }
  return make_node(std::move(copy));
}

NodePtr without_entry(const Node& map, std::string_view key) {
  Node copy = map;
  std::erase_if(copy.entries, [key](const Node::Entry& entry) { return entry.key->text == key; });
  return make_node(std::move(copy));
}

NodePtr merged(const NodePtr& under, const NodePtr& over) {
  if (!under || !under->is_map() || !(over->is_map() || over->is_null())) return over;
  NodePtr result = over;
  for (const Node::Entry& entry : under->entries) {
    const NodePtr own = over->find(entry.key->text);
    result = with_entry(*result, entry.key, own ? merged(entry.value, own) : entry.value);
  }
  return result;
}

}  // namespace rdmasim::scenarios
