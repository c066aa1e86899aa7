#include "scenarios/language/schema.h"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

namespace rdmasim::scenarios {
namespace {

using Json = nlohmann::ordered_json;
using Kind = Shape::Kind;

// JSON Schema's patterns have no flag for ignoring case.
std::string any_case_alternatives(const std::vector<std::string>& words) {
  std::string pattern;
  for (const std::string& word : words) {
    pattern += pattern.empty() ? "(" : "|";
    for (const char letter : word) {
      const auto upper = static_cast<char>(std::toupper(letter));
      const auto lower = static_cast<char>(std::tolower(letter));
      pattern += upper == lower ? std::string{'[', letter, ']'} : std::string{'[', upper, lower, ']'};
    }
  }
  return pattern + ")";
}

Json text_like(const std::string& pattern) {
  return {{"type", "string"}, {"pattern", pattern}};
}

Json any_of(Json choices) {
  return {{"anyOf", std::move(choices)}};
}

bool needs_nothing(const Shape& shape) {
  return shape.kind == Kind::kRecord && !shape.single_key &&
         std::none_of(shape.keys.begin(), shape.keys.end(), [](const Key& key) { return key.required; });
}

class SchemaWriter {
 public:
  Json document(const Shape& root) {
    definitions_["parameter"] = text_like("\\$\\{[^}]*\\}");
    Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "rdmasim scenario"}};
    schema.update(object(root));
    schema["definitions"] = definitions_;
    return schema;
  }

 private:
  static Json reference_to(const std::string& name) { return {{"$ref", "#/definitions/" + name}}; }

  // Equal definitions are stored once; others with the same label get a number.
  Json define(std::string label, const Json& definition) {
    std::replace_if(
        label.begin(), label.end(), [](char letter) { return std::isalnum(letter) == 0; }, '_');
    std::string name = label;
    for (int number = 2; definitions_.contains(name) && definitions_[name] != definition; ++number) {
      name = label + "_" + std::to_string(number);
    }
    definitions_[name] = definition;
    return reference_to(name);
  }

  // A parameter may stand for any value.
  Json value(const Shape& shape) {
    if (shape.kind == Kind::kAnything) return Json::object();
    if (shape.kind == Kind::kReference) return reference_to(shape.label);
    Json choices = forms(shape);
    choices.push_back(reference_to("parameter"));
    return shape.label.empty() ? any_of(choices) : define(shape.label, any_of(choices));
  }

  Json forms(const Shape& shape) {
    Json choices = Json::array();
    switch (shape.kind) {
      case Kind::kBoolean:
        choices.push_back({{"type", "boolean"}});
        choices.push_back({{"enum", {0, 1}}});
        choices.push_back(text_like(
            "^" + any_case_alternatives({"true", "false", "yes", "no", "on", "off", "0", "1"}) + "$"));
        break;
      case Kind::kInteger:
        choices.push_back({{"type", "integer"}, {"minimum", shape.min}, {"maximum", shape.max}});
        choices.push_back(text_like(shape.pattern));
        break;
      case Kind::kQuantity:
        choices.push_back(shape.takes_any_number ? Json{{"type", "number"}} : Json{{"const", 0}});
        choices.push_back(text_like(shape.pattern));
        break;
      case Kind::kName: add_names(shape, choices); break;
      case Kind::kList:
        choices.push_back({{"type", {"array", "null"}}, {"items", value(*shape.parts[0])}});
        break;
      case Kind::kMap:
        choices.push_back({{"type", {"object", "null"}},
                           {"propertyNames", value(*shape.parts[0])},
                           {"additionalProperties", value(*shape.parts[1])}});
        break;
      case Kind::kChoice:
        for (const ShapePtr& part : shape.parts) choices.push_back(value(*part));
        break;
      case Kind::kRecord: add_record(shape, choices); break;
      default: choices.push_back({{"type", {"string", "number", "boolean"}}});
    }
    return choices;
  }

  static void add_names(const Shape& shape, Json& choices) {
    Json names = shape.names;
    if (std::find(shape.names.begin(), shape.names.end(), "0") != shape.names.end()) names.push_back(0);
    choices.push_back({{"enum", names}});
    const std::string prefix = shape.prefixes.empty() ? "" : any_case_alternatives(shape.prefixes) + "?";
    choices.push_back(text_like("^" + prefix + any_case_alternatives(shape.names) + "$"));
  }

  void add_record(const Shape& shape, Json& choices) {
    choices.push_back(object(shape));
    if (needs_nothing(shape)) choices.push_back({{"type", "null"}});
    Json bare_keys = Json::array();
    for (const Key& key : shape.keys) {
      if (key.name == shape.shorthand) choices.push_back(value(*key.shape));
      if (shape.single_key && needs_nothing(*key.shape)) bare_keys.push_back(key.name);
    }
    if (!bare_keys.empty()) choices.push_back({{"enum", bare_keys}});
  }

  Json object(const Shape& record) {
    Json schema = {{"type", "object"}, {"additionalProperties", false}, {"properties", Json::object()}};
    for (const Key& key : record.keys) {
      // In draft 7 a $ref hides its siblings.
      Json& property = schema["properties"][key.name] = {{"allOf", Json::array({value(*key.shape)})}};
      if (!key.meaning.empty()) property["description"] = key.meaning;
      if (!key.fallback.empty()) {
        const Json typed = Json::parse(key.fallback, nullptr, false);
        property["default"] = typed.is_discarded() ? Json(key.fallback) : typed;
      }
      if (key.required) schema["required"].push_back(key.name);
    }
    if (record.single_key) schema.update({{"minProperties", 1}, {"maxProperties", 1}});
    return schema;
  }

  Json definitions_ = Json::object();
};

}  // namespace

std::string json_schema(const Shape& root) {
  return SchemaWriter().document(root).dump(2) + "\n";
}

}  // namespace rdmasim::scenarios
