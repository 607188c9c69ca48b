#pragma once

#include <string>

#include "api/compare/comparison.hpp"
#include "api/report/evaluation_report.hpp"

namespace precedent {

Report report_on(const Study& study, const std::string& target, const Comparison& comparison);

}  // namespace precedent
