#pragma once

#include <vector>

#include "engine/charge/answer.hpp"
#include "engine/recall/vector_index.hpp"
#include "store/disk/database.hpp"
#include "store/format/keys.hpp"

namespace precedent {

// Empty if its card no longer remembers it.
std::vector<int16_t> vector_of(const Database& database, const CardKey& owner, uint64_t sequence);

// The charges on other cards whose vectors are nearest to this charge's, nearest first. The work is bounded: it looks
// among the known frauds, the latest open alerts, and the charges made nearest in time.
std::vector<Citation> find_similar_charges(const Database& database, const CardKey& owner, Stamp charge,
                                           std::vector<int16_t> vector, size_t count);

}  // namespace precedent
