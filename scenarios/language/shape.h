#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "models/fabric/config.h"
#include "scenarios/language/shared_function.h"
#include "scenarios/yaml/node.h"

// Each key of the language is described once, as a Type: a reader for the loader, and a Shape from which the
// JSON Schema and the reference page are made.
namespace rdmasim::scenarios {

struct Shape;
using ShapePtr = std::shared_ptr<const Shape>;

struct Key {
  std::string name;
  ShapePtr shape;
  std::string meaning;
  std::string fallback;  // the default, as a scenario would write it
  bool required = false;
  std::string group;  // the reference lists the keys of a group once, under this title
};

struct Shape {
  enum class Kind : std::uint8_t {
    kAnything,
    kText,
    kBoolean,
    kInteger,
    kQuantity,
    kName,
    kList,
    kMap,
    kChoice,
    kRecord,
    kReference,  // refers to the enclosing record with this label
  };

  Kind kind = Kind::kAnything;
  std::string label;  // what the reference calls it

  std::uint64_t min = 0;  // of an integer
  std::uint64_t max = 0;
  std::string pattern;           // of a quantity written as text
  bool takes_any_number = true;  // if false, a bare number must be 0

  std::vector<std::string> names;
  std::vector<std::string> prefixes;  // prefixes that a name may carry

  std::vector<ShapePtr> parts;  // a list's item, a map's key and value, or the choices

  std::vector<Key> keys;
  std::string shorthand;    // the key that a scalar in place of the record stands for
  bool single_key = false;  // exactly one key; its name alone will do if it needs no value
};

// What a reader may need beyond its node.
struct Scope {
  const fabric::Config* network = nullptr;
  std::map<std::string, fabric::NodeId, std::less<>> nodes;
  std::vector<Remark>* warnings = nullptr;  // collects warnings about included files
  bool has_scale_up_links = false;
};

template <class T>
struct Type {
  ShapePtr shape;
  SharedFunction<T(const Node&, const Scope&)> read;

  // The same shape, with `convert(value, node)` or `convert(value, node, scope)` applied to what is read.
  template <class Convert>
  auto then(Convert convert) const {
    auto converted = [inner = read, convert](const Node& node, const Scope& scope) {
      if constexpr (std::is_invocable_v<Convert, T, const Node&>) {
        return convert(inner(node, scope), node);
      } else {
        return convert(inner(node, scope), node, scope);
      }
    };
    return Type<std::invoke_result_t<decltype(converted), const Node&, const Scope&>>{shape, converted};
  }
};

inline ShapePtr make_shape(Shape shape) {
  return std::make_shared<const Shape>(std::move(shape));
}

inline ShapePtr choice_of(std::vector<ShapePtr> choices) {
  return make_shape({.kind = Shape::Kind::kChoice, .parts = std::move(choices)});
}

template <class T>
Type<std::vector<T>> list_of(Type<T> item) {
  return {make_shape({.kind = Shape::Kind::kList, .parts = {item.shape}}),
          [item](const Node& node, const Scope& scope) {
            if (!node.is_list() && !node.is_null())
              node.fail("expected a list, but this is " + node.described());
            std::vector<T> values;
            values.reserve(node.items.size());
            for (const NodePtr& element : node.items) values.push_back(item.read(*element, scope));
            return values;
          }};
}

// A list, or one item by itself.
template <class T>
Type<std::vector<T>> one_or_more(Type<T> item) {
  const Type<std::vector<T>> list = list_of(item);
  return {choice_of({item.shape, list.shape}), [item, list](const Node& node, const Scope& scope) {
            return node.is_scalar() || node.is_map() ? std::vector<T>{item.read(node, scope)}
                                                     : list.read(node, scope);
          }};
}

template <class K, class V>
struct MapEntry {
  K key;
  V value;
  Location where;
};

template <class K, class V>
Type<std::vector<MapEntry<K, V>>> map_of(Type<K> key, Type<V> value) {
  return {
      make_shape({.kind = Shape::Kind::kMap, .parts = {key.shape, value.shape}}),
      [key, value](const Node& node, const Scope& scope) {
        if (!node.is_map() && !node.is_null()) node.fail("expected a map, but this is " + node.described());
        std::vector<MapEntry<K, V>> entries;
        for (const Node::Entry& entry : node.entries) {
          entries.push_back({key.read(*entry.key, scope), value.read(*entry.value, scope), entry.key->where});
        }
        return entries;
      }};
}

// A scalar is read as one type, anything else as the other.
template <class T>
Type<T> scalar_or(Type<T> scalar, Type<T> other) {
  return {choice_of({scalar.shape, other.shape}), [scalar, other](const Node& node, const Scope& scope) {
            return node.is_scalar() ? scalar.read(node, scope) : other.read(node, scope);
          }};
}

}  // namespace rdmasim::scenarios
