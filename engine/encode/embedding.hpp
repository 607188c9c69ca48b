#pragma once

#include <span>
#include <string_view>

namespace precedent {

inline constexpr size_t kHashedDimension = 1024;

// The built-in embedder: words, their character trigrams, and whole clauses, each hashed to one component with a sign.
// A clause ties a value to its name, so that "age: 42" is not "weight: 42". Of unit length, or zero for no words.
void hashed_embedding(std::string_view text, std::span<float> out);

// A fixed random projection that keeps cosines, near enough. It is the same on every machine.
void project(std::span<const float> embedding, std::span<float> out);

}  // namespace precedent
