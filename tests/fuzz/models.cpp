#include <cmath>
#include <string_view>

#include "api/input/config/model_file.hpp"
#include "tests/fuzz/target.hpp"

namespace precedent::fuzz {

void run(std::string_view input) {
  const Model model = model_from_json(input, "model.json");
  for (const float value : {kMissing, 0.0F, 1.0F, 50.0F}) {
    Signals signals;
    signals.values.fill(value);
    model.weigh(signals);
    require(std::isfinite(model.score(signals)) && model.score(signals) >= 0);
    model.contributions(signals);
  }
}

}  // namespace precedent::fuzz
