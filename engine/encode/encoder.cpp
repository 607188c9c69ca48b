#include "engine/encode/encoder.hpp"

#include <algorithm>

#include "engine/encode/blocks.hpp"

namespace precedent {

Encoder::Encoder(const EncoderSpec& spec) : vector_(spec.width()) {
  for (const ColumnSpec& column : spec.columns) blocks_.push_back({column.kind->make(column), column.width()});
}

std::span<const float> Encoder::attached_to(size_t column, const Charge& charge) const {
  const std::vector<std::vector<float>>& attached = charge.embeddings.by_column;
  if (column >= attached.size() || attached[column].size() != blocks_[column].width) return {};
  return attached[column];
}

std::string Encoder::text_of(size_t column, const Charge& charge) const {
  return blocks_[column].encoder->text_of(charge);
}

std::span<const float> Encoder::embedding_of(size_t column, const Charge& charge) {
  return blocks_[column].encoder->embedding_of(charge, attached_to(column, charge));
}

std::span<float> Encoder::blocks(const Charge& charge) {
  std::ranges::fill(vector_, 0.0F);
  std::span<float> rest = vector_;
  unembedded_ = {};
  for (size_t column = 0; column < blocks_.size(); ++column) {
    BlockEncoder& block = *blocks_[column].encoder;
    const std::span<float> out = rest.first(blocks_[column].width);
    const std::span<const float> attached = attached_to(column, charge);
    block.encode(charge, attached, out);
    if (!block.spec().embedder.empty() && attached.empty() && !block.text_of(charge).empty())
      unembedded_ = block.column().name();
    const auto weight = static_cast<float>(block.spec().weight);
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
  for (const Block& block : blocks_) block.encoder->check(charge);
}

}  // namespace precedent
