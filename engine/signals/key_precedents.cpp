#include "engine/signals/key_precedents.hpp"

#include <array>

#include "engine/base/random.hpp"
#include "engine/encode/blocks.hpp"

namespace precedent {

namespace {

constexpr size_t kRowsAtOnce = 256;
constexpr uint32_t kEnoughEqual = 8;

}  // namespace

KeyPrecedents::KeyPrecedents(const SignalList& list, const SharedStorage& storage) : storage_(storage) {
  for (size_t column = 0; column < list.columns().size(); ++column) {
    // A hashed value would make the graph depend on the hashing key.
    const AttributeSpec& spec = list.columns()[column];
    if (spec.kind == AttributeSpec::Kind::kCategory && !spec.hashed)
      encoded_.push_back(static_cast<uint16_t>(Attempt::kFirstColumn + column));
  }
}

void KeyPrecedents::scan(const SeenAttempts& seen, std::span<const uint16_t> compared, Rows rows, Found& found) {
  constexpr uint32_t kDiffers = 2;
  constexpr int32_t kMostForAmount = 4;
  constexpr uint32_t kNoPrecedent = 1 << 16;
  distances_.assign(rows.until - rows.from, 0);
  uint32_t* const distances = distances_.data();
  const auto add = [&](size_t cell, auto distance_to) {
    const std::span<const uint32_t> column = seen.cells(cell, rows.from, rows.until);
    for (size_t i = 0; i < column.size(); ++i) distances[i] += distance_to(column[i]);
    return !column.empty();
  };
  add(Attempt::kAmount, [own = amount_bucket(seen.attempt.cells[Attempt::kAmount])](uint32_t other) {
    return static_cast<uint32_t>(std::min(std::abs(amount_bucket(other) - own), int32_t{kMostForAmount}));
  });
  add(Attempt::kFlags, [](uint32_t flags) { return (flags & Attempt::kFraud) * kNoPrecedent; });
  uint32_t from_all = 0;  // For columns that no row has.
  for (const uint16_t cell : compared) {
    if (!add(cell,
             [own = seen.attempt.cells[cell]](uint32_t other) { return is_same_value(other, own) ? 0 : kDiffers; }))
      from_all += kDiffers;
  }
  uint32_t least = kNoPrecedent;
  for (const uint32_t distance : distances_) least = std::min(least, distance);
  if (least == kNoPrecedent) return;
  found.distance = std::min(found.distance, least + from_all);
  if (least + from_all == 0) found.equal += count_cells(distances_, [](uint32_t distance) { return distance == 0; });
}

void KeyPrecedents::scan_until_enough(const SeenAttempts& seen, std::span<const uint16_t> compared, Rows rows,
                                      Found& found) {
  while (rows.from < rows.until && found.equal < kEnoughEqual) {
    const size_t count = std::min(kRowsAtOnce, rows.until - rows.from);
    rows.until -= count;
    scan(seen, compared, {rows.until, rows.until + count}, found);
    found.searched += count;
  }
}

// Each value has a random direction, and the amount turns two wheels.
Vector KeyPrecedents::encode(const Attempt& attempt) {
  constexpr size_t kForAmount = 4;
  constexpr float kAmountLength = 5;
  std::array<float, kVectorChunk> sum{};
  for (const uint16_t cell : encoded_) {
    if (cell >= attempt.cells.size() || attempt.cells[cell] == 0) continue;
    const uint64_t signs = Random(uint64_t{cell} << 32 | attempt.cells[cell] | kNewValue).next();
    for (size_t i = kForAmount; i < sum.size(); ++i) sum[i] += (signs >> i & 1) != 0 ? 1.0F : -1.0F;
  }
  const double bucket = amount_bucket(attempt.cells[Attempt::kAmount]);
  for (size_t i = 0; i < kForAmount; i += 2) {
    const double angle = bucket / (i == 0 ? 1.5 : 7);
    sum[i] = kAmountLength * static_cast<float>(std::cos(angle));
    sum[i + 1] = kAmountLength * static_cast<float>(std::sin(angle));
  }
  normalise(sum);
  quantise(sum, vector_);
  return vector_;
}

// It is a function of the rows, so it needs no saving: one that is built afresh gives the same answers.
const VectorIndex* KeyPrecedents::graph_of(KeyMemory& memory, Rows rows) {
  if (rows.until <= rows.from) return nullptr;
  std::unique_ptr<KeyMemory::Index>& index = memory.index();
  if (index && (index->first != memory.stamp(rows.from) || index->vectors->size() > rows.until - rows.from))
    index.reset();
  if (!index) {
    std::unique_ptr<VectorIndex> vectors = storage_.graph_for(rows.until - rows.from);
    if (!vectors) return nullptr;
    index = std::make_unique<KeyMemory::Index>(KeyMemory::Index{std::move(vectors), memory.stamp(rows.from)});
  }
  VectorIndex& vectors = *index->vectors;
  for (size_t row = rows.from + vectors.size(); row < rows.until; ++row) {
    memory.read(row, row_);
    vectors.add(encode(row_));
  }
  vectors.extend_graph(vectors.size());
  index->last = memory.stamp(rows.until - 1);
  return &vectors;
}

KeyPrecedents::Found KeyPrecedents::search(KeyMemory& memory, const SeenAttempts& seen,
                                           std::span<const uint16_t> compared, int64_t oldest_ms, int64_t maturity_ms) {
  constexpr int64_t kWeekMs = 7 * kDayMs;
  Found found;
  const size_t latest = seen.matured - std::min(kRowsAtOnce, seen.matured - seen.first);
  scan_until_enough(seen, compared, {latest, seen.matured}, found);
  if (latest == seen.first || found.equal >= kEnoughEqual) return found;
  // The graph's start moves a week at a time, because that rebuilds it.
  const int64_t newest_ms = memory.times().back();
  const int64_t start_ms =
      floor_div(std::max(oldest_ms, newest_ms - KeyMemory::kSeenMs) + kWeekMs - 1, kWeekMs) * kWeekMs;
  const Rows indexed{memory.until(start_ms - 1), memory.until(newest_ms - maturity_ms)};
  const VectorIndex* graph = indexed.from < latest ? graph_of(memory, indexed) : nullptr;
  if (graph == nullptr) {
    scan_until_enough(seen, compared, {seen.first, latest}, found);
    return found;
  }
  scan_until_enough(seen, compared, {std::max(seen.first, indexed.until), latest}, found);
  if (found.equal >= kEnoughEqual) return found;
  const auto vouches = [&](uint32_t slot) {
    const size_t row = indexed.from + slot;
    return row >= seen.first && row < latest && !seen.has_flag(row, Attempt::kFraud);
  };
  graph->search(encode(seen.attempt), kEnoughEqual, vouches, neighbours_);
  for (const Neighbour neighbour : neighbours_) {
    const size_t row = indexed.from + neighbour.slot;
    scan(seen, compared, {row, row + 1}, found);
    found.searched = seen.matured - row;
    if (found.equal == kEnoughEqual) return found;
  }
  found.searched = seen.matured - std::max(seen.first, indexed.from);
  scan_until_enough(seen, compared, {seen.first, indexed.from}, found);
  return found;
}

}  // namespace precedent
