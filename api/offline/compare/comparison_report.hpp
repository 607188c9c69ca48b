#pragma once

#include <string>

#include "api/offline/compare/comparison.hpp"
#include "api/offline/evaluate/evaluation_report.hpp"

namespace precedent {

Report report_on(const Study& study, const std::string& target, const Comparison& comparison);

}  // namespace precedent
