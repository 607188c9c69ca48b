#pragma once

#include <string>

#include "api/offline/evaluate/evaluation.hpp"

namespace precedent {

// The same figures three ways.
struct Report {
  std::string json;
  std::string text;
  std::string html;
};

Report report_on(const Evaluation& evaluation);

}  // namespace precedent
