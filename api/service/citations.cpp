#include "api/service/citations.hpp"

#include <algorithm>
#include <string_view>

namespace precedent {

Cited Cited::by(const Record& record, const Ledger& ledger, const Briefs& at_hand) {
  const auto look_up = [&](const Citation& citation) -> std::optional<Brief> {
    if (const std::string_view bytes = at_hand.at(citation.sequence); !bytes.empty()) return Briefs::decode(bytes);
    const std::optional<Record> found = ledger.at({citation.time_ms, citation.sequence});
    return found ? std::optional(Brief{found->charge.id, found->charge.amount}) : std::nullopt;
  };
  Cited cited;
  std::ranges::transform(record.answer.precedents, std::back_inserter(cited.precedents), look_up);
  std::ranges::transform(record.answer.similar_frauds, std::back_inserter(cited.similar_frauds), look_up);
  return cited;
}

}  // namespace precedent
