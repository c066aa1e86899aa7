#include "scenarios/yaml/params.h"

#include <map>
#include <utility>

namespace rdmasim::scenarios {
namespace {

class Expander {
 public:
  void define(const std::string& name, const NodePtr& value) { params_[name] = expand(value); }

  // In a script's step, ${NAME.field} is left for the step.
  NodePtr expand(const NodePtr& node, bool in_script = false) {
    if (node->is_scalar()) return expand_scalar(node, in_script);
    // An aliased node is expanded once.
    if (const auto done = expanded_.find(node.get()); done != expanded_.end()) return done->second;
    Node copy = *node;
    for (NodePtr& item : copy.items) item = expand(item, in_script);
    for (Node::Entry& entry : copy.entries) {
      entry.value = expand(
          entry.value, in_script || entry.key->text == "await_packet" || entry.key->text == "send_packet");
    }
    return expanded_[node.get()] = make_node(std::move(copy));
  }

 private:
  const NodePtr& lookup(const std::string& name, const Node& user) const {
    if (const auto found = params_.find(name); found != params_.end()) return found->second;
    std::vector<std::string> known;
    for (const auto& [other, value] : params_) known.push_back(other);
    user.fail(unknown_name("parameter", name, known));
  }

  NodePtr expand_scalar(const NodePtr& node, bool in_script) {
    const std::string& text = node->text;
    std::string result;
    std::size_t done = 0;
    for (std::size_t start = text.find("${"); start != std::string::npos; start = text.find("${", done)) {
      result.append(text, done, start - done);
      if (start > done && text[start - 1] == '$') {
        result += '{';
        done = start + 2;
        continue;
      }
      const std::size_t end = text.find('}', start);
      if (end == std::string::npos) node->fail("'${' without its '}'");
      const std::string name = text.substr(start + 2, end - start - 2);
      if (in_script && name.find('.') != std::string::npos && !params_.contains(name)) {
        result += text.substr(start, end + 1 - start);
        done = end + 1;
        continue;
      }
      const NodePtr& value = lookup(name, *node);
      if (start == 0 && end + 1 == text.size()) return value;
      if (!value->is_scalar())
        node->fail("parameter " + quoted(name) + " is " + value->described() +
                   ", which cannot be part of a text");
      text_made_ += value->text.size();
      if (text_made_ > kLargestFile)
        node->fail("the text that parameters expand to exceeds the limit on a file's size");
      result += value->text;
      done = end + 1;
    }
    return done == 0 ? node : make_scalar(result + text.substr(done), node->where);
  }

  std::map<std::string, NodePtr> params_;
  std::map<const Node*, NodePtr> expanded_;
  std::uint64_t text_made_ = 0;
};

}  // namespace

NodePtr expand_params(const NodePtr& document) {
  Expander expander;
  if (const NodePtr params = document->find("params")) {
    for (const Node::Entry& entry : params->entries) expander.define(entry.key->text, entry.value);
  }
  return expander.expand(document);
}

}  // namespace rdmasim::scenarios
