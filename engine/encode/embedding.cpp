#include "engine/encode/embedding.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "engine/base/hash.hpp"
#include "engine/base/random.hpp"
#include "engine/base/text.hpp"
#include "engine/encode/blocks.hpp"

namespace precedent {
namespace {

enum class Feature : uint8_t { kWord, kTrigram, kClause };

void add_feature(Feature feature, std::string_view text, float weight, std::span<float> out) {
  const uint64_t hash = quick_hash(text, static_cast<uint64_t>(feature));
  out[(hash >> 1) % out.size()] += (hash & 1) != 0 ? weight : -weight;
}

// A number in a descriptor is mostly a branch or a receipt, so it counts for less, and similar digits do not make two
// numbers alike.
void add_word(std::string_view word, std::span<float> out) {
  constexpr float kNumberWeight = 0.5;
  if (plain_number(word)) return add_feature(Feature::kWord, word, kNumberWeight, out);
  add_feature(Feature::kWord, word, 1, out);
  const std::string padded = "<" + std::string(word) + ">";
  const float weight = 1 / std::sqrt(static_cast<float>(word.size()));
  for (size_t i = 0; i < word.size(); ++i)
    add_feature(Feature::kTrigram, std::string_view(padded).substr(i, 3), weight, out);
}

}  // namespace

void hashed_embedding(std::string_view text, std::span<float> out) {
  constexpr float kNamedValueWeight = 4;
  std::ranges::fill(out, 0.0F);
  const std::string letters = folded(text) + "\n";
  const auto is_digit = [&](size_t i) { return letters[i] >= '0' && letters[i] <= '9'; };
  const auto in_word = [&](size_t i) {
    if (letters[i] == '.') return i > 0 && is_digit(i - 1) && is_digit(i + 1);
    return is_digit(i) || (letters[i] >= 'a' && letters[i] <= 'z') || static_cast<unsigned char>(letters[i]) >= 0x80;
  };
  size_t word_start = 0;
  size_t clause_start = 0;
  for (size_t i = 0; i < letters.size(); ++i) {
    if (in_word(i)) continue;
    if (i > word_start) add_word(std::string_view(letters).substr(word_start, i - word_start), out);
    word_start = i + 1;
    if (std::string_view(".;,\n").find(letters[i]) == std::string_view::npos) continue;
    const std::string_view clause = trim(std::string_view(letters).substr(clause_start, i - clause_start));
    if (clause.find(": ") != std::string_view::npos) add_feature(Feature::kClause, clause, kNamedValueWeight, out);
    clause_start = i + 1;
  }
  normalise(out);
}

void project(std::span<const float> embedding, std::span<float> out) {
  std::ranges::fill(out, 0.0F);
  const float scale = 1 / std::sqrt(static_cast<float>(out.size()));
  for (size_t from = 0; from < embedding.size(); ++from) {
    if (embedding[from] == 0) continue;
    Random random(Random(from).next());
    uint64_t signs = 0;
    for (size_t to = 0; to < out.size(); ++to) {
      signs = to % 64 == 0 ? random.next() : signs >> 1;
      out[to] += ((signs & 1) != 0 ? scale : -scale) * embedding[from];
    }
  }
}

}  // namespace precedent
