#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/charge/charge.hpp"
#include "engine/encode/column_kind.hpp"

namespace precedent {

// Turns a row into one vector. It keeps a cache, so each thread needs its own.
class Encoder {
 public:
  explicit Encoder(const EncoderSpec& spec);

  // The components in use, before padding.
  size_t width() const { return vector_.size(); }

  // The weighted blocks, side by side. Valid until the next call; throws FieldError for a value of the wrong type.
  std::span<float> blocks(const Charge& charge);

  // The same at unit length, or all zero if the row has none of the columns.
  std::span<const float> encode(const Charge& charge);

  // Throws what `encode` would, for much less work.
  void check(const Charge& charge) const;

  // The text that a text column embeds. Empty if the row has none.
  std::string text_of(size_t column, const Charge& charge) const;
  // That text's embedding, projected and not yet centred. Empty if there is none. Valid until the next call.
  std::span<const float> embedding_of(size_t column, const Charge& charge);
  // The name of a column whose text the last encoded row had no embedding for. Empty if there was none.
  std::string_view unembedded() const { return unembedded_; }

 private:
  struct Block {
    std::unique_ptr<BlockEncoder> encoder;
    size_t width = 0;
  };

  // Empty unless it is of the right size.
  std::span<const float> attached_to(size_t column, const Charge& charge) const;

  std::vector<Block> blocks_;

  std::vector<float> vector_;
  std::string_view unembedded_;
};

}  // namespace precedent
