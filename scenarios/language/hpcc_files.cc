#include "scenarios/language/hpcc_files.h"

#include <fmt/core.h>

#include <cctype>
#include <map>
#include <optional>
#include <utility>

#include "models/base/text.h"
#include "scenarios/language/file_formats.h"
#include "scenarios/language/line_words.h"
#include "scenarios/language/network_plan.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

// HPCC reads its files word by word. It ignores line breaks, and whatever follows the last word that it
// needs.
class Words {
 public:
  explicit Words(const IncludedFile& file) : source_(file.lines()) {}

  bool at_end() {
    for (; line_ < source_.line_count(); ++line_, column_ = 0) {
      column_ = source_.line(line_).find_first_not_of(kSeparators, column_);
      if (column_ != std::string_view::npos) return false;
    }
    return true;
  }

  NodePtr next(std::string_view what) {
    if (at_end())
      throw InputError(source_.locate(source_.line_count() - 1, 0),
                       fmt::format("the file ends before {}", what));
    const std::string_view line = source_.line(line_);
    const std::size_t start =
        std::exchange(column_, std::min(line.size(), line.find_first_of(kSeparators, column_)));
    return make_scalar(std::string(line.substr(start, column_ - start)),
                       source_.locate(line_, static_cast<int>(start)));
  }

  // Returns how many words are left in this line, and how many the next line with any has.
  std::pair<std::size_t, std::size_t> left_in_lines() const {
    std::size_t below = 0;
    for (int index = line_ + 1; below == 0 && index < source_.line_count(); ++index)
      below = words_of(source_.line(index)).size();
    return {words_of(source_.line(line_).substr(column_)).size(), below};
  }

  // Extra rows get a warning and not an error. HPCC's own files end in a legend, and some leave rows out of
  // their count on purpose, but a count that somebody forgot to raise looks the same.
  void warn_of_further_rows(std::uint64_t count, std::string_view noun, std::vector<Remark>& warnings) {
    std::optional<Location> first;
    std::uint64_t rows = 0;
    for (; !at_end(); ++line_, column_ = 0) {
      if (std::isdigit(static_cast<unsigned char>(source_.line(line_)[column_])) == 0) continue;
      if (rows++ == 0) first = source_.locate(line_, static_cast<int>(column_));
    }
    if (!first) return;
    warnings.push_back(
        {*first, fmt::format("the first line counts {}, so this leaves out {} from here on, as HPCC does",
                             base::counted(count, noun), base::counted(rows, "more row"))});
  }

  std::uint64_t number(std::string_view what, std::uint64_t most) {
    return number_in(*next(what), what, most);
  }

  static std::uint64_t number_in(const Node& word, std::string_view what, std::uint64_t most) {
    try {
      return integer(0, most).read(word, {});
    } catch (const InputError& error) {
      throw error.under_key(std::string(what));
    }
  }

 private:
  static constexpr std::string_view kSeparators = " \t";

  SourceText source_;
  int line_ = 0;
  std::size_t column_ = 0;
};

NodePtr list_node(std::vector<NodePtr> items, const Location& where) {
  return make_node({.kind = Node::Kind::kList, .where = where, .items = std::move(items)});
}

NodePtr map_node(std::initializer_list<std::pair<const char*, NodePtr>> entries) {
  Node map{.kind = Node::Kind::kMap, .where = entries.begin()->second->where};
  for (const auto& [key, value] : entries) map.entries.push_back({make_scalar(key, value->where), value});
  return make_node(std::move(map));
}

NodePtr node_name(char kind, std::uint64_t id, const Location& where) {
  return make_scalar(fmt::format("{}{}", kind, id), where);
}

// PowerTCP writes a rate as a bare number of bits per second.
NodePtr link_rate(const NodePtr& word) {
  if (word->text.find_first_not_of("0123456789.") != std::string::npos) return word;
  return make_scalar(word->text + "e-6Mbps", word->where);
}

struct TopologyHeader {
  std::uint64_t nodes = 0;
  std::uint64_t switches = 0;
  std::uint64_t scale_up_switches = 0;  // they are listed first
  std::uint64_t links = 0;
};

NodePtr read_switches_and_links(Words& words, const TopologyHeader& header, const IncludedFile& file,
                                std::vector<Remark>& warnings) {
  const std::uint64_t last_id = std::max<std::uint64_t>(header.nodes, 1) - 1;
  std::map<std::uint64_t, bool> is_scale_up;  // by the ID of a switch
  std::vector<NodePtr> switches;
  while (switches.size() < header.switches) {
    const NodePtr word = words.next("the last switch's ID");
    const std::uint64_t id = Words::number_in(*word, "a switch's ID", last_id);
    is_scale_up.emplace(id, switches.size() < header.scale_up_switches);
    switches.push_back(node_name('s', id, word->where));
  }
  std::vector<NodePtr> links;
  std::vector<NodePtr> scale_up_links;
  for (std::uint64_t row = 0; row < header.links; ++row) {
    bool scales_up = false;
    const auto next_end = [&] {
      const NodePtr word = words.next("the last link's ends");
      const std::uint64_t id = Words::number_in(*word, "a node's ID", last_id);
      const auto found = is_scale_up.find(id);
      scales_up = scales_up || (found != is_scale_up.end() && found->second);
      return node_name(found != is_scale_up.end() ? 's' : 'h', id, word->where);
    };
    const std::vector<NodePtr> ends{next_end(), next_end()};
    (scales_up ? scale_up_links : links)
        .push_back(map_node({{"between", list_node(ends, ends[0]->where)},
                             {"rate", link_rate(words.next("a link's rate"))},
                             {"delay", words.next("a link's delay")}}));
    const NodePtr error_rate = words.next("a link's error rate");
    if (probability().read(*error_rate, {}) != 0)
      error_rate->fail(
          "links have no error rate of their own; write 0 here, and add a 'drop' fault with a probability");
  }
  links.insert(links.end(), scale_up_links.begin(), scale_up_links.end());
  words.warn_of_further_rows(header.links, "link", warnings);
  const Location whole = Location::whole(file.name);
  return map_node({{"switches", list_node(switches, whole)}, {"links", list_node(links, whole)}});
}

}  // namespace

NodePtr hpcc_topology(const IncludedFile& file, std::vector<Remark>& warnings) {
  return read_as(FileFormat::kHpccTopology, file, [&] {
    Words words(file);
    TopologyHeader header{.nodes = words.number("the number of nodes", kMostHosts + kMostSwitches)};
    header.switches = words.number("the number of switches", header.nodes);
    // PowerTCP's first line has a fourth number. Its second line, like HPCC's, lists all the switches.
    if (words.left_in_lines() == std::pair<std::size_t, std::size_t>(2, header.switches))
      words.number("the number of top-of-rack switches", header.switches);
    header.links = words.number("the number of links", kMostLinks);
    return read_switches_and_links(words, header, file, warnings);
  });
}

NodePtr simai_topology(const IncludedFile& file, std::vector<Remark>& warnings) {
  refuse_other_format(file, FileFormat::kSimaiTopology);
  Words words(file);
  TopologyHeader header{.nodes = words.number("the number of nodes", kMostHosts + kMostSwitches)};
  words.number("the number of GPUs in a server", kMostHosts);
  header.scale_up_switches = words.number("the number of NVSwitches", header.nodes);
  header.switches = header.scale_up_switches +
                    words.number("the number of other switches", header.nodes - header.scale_up_switches);
  header.links = words.number("the number of links", kMostLinks);
  words.next("the type of GPU");
  return read_switches_and_links(words, header, file, warnings);
}

std::vector<NodePtr> hpcc_flows(const IncludedFile& file, bool has_ports, std::vector<Remark>& warnings) {
  Words words(file);
  const auto next_host = [&words] {
    const NodePtr word = words.next("the last flow's hosts");
    return node_name('h', Words::number_in(*word, "a host's ID", UINT32_MAX), word->where);
  };
  std::vector<NodePtr> flows;
  for (const std::uint64_t count = words.number("the number of flows", kMostListedFlows);
       flows.size() < count;) {
    const NodePtr from = next_host();
    const NodePtr to = next_host();
    const NodePtr priority = words.next("a flow's priority");
    if (has_ports) words.number("a flow's port", UINT16_MAX);
    const NodePtr size = words.next("a flow's size");
    const NodePtr seconds = words.next("a flow's start");
    // A generator's floating point may have more digits than the clock has.
    std::string start = seconds->text;
    if (const std::size_t point = start.find('.');
        point != std::string::npos && start.find_first_of("eE") == std::string::npos)
      start.resize(std::min(start.size(), point + 13));
    flows.push_back(map_node({{"from", from},
                              {"to", to},
                              {"priority", priority},
                              {"size", size},
                              {"start", make_scalar(start + "s", seconds->where)}}));
  }
  words.warn_of_further_rows(flows.size(), "flow", warnings);
  return flows;
}

NodePtr hpcc_flow_sizes(const IncludedFile& file) {
  Words words(file);
  std::vector<NodePtr> points;
  while (!words.at_end()) {
    const NodePtr size = words.next("a size");
    points.push_back(list_node({size, words.next("the last size's share")}, size->where));
  }
  return list_node(points, Location::whole(file.name));
}

}  // namespace rdmasim::scenarios
