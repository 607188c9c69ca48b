#pragma once

#include <cstdint>

#include "engine/recall/storage.hpp"

// The latest charges that were labelled fraud, on any card.
namespace precedent::known_frauds {

// Adds the charge if its label is fraud, and otherwise withdraws it.
void update(SharedStorage& shared, Entry entry, Vector vector);

// Drops the oldest when there are too many, and builds the graph over the newest. Called every Engine::kStepCharges
// charges.
void maintain(SharedStorage& shared);

}  // namespace precedent::known_frauds
