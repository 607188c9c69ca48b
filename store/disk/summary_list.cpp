#include "store/disk/summary_list.hpp"

#include <algorithm>

#include "engine/base/invariant.hpp"
#include "store/format/bytes.hpp"

namespace precedent {

void SummaryList::add(uint64_t position, std::string_view bytes) {
  invariant(ends_.empty() || position > ends_.back().first, "positions ascend in a list of summaries");
  if (!bytes.empty()) ends_.emplace_back(position, text_.append(bytes).size());
}

std::string_view SummaryList::at(uint64_t position, size_t slot) const {
  const bool in_slot = slot < ends_.size() && ends_[slot].first == position;
  const auto found = in_slot ? ends_.begin() + static_cast<ptrdiff_t>(slot)
                             : std::ranges::lower_bound(ends_, position, {}, &End::first);
  if (found == ends_.end() || found->first != position) return {};
  const size_t start = found == ends_.begin() ? 0 : std::prev(found)->second;
  return std::string_view(text_).substr(start, found->second - start);
}

std::string SummaryList::encode(const ChargeSummary& summary) {
  constexpr size_t kNumberBytes = 12;
  std::string bytes;
  bytes.reserve(kNumberBytes + summary.id.size());
  Writer out(bytes);
  out.integer(summary.amount.ticks);
  out.text(summary.id);
  return bytes;
}

ChargeSummary SummaryList::decode(std::string_view bytes) {
  Reader in(bytes);
  const Amount amount{in.integer()};
  return {std::string(in.text()), amount};
}

}  // namespace precedent
