#include "scenarios/language/included_files.h"

#include <filesystem>
#include <functional>

#include "scenarios/language/file_formats.h"
#include "scenarios/language/scalars.h"
#include "scenarios/yaml/document.h"

namespace rdmasim::scenarios {
namespace {

using Change = std::function<NodePtr(const NodePtr&)>;

std::string path_in(const Node& given) {
  // A value without a line number comes from the command line.
  if (given.where.line == 0) return given.text;
  return std::filesystem::path(given.where.file()).parent_path() / given.text;
}

NodePtr with_text_of_file(const NodePtr& path, CommandFiles& files) {
  if (!path->is_scalar()) return path;
  const std::string name = path_in(*path);
  // A scenario must not make the program wait on a pipe or a device.
  std::error_code ignored;
  if (!files.has_read(name) && !std::filesystem::is_regular_file(name, ignored))
    path->fail("there is no file " + quoted(name));
  const auto scalar = [&path](std::string text) { return make_scalar(std::move(text), path->where); };
  // The name is kept as it was written, so that it is the same on every machine.
  const NodePtr named = with_entry({.where = path->where}, scalar("file"), path);
  const std::string& bytes = files.read(name);
  refuse_binary_format(bytes, name);
  return with_entry(*named, scalar("text"), scalar(SourceText(bytes, name, true).text()));
}

Change at_key(std::string key, Change change) {
  return [key = std::move(key), change = std::move(change)](const NodePtr& map) {
    const NodePtr value = map->find(key);
    const NodePtr changed = value ? change(value) : nullptr;
    if (changed == value) return map;
    Node copy = *map;
    for (Node::Entry& entry : copy.entries) {
      if (entry.key->text == key) entry.value = changed;
    }
    return make_node(std::move(copy));
  };
}

Change at_each(Change change) {
  return [change = std::move(change)](const NodePtr& node) {
    Node copy = *node;
    for (NodePtr& item : copy.items) item = change(item);
    for (Node::Entry& entry : copy.entries) entry.value = change(entry.value);
    return make_node(std::move(copy));
  };
}

// Applies `change` at each key that may name a file.
NodePtr at_files(NodePtr document, const Change& change) {
  const Change unless_name = [&change](const NodePtr& value) {
    const bool is_name = value->is_scalar() && value->text.find_first_of("./") == std::string::npos;
    return is_name ? value : change(value);
  };
  const Change profile = at_key("profile", unless_name);
  std::vector<Change> places = {at_key("defaults", profile), at_key("hosts", at_each(profile))};
  for (const char* key : {"hpcc", "simai"})
    places.push_back(at_key("network", at_key("topology", at_key(key, change))));
  for (const char* key : {"csv", "hpcc", "conweave", "htsim", "goal"})
    places.push_back(at_key("traffic", at_each(at_key(key, change))));
  places.push_back(at_key("traffic", at_each(at_key("sizes", unless_name))));
  for (const Change& place : places) document = place(document);
  return document;
}

}  // namespace

NodePtr include_files(const NodePtr& document, CommandFiles& files) {
  return at_files(document, [&files](const NodePtr& path) { return with_text_of_file(path, files); });
}

std::vector<IncludedFile> files_included_in(const NodePtr& resolved) {
  std::vector<IncludedFile> included;
  at_files(resolved, [&included](const NodePtr& file) {
    if (file->find("file")) included.push_back(included_file().read(*file, {}));
    return file;
  });
  return included;
}

Type<IncludedFile> included_file() {
  static const Type<IncludedFile> whole =
      Record<IncludedFile>("included file")
          .key("file", &IncludedFile::name, text(), "Its name, for messages")
          .by_default("the text")
          .key("text", &IncludedFile::text, text(), "What it holds")
          .required()
          .type();
  return {choice_of({make_shape({.kind = Shape::Kind::kText, .label = "path"}), whole.shape}), whole.read};
}

}  // namespace rdmasim::scenarios
