#include "scenarios/language/record.h"

#include <fmt/core.h>

#include <algorithm>

namespace rdmasim::scenarios {
namespace {

bool has_key(const Shape& record, const std::string& name) {
  return std::any_of(record.keys.begin(), record.keys.end(),
                     [&name](const Key& key) { return key.name == name; });
}

// The map that a scalar stands for.
NodePtr spelled_out(const Node& scalar, const Shape& record) {
  const NodePtr self = std::make_shared<const Node>(scalar);
  if (record.single_key) return with_entry({.where = scalar.where}, self, make_node({.where = scalar.where}));
  return with_entry({.where = scalar.where}, make_scalar(record.shorthand, scalar.where), self);
}

}  // namespace

void check_keys(const Node& node, const Shape& record) {
  if (!node.is_map() && !node.is_null()) {
    node.fail(fmt::format("expected a map of {} keys, but this is {}", record.label, node.described()));
  }
  if (record.single_key && node.entries.empty())
    node.fail(fmt::format("expected a {}, but this is empty", record.label));
  if (record.single_key && node.entries.size() > 1) {
    const Node& second = *node.entries[1].key;
    second.fail(
        fmt::format("a {} has one key, but {} stands beside {}; indent it further if it belongs inside",
                    record.label, quoted(second.text), quoted(node.entries[0].key->text)));
  }
  for (const Node::Entry& entry : node.entries) {
    if (has_key(record, entry.key->text)) continue;
    std::vector<std::string> known;
    for (const Key& key : record.keys) known.push_back(key.name);
    entry.key->fail(
        unknown_name(record.single_key ? record.label : record.label + " key", entry.key->text, known));
  }
}

void RecordReader::describe_key(std::string_view name, ShapePtr value, std::string_view meaning) {
  shape.keys.push_back(
      {.name = std::string(name), .shape = std::move(value), .meaning = std::string(meaning)});
}

void RecordReader::read(void* object, const Node& node, const Scope& scope) const {
  if (node.is_scalar() && (shape.single_key || !shape.shorthand.empty())) {
    read(object, *spelled_out(node, shape), scope);
    return;
  }
  check_keys(node, shape);
  for (std::size_t i = 0; i < shape.keys.size(); ++i) {
    const Key& key = shape.keys[i];
    if (const NodePtr value = node.find(key.name)) {
      try {
        setters[i](object, *value, scope);
      } catch (const InputError& error) {
        // The innermost key is the one worth naming.
        if (error.names_key() || value->is_list() || value->is_map() ||
            std::string_view(error.what()).starts_with(key.name))
          throw;
        throw error.under_key(key.name);
      }
    } else if (key.required) {
      node.fail(fmt::format("{} needs the key {}", shape.label, quoted(key.name)));
    } else if (!key.fallback.empty()) {
      setters[i](object, {.kind = Node::Kind::kScalar, .where = node.where, .text = key.fallback}, scope);
    }
  }
  for (const Setter& check : checks) check(object, node, scope);
}

}  // namespace rdmasim::scenarios
