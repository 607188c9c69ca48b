#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/base/function_ref.hpp"
#include "engine/charge/charge.hpp"
#include "store/disk/store_folder.hpp"

namespace precedent {

// Makes a stored charge's vector, with its amount converted at this rate.
using Encode = FunctionRef<void(Charge&, double rate, std::vector<int16_t>&)>;

// Gives every remembered charge a new vector, from its stored fields. The new database is built beside the old one and
// takes over in one rename, so an interrupted run leaves the store as it was. Returns the number of vectors.
size_t reencode(StoreFolder& folder, const std::string& encoder, Encode encode);

}  // namespace precedent
