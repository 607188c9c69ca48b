#pragma once

#include <string>
#include <string_view>

#include "engine/recall/shared_change.hpp"

namespace precedent::codec {

std::string encode_change(const SharedChange& change);
// Throws DamageError.
SharedChange decode_change(std::string_view bytes);

}  // namespace precedent::codec
