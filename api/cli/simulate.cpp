#include "api/cli/common.hpp"
#include "api/offline/simulate/simulation.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {

void run_simulate(const Arguments& arguments) {
  constexpr size_t kMaxCardDays = 30'000'000;
  const Config config = configure(arguments);
  if (arguments.cards * arguments.days > kMaxCardDays) {
    throw InputError("--cards times --days is above the limit of " + with_commas(kMaxCardDays));
  }
  const int64_t start_day = floor_div(time_flag("--start", arguments.start, {}).value_or(0), kDayMs);
  Output out(arguments.out);
  simulate(
      {arguments.seed, arguments.cards, arguments.days, start_day, !arguments.no_coordinates, arguments.late_labels},
      [&](std::string_view row) { out.write(row); });
  out.finish();
}

}  // namespace precedent
