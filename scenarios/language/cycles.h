#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Finds things that wait for one another.
namespace rdmasim::scenarios {

// Item i waits for the items in `prerequisites[i]`. Returns the members of a cycle, each waiting for the
// next, or nothing if there is none.
std::vector<std::uint32_t> find_cycle(const std::vector<std::vector<std::uint32_t>>& prerequisites);

// "'a' waits for 'b', which waits for 'a', so it can never start".
std::string describe_cycle(const std::vector<std::uint32_t>& cycle,
                           const std::function<std::string_view(std::uint32_t)>& name_of);

}  // namespace rdmasim::scenarios
