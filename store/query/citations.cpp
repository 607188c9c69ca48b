#include "store/query/citations.hpp"

#include <algorithm>
#include <string_view>

namespace precedent {

Cited Cited::by(const Record& record, const RecordTable& records, const StoredMemory* card) {
  const auto read = [&](const Citation& citation) { return records.summary_at({citation.time_ms, citation.sequence}); };
  Cited cited;
  cited.precedents.reserve(record.answer.precedents.size());
  for (const Citation& citation : record.answer.precedents) {
    std::optional<ChargeSummary> summary = card != nullptr ? card->summary(citation.sequence) : std::nullopt;
    cited.precedents.push_back(summary ? std::move(summary) : read(citation));
  }
  std::ranges::transform(record.answer.similar_frauds, std::back_inserter(cited.similar_frauds), read);
  return cited;
}

}  // namespace precedent
