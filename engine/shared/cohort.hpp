#pragma once

#include <cstdint>

#include "engine/recall/storage.hpp"

// The cohort is a rolling sample of all cards' charges: the past that a new card borrows. It is sampled by sequence
// number, so neither threads nor the hashing key can change who is in it.
namespace precedent::cohort {

void offer(SharedStorage& shared, const Entry& entry, Vector vector);

// Thins the sample when it is full and builds a little more of its graph. Called every Engine::kStepCharges charges.
void maintain(SharedStorage& shared);

}  // namespace precedent::cohort
