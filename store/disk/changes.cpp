#include "store/disk/changes.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <iterator>

namespace precedent {
namespace {

template <class Iterator, class Before>
void merge_changes(Iterator next, Iterator end, Before before, FunctionRef<void(Changes::Visitor)> below,
                   Changes::Visitor visit) {
  bool going = true;
  const auto take = [&] {
    const auto& [key, value] = *next++;
    going = !value || visit(key, *value);
  };
  below([&](std::string_view key, std::string_view value) {
    while (going && next != end && before(next->first, key)) take();
    if (going && next != end && next->first == key) {
      take();
    } else if (going) {
      going = visit(key, value);
    }
    return going;
  });
  while (going && next != end) take();
}

}  // namespace

std::string_view Changes::keep(std::string_view bytes) {
  if (bytes.empty()) return "";
  bytes_ += bytes.size();
  return {static_cast<const char*>(std::memcpy(arena_.allocate(bytes.size(), 1), bytes.data(), bytes.size())),
          bytes.size()};
}

void Changes::set(std::string_view key, Value value) {
  by_key_.insert_or_assign(keep(key), value ? Value(keep(*value)) : std::nullopt);
}

void Changes::clear() {
  by_key_.clear();
  arena_.release();
  bytes_ = 0;
}

void Changes::overlay(const Range& range, FunctionRef<void(Visitor)> below, Visitor visit) const {
  if (!range.until.empty() && range.until <= range.from) return;
  const auto first = by_key_.lower_bound(range.from);
  const auto last = range.until.empty() ? by_key_.end() : by_key_.lower_bound(range.until);
  if (!range.backwards) return merge_changes(first, last, std::less<>(), below, visit);
  merge_changes(std::reverse_iterator(last), std::reverse_iterator(first), std::greater<>(), below, visit);
}

}  // namespace precedent
