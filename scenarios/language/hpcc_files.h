#pragma once

#include <vector>

#include "scenarios/language/included_files.h"

// Turns the text files of the HPCC ns-3 simulator, and of its forks PowerTCP, ConWeave and SimAI, into
// scenario nodes. Each value keeps its location in the file.
namespace rdmasim::scenarios {

// {switches, links}.
NodePtr hpcc_topology(const IncludedFile& file, std::vector<Remark>& warnings);
// The same. Each host's link to its NVSwitch comes after its other one, and so gets port 2.
NodePtr simai_topology(const IncludedFile& file, std::vector<Remark>& warnings);
// Entries of `traffic`. ConWeave's rows have no port.
std::vector<NodePtr> hpcc_flows(const IncludedFile& file, bool has_ports, std::vector<Remark>& warnings);
// A list of [size, cumulative share].
NodePtr hpcc_flow_sizes(const IncludedFile& file);

}  // namespace rdmasim::scenarios
