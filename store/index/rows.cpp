#include "store/index/rows.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "store/index/kernels.hpp"

namespace precedent {

int32_t Rows::half_of(Vector vector) { return kernels::dot(vector.data(), vector.data(), vector.size()) / 2; }

void Rows::reshape(size_t capacity, size_t stride) {
  std::unique_ptr<int16_t, Release> block(
      static_cast<int16_t*>(::operator new(capacity * stride * sizeof(int16_t), kCacheLine)));
  if (stride == stride_) std::copy_n(block_.get(), size() * stride, block.get());
  for (uint32_t slot = 0; stride != stride_ && slot < size(); ++slot) {
    std::fill_n(std::ranges::copy(at(slot), block.get() + slot * stride).out, stride - stride_, 0);
  }
  block_ = std::move(block);
  capacity_ = capacity;
  stride_ = stride;
}

void Rows::reserve(size_t slots, size_t width) {
  reshape(std::max(slots, capacity_), std::max(stride_, width));
  halves_.reserve(capacity_);
}

void Rows::add(Vector vector) {
  if (size() == capacity_) reserve(size() + size() / 8 + 4, vector.size());
  if (vector.size() > stride_) reserve(capacity_, vector.size());
  halves_.push_back(kBlank);
  replace(static_cast<uint32_t>(size() - 1), vector);
}

void Rows::replace(uint32_t slot, Vector vector) {
  if (vector.size() > stride_) reserve(capacity_, vector.size());
  std::fill_n(std::ranges::copy(vector, block_.get() + slot * stride_).out, stride_ - vector.size(), 0);
  const int32_t half = half_of(vector);
  halves_[slot] = half == 0 ? kBlank : half;
}

void Rows::keep(std::span<const uint32_t> slots) {
  Rows kept;
  if (!slots.empty()) kept.reshape(slots.size(), stride_);
  for (const uint32_t slot : slots) kept.add(at(slot));
  *this = std::move(kept);
}

int32_t Rows::closeness(Vector query, uint32_t slot) const {
  return kernels::dot(query.data(), at(slot).data(), std::min(query.size(), stride_)) - halves_[slot];
}

void Rows::scan(Vector query, uint32_t first, size_t count, SlotFilter wanted, std::vector<Hit>& out) const {
  constexpr size_t kSpare = 8;  // Near slots that the filter may turn down before the slower search is needed.
  constexpr size_t kMostToSort = 128;
  thread_local std::vector<int32_t> values;
  thread_local std::vector<uint32_t> listed;
  const size_t rows = size() - first;
  out.clear();
  if (rows == 0) return;
  if (values.size() < rows + kernels::kSlack) {
    values.resize(2 * rows + kernels::kSlack);
    listed.resize(values.size());
  }
  kernels::closeness(query.first(std::min(query.size(), stride_)), at(first).data(), stride_,
                     std::span(halves_).subspan(first), values.data());
  const auto is_wanted = [&](uint32_t row) { return values[row] != -kBlank && wanted(first + row); };

  const size_t listed_count = kernels::shortlist(values.data(), rows, count + kSpare, listed.data());
  if (listed_count <= kMostToSort) {
    std::array<Hit, kMostToSort + kernels::kSlack> hits;
    size_t found = 0;
    for (const uint32_t row : std::span(listed).first(listed_count)) {
      hits[found] = hit_of(values[row], first + row);
      found += static_cast<size_t>(is_wanted(row));
    }
    if (found >= count || listed_count == rows) {
      out.resize(found);
      kernels::sort_descending(hits.data(), found, out.data());
      out.resize(std::min(found, count));
      return;
    }
  }
  for (auto row = static_cast<uint32_t>(rows); row-- > 0;) {
    const Hit hit = hit_of(values[row], first + row);
    if ((out.size() == count && hit < out.back()) || !is_wanted(row)) continue;
    if (out.size() == count) out.pop_back();
    out.insert(std::ranges::upper_bound(out, hit, std::greater<>()), hit);
  }
}

}  // namespace precedent
