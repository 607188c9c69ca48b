#include "api/service/citations.hpp"

namespace precedent {

Cited Cited::by(const Record& record, const Ledger& ledger) {
  Cited cited;
  for (const Citation& own : record.answer.precedents)
    cited.precedents.push_back(ledger.of_card(record.charge.card, own.sequence));
  for (const Citation& other : record.answer.similar_frauds)
    cited.similar_frauds.push_back(ledger.at({other.time_ms, other.sequence}));
  return cited;
}

}  // namespace precedent
