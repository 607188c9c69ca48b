#include "api/service/citations.hpp"

#include <algorithm>
#include <string_view>

namespace precedent {

namespace {

Cited look_up_all(const Record& record, const Ledger& ledger, const StoredMemory* card) {
  const auto read = [&](const Citation& citation) {
    const std::optional<Record> found = ledger.readable_at({citation.time_ms, citation.sequence});
    return found ? std::optional(Brief{found->charge.id, found->charge.amount}) : std::nullopt;
  };
  Cited cited;
  cited.precedents.reserve(record.answer.precedents.size());
  for (const Citation& citation : record.answer.precedents) {
    std::optional<Brief> brief = card != nullptr ? card->brief(citation.sequence) : std::nullopt;
    cited.precedents.push_back(brief ? std::move(brief) : read(citation));
  }
  std::ranges::transform(record.answer.similar_frauds, std::back_inserter(cited.similar_frauds), read);
  return cited;
}

}  // namespace

Cited Cited::by(const Record& record, const Ledger& ledger) { return look_up_all(record, ledger, nullptr); }

Cited Cited::by(const Record& record, DiskStore& store) {
  return look_up_all(record, store.ledger(), store.cached(record.charge.card));
}

}  // namespace precedent
