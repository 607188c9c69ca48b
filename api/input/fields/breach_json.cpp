#include "api/input/fields/breach_json.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "api/input/fields/clock.hpp"

namespace precedent {

Json breaches_json(std::span<const FoundBreach> breaches) {
  const auto tenths = [](float value) { return std::round(value * 10.0) / 10; };
  Json list = Json::array();
  for (const FoundBreach& found : breaches) {
    const Breach& breach = found.breach;
    list.push_back({{"merchant", found.merchant},
                    {"merchant_name", found.merchant_name},
                    {"first_day", to_iso_date(breach.from_day * kDayMs)},
                    {"last_day", to_iso_date((breach.until_day - 1) * kDayMs)},
                    {"cards", breach.cards},
                    {"defrauded", breach.victims},
                    {"expected", tenths(breach.expected)},
                    {"evidence", tenths(breach.evidence)},
                    {"exposed", found.exposed_ids}});
  }
  return {{"breaches", list}};
}

}  // namespace precedent
