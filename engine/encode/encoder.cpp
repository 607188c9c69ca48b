#include "engine/encode/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/spelling.hpp"
#include "engine/encode/embedding.hpp"

namespace precedent {
namespace {

constexpr size_t kCachedIdentities = 16'384;

// How far round its cycle a value is, in turns.
std::optional<double> phase(const ColumnSpec& spec, const Column& column, const Charge& charge) {
  if (!column.is_time()) {
    const std::optional<double> value = column.number(charge);
    return value ? std::optional(std::fmod(*value, spec.period) / spec.period) : std::nullopt;
  }
  const int64_t period_ms = std::max<int64_t>(1, std::llround(spec.period * kSecondMs));
  if (!charge.has_time || (!charge.time.has_hour && period_ms <= kDayMs)) return std::nullopt;
  const int64_t local_ms = charge.time.local_ms() + (charge.time.has_hour ? 0 : kDayMs / 2);
  return static_cast<double>(floor_mod(local_ms, period_ms)) / static_cast<double>(period_ms);
}

}  // namespace

Encoder::Encoder(const EncoderSpec& spec) : vector_(spec.width()) {
  for (const ColumnSpec& column : spec.columns) {
    blocks_.push_back({column, Column(column.name), SmoothScale(column.size, column.bandwidth, column.unit)});
    for (size_t i = 0; i < column.values.size(); ++i)
      blocks_.back().positions.emplace(tag_of(standard_attribute(column.values[i])), i);
    if (column.wording.empty()) continue;
    for (const std::string& source : blocks_.back().wording.emplace(column.wording).columns())
      blocks_.back().sources.emplace_back(source);
  }
}

std::span<const float> Encoder::vector_of(Block& block, std::string_view value) {
  const size_t size = block.spec.size;
  if (block.cached_tags.empty()) {
    block.cached_tags.resize(std::min(kCachedIdentities, kCachedIdentities * 32 / size));
    block.cached_vectors.resize(block.cached_tags.size() * size);
  }
  const uint64_t tag = tag_of(value);
  const size_t line = (tag >> 32) * block.cached_tags.size() >> 32;
  const std::span<float> vector = std::span(block.cached_vectors).subspan(line * size, size);
  if (std::exchange(block.cached_tags[line], tag) == tag) return vector;
  if (block.spec.kind == Kind::kText) {
    std::array<float, kHashedDimension> embedding;
    hashed_embedding(value, embedding);
    project(embedding, vector);
  } else {
    identity_vector(block.column.name(), folded(value), vector);
  }
  return vector;
}

std::string Encoder::text_of(size_t column, const Charge& charge) const {
  const Block& block = blocks_[column];
  std::string spare;
  if (!block.wording) return std::string(trim(block.column.text(charge, spare)));
  return block.wording->render([&](size_t source) { return block.sources[source].text(charge, spare); });
}

std::span<const float> Encoder::embedding_of(size_t column, const Charge& charge) {
  Block& block = blocks_[column];
  const std::string text = text_of(column, charge);
  if (text.empty()) return {};
  if (block.spec.embedder.empty()) return vector_of(block, text);
  const std::vector<std::vector<float>>& attached = charge.embeddings.by_column;
  if (column < attached.size() && attached[column].size() == block.spec.size) return attached[column];
  unembedded_ = block.column.name();
  return {};
}

// A language model puts all texts in one narrow cone. Until its middle is taken away, every text is like every other.
void Encoder::fill_text(size_t column, const Charge& charge, std::span<float> out) {
  const std::span<const float> embedding = embedding_of(column, charge);
  const std::vector<float>& mean = blocks_[column].spec.mean;
  for (size_t i = 0; i < embedding.size(); ++i) out[i] = embedding[i] - (mean.empty() ? 0 : mean[i]);
  if (!embedding.empty()) normalise(out);
}

// An ordinal's place in [0, 1].
std::optional<double> Encoder::rank(const Block& block, const Charge& charge) {
  const ColumnSpec& spec = block.spec;
  if (spec.values.empty()) {
    const std::optional<double> value = block.column.number(charge);
    if (!value) return std::nullopt;
    return (std::clamp(*value, spec.min, spec.max) - spec.min) / (spec.max - spec.min);
  }
  std::string spare;
  const uint64_t tag = tag_of(block.column.text(charge, spare));
  if (tag == 0) return std::nullopt;
  const auto level = block.positions.find(tag);
  if (level == block.positions.end()) throw FieldError(block.column.name(), "is not one of the configured values");
  return static_cast<double>(level->second) / static_cast<double>(spec.values.size() - 1);
}

void Encoder::fill(Block& block, const Charge& charge, std::span<float> out) {
  const ColumnSpec& spec = block.spec;
  std::string spare;
  switch (spec.kind) {
    case Kind::kIdentity:
      if (const std::string_view value = trim(block.column.text(charge, spare)); !value.empty()) {
        std::ranges::copy(vector_of(block, value), out.begin());
      }
      break;
    case Kind::kCategory:
      if (const auto found = block.positions.find(tag_of(block.column.text(charge, spare)));
          found != block.positions.end()) {
        out[found->second] = 1;
      }
      break;
    case Kind::kMagnitude:
      if (const std::optional<double> value = block.column.number(charge)) {
        // A refund is most like the purchase that it returns.
        const double size = !block.column.is_attribute() && block.column.name() == "amount" ? std::abs(*value) : *value;
        if (spec.edges.empty()) {
          block.smooth.encode(size, out);
        } else {
          out[static_cast<size_t>(std::ranges::upper_bound(spec.edges, size) - spec.edges.begin())] = 1;
        }
      }
      break;
    case Kind::kOrdinal:
      out[0] = static_cast<float>(rank(block, charge).value_or(0));
      break;
    case Kind::kBoolean:
      out[0] = block.column.boolean(charge).value_or(false) ? 1 : 0;
      break;
    case Kind::kCycle:
      if (const std::optional<double> turns = phase(spec, block.column, charge)) {
        out[0] = static_cast<float>(std::sin(2 * std::numbers::pi * *turns));
        out[1] = static_cast<float>(std::cos(2 * std::numbers::pi * *turns));
      }
      break;
    case Kind::kText:
      break;
    case Kind::kSet: {
      // Sorted, so that neither order nor repeats change the sum.
      std::vector<std::string> members;
      for (const std::string_view member : split(block.column.text(charge, spare), spec.separators)) {
        if (!trim(member).empty()) members.push_back(folded(member));
      }
      std::ranges::sort(members);
      members.erase(std::unique(members.begin(), members.end()), members.end());
      for (const std::string& member : members) {
        std::ranges::transform(vector_of(block, member), out, out.begin(), std::plus<>());
      }
      normalise(out);
      break;
    }
  }
}

std::span<float> Encoder::blocks(const Charge& charge) {
  std::ranges::fill(vector_, 0.0F);
  std::span<float> rest = vector_;
  unembedded_ = {};
  for (Block& block : blocks_) {
    const std::span<float> out = rest.first(block.spec.width());
    fill(block, charge, out);
    if (block.spec.kind == Kind::kText) fill_text(static_cast<size_t>(&block - blocks_.data()), charge, out);
    const auto weight = static_cast<float>(block.spec.weight);
    for (float& component : out) component *= weight;
    rest = rest.subspan(out.size());
  }
  return vector_;
}

std::span<const float> Encoder::encode(const Charge& charge) {
  normalise(blocks(charge));
  return vector_;
}

void Encoder::check(const Charge& charge) const {
  for (const Block& block : blocks_) {
    const Kind kind = block.spec.kind;
    if (kind == Kind::kMagnitude || kind == Kind::kCycle) block.column.number(charge);
    if (kind == Kind::kBoolean) block.column.boolean(charge);
    if (kind == Kind::kOrdinal) rank(block, charge);
  }
}

}  // namespace precedent
