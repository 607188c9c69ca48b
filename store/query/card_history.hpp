#pragma once

#include <cstdint>
#include <vector>

#include "engine/charge/record.hpp"
#include "store/disk/database.hpp"

namespace precedent {

// Up to `count` of a card's records from below a sequence, latest first.
std::vector<Record> latest_of_card(Database& database, const CardKeys& card, size_t count,
                                   uint64_t before = UINT64_MAX);

// A record among its card's others, latest first.
std::vector<Record> records_around(Database& database, const Record& record, size_t earlier, size_t later);

}  // namespace precedent
