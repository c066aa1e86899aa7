#pragma once

#include <string>
#include <vector>

#include "analysis/suites/suite.h"

namespace rdmasim::analysis {

std::string junit_xml(const std::vector<CaseResult>& results);

}  // namespace rdmasim::analysis
