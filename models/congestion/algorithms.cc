#include <algorithm>

#include "models/congestion/control.h"
#include "sim/invariant.h"

namespace rdmasim::congestion {

const Algorithm& dcqcn();
const Algorithm& dctcp();
const Algorithm& hpcc();
const Algorithm& nscc();
const Algorithm& timely();

std::span<const Algorithm* const> algorithms() {
  static const Algorithm* const all[] = {&dcqcn(), &timely(), &hpcc(), &dctcp(), &nscc()};
  return all;
}

std::uint64_t Settings::get(std::string_view parameter) const {
  const auto found = std::ranges::find(algorithm->parameters, parameter, &Parameter::name);
  sim::invariant(found != algorithm->parameters.end(),
                 "a congestion control asked for a parameter that it lacks");
  return values.at(static_cast<std::size_t>(found - algorithm->parameters.begin()));
}

}  // namespace rdmasim::congestion
