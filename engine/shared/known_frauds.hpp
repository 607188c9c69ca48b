#pragma once

#include <cstdint>

#include "engine/recall/storage.hpp"

// The latest charges that were labelled fraud, on any card.
namespace precedent::known_frauds {

// Adds the charge if its label is fraud, and otherwise withdraws it.
void update(SharedStorage& shared, Entry entry, Vector vector);

}  // namespace precedent::known_frauds
