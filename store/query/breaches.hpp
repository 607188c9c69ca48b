#pragma once

#include <vector>

#include "engine/breaches/ranking.hpp"
#include "store/disk/database.hpp"

namespace precedent {

// The breaches that the labels so far show in the merchants' memories, with their merchants and exposed charges named.
std::vector<FoundBreach> find_breaches(Database& database);

}  // namespace precedent
