#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "models/base/text.h"
#include "scenarios/language/schema.h"

namespace rdmasim::scenarios {
namespace {

using Kind = Shape::Kind;

// More names than this get a list of their own.
constexpr std::size_t kMostNamesInline = 8;

std::string code(const std::string& text) {
  return "`" + text + "`";
}

std::string link_to(const std::string& title) {
  std::string anchor = base::lower_case(title);
  std::replace(anchor.begin(), anchor.end(), ' ', '-');
  return fmt::format("[{}](#{})", title, anchor);
}

std::string code_list(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + code(name);
  return list;
}

class PageWriter {
 public:
  std::string page(const Shape& root) {
    add_record(root);
    std::string text =
        "# Scenario reference\n\nEvery key of the language. [Scenarios](scenarios.md) explains how they work "
        "together.\n"
        "`rdmasim schema --markdown` writes this page from the descriptions that the loader uses.\n";
    for (const Section& section : sections_) text += render(section);
    text += "\n## Names\n\nNames ignore letter case.\n\n";
    for (const auto& [label, names] : long_lists_)
      text += fmt::format("- **{}**: {}\n", label, code_list(names));
    return text;
  }

 private:
  struct Section {
    std::string title;
    std::string shorthand;
    std::vector<std::string> groups;
    std::vector<std::string> keys;
    std::vector<std::string> rows;
    bool bare = true;  // no key has a meaning, so a list will do
  };

  // Sections of one title are merged.
  std::size_t section(const std::string& title) {
    const auto titled = [&title](const Section& other) { return other.title == title; };
    const auto found = std::find_if(sections_.begin(), sections_.end(), titled);
    if (found != sections_.end()) return static_cast<std::size_t>(found - sections_.begin());
    sections_.push_back({.title = title});
    return sections_.size() - 1;
  }

  static bool add_new(std::vector<std::string>& list, const std::string& item) {
    if (std::find(list.begin(), list.end(), item) != list.end()) return false;
    list.push_back(item);
    return true;
  }

  void add_record(const Shape& record) {
    const std::size_t own = section(record.label);
    sections_[own].shorthand = record.shorthand;
    for (const Key& key : record.keys) {
      if (!key.group.empty()) add_new(sections_[own].groups, key.group);
      const std::size_t home = key.group.empty() ? own : section(key.group);
      if (!add_new(sections_[home].keys, key.name)) continue;
      const std::string fallback = key.fallback.empty() ? "" : code(key.fallback);
      const std::string row = fmt::format("| {} | {} | {} | {} |\n", code(key.name), describe(*key.shape),
                                          key.required ? "required" : fallback, key.meaning);
      sections_[home].rows.push_back(row);
      sections_[home].bare = sections_[home].bare && key.meaning.empty();
    }
  }

  std::string describe(const Shape& shape) {
    switch (shape.kind) {
      case Kind::kInteger: return describe_integer(shape);
      case Kind::kName:
        if (shape.names.size() <= kMostNamesInline) return code_list(shape.names);
        long_lists_[shape.label] = shape.names;
        return fmt::format("[{}](#names)", shape.label);
      case Kind::kList: return "list of " + describe(*shape.parts[0]);
      case Kind::kMap:
        return fmt::format("map of {} to {}", describe(*shape.parts[0]), describe(*shape.parts[1]));
      case Kind::kChoice: return describe_choice(shape);
      case Kind::kRecord:
        if (shape.keys.empty()) return "`{}`";
        if (shape.label == "range") return "`{min, max}`";
        if (shape.label == "bytes") return "`{hex: ...}`";
        add_record(shape);
        return link_to(shape.label);
      case Kind::kReference: return link_to(shape.label);
      default: return shape.label;
    }
  }

  static std::string describe_integer(const Shape& shape) {
    if (shape.max <= 0xffff) return fmt::format("{} to {}", shape.min, shape.max);
    const bool whole_bits = shape.min == 0 && (shape.max & (shape.max + 1)) == 0;
    return whole_bits ? fmt::format("{} bits", std::bit_width(shape.max))
                      : fmt::format("{} or more", shape.min);
  }

  std::string describe_choice(const Shape& shape) {
    const Shape& last = *shape.parts.back();
    if (last.kind == Kind::kList && last.parts[0] == shape.parts[0])
      return describe(*shape.parts[0]) + ", or a list";
    std::string text;
    for (const ShapePtr& part : shape.parts) text += (text.empty() ? "" : "; or ") + describe(*part);
    return text;
  }

  static std::string render(const Section& section) {
    std::string text = fmt::format("\n## {}\n", section.title);
    std::vector<std::string> links;
    for (const std::string& group : section.groups) links.push_back(link_to(group));
    if (!links.empty()) text += fmt::format("\nTakes the keys of {}.\n", base::join_words(links));
    if (!section.shorthand.empty())
      text += fmt::format("\nA plain value stands for {}.\n", code(section.shorthand));
    if (section.rows.empty()) return text;
    if (section.bare) return text + "\n" + code_list(section.keys) + "\n";
    text += "\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n";
    for (const std::string& row : section.rows) text += row;
    return text;
  }

  std::vector<Section> sections_;
  std::map<std::string, std::vector<std::string>> long_lists_;
};

}  // namespace

std::string reference_page(const Shape& root) {
  return PageWriter().page(root);
}

}  // namespace rdmasim::scenarios
