#pragma once

#include <string>

#include "api/evaluate/evaluation.hpp"

namespace precedent {

// The same figures three ways.
struct EvaluationReport {
  std::string json;
  std::string text;
  std::string html;
};

EvaluationReport report_on(const Evaluation& evaluation);

}  // namespace precedent
