#include "api/offline/breaches/breach_report.hpp"

#include <fmt/format.h>

#include "api/input/fields/clock.hpp"
#include "api/input/fields/names.hpp"
#include "api/input/files/csv.hpp"
#include "api/offline/report/text_table.hpp"
#include "engine/base/text.hpp"

namespace precedent {

std::string describe(std::span<const FoundBreach> breaches) {
  if (breaches.empty()) return "No merchant's customers were defrauded more often than chance explains.\n";
  Cells rows{{"merchant", "", "from", "to", "cards", "defrauded", "by chance", "evidence", "still exposed"}};
  for (const FoundBreach& found : breaches) {
    const Breach& breach = found.breach;
    rows.push_back({on_one_line(found.merchant, 40), printable(found.merchant_name, 28),
                    to_iso_date(breach.from_day * kDayMs), to_iso_date((breach.until_day - 1) * kDayMs),
                    with_commas(breach.cards), with_commas(breach.victims), fmt::format("{:.1f}", breach.expected),
                    fmt::format("{:.1f}", breach.evidence), with_commas(found.exposed.size())});
  }
  return "Merchants whose customers were defrauded afterwards, beyond chance:\n\n" + text_table(rows, "llllrrrrr");
}

std::string exposed_charges(std::span<const FoundBreach> breaches) {
  std::string out = "rank,merchant,merchant_name,id\n";
  for (size_t i = 0; i < breaches.size(); ++i) {
    for (const std::string& id : breaches[i].exposed_ids) {
      out += std::to_string(i + 1);
      for (const std::string* cell : {&breaches[i].merchant, &breaches[i].merchant_name, &id})
        append_csv_text(out += ',', *cell);
      out += '\n';
    }
  }
  return out;
}

}  // namespace precedent
