#include "store/disk/briefs.hpp"

#include <algorithm>

#include "store/format/bytes.hpp"

namespace precedent {

void Briefs::add(uint64_t position, std::string_view bytes) {
  if (!bytes.empty()) ends_.emplace_back(position, text_.append(bytes).size());
}

std::string_view Briefs::at(uint64_t position, size_t slot) const {
  const bool in_slot = slot < ends_.size() && ends_[slot].first == position;
  const auto found = in_slot ? ends_.begin() + static_cast<ptrdiff_t>(slot)
                             : std::ranges::lower_bound(ends_, position, {}, &End::first);
  if (found == ends_.end() || found->first != position) return {};
  const size_t start = found == ends_.begin() ? 0 : std::prev(found)->second;
  return std::string_view(text_).substr(start, found->second - start);
}

std::string Briefs::encode(const Charge& charge) {
  constexpr size_t kNumberBytes = 12;
  std::string bytes;
  bytes.reserve(kNumberBytes + charge.id.size());
  Writer out(bytes);
  out.integer(charge.amount.ticks);
  out.text(charge.id);
  return bytes;
}

Brief Briefs::decode(std::string_view bytes) {
  Reader in(bytes);
  const Amount amount{in.integer()};
  return {std::string(in.text()), amount};
}

}  // namespace precedent
