#pragma once

#include <string>

#include <rocksdb/db.h>

#include "store/disk/changes.hpp"

namespace precedent {

// Visits the stored keys in a range. `last`, if it is given, gets the last key that was visited.
rocksdb::Status scan_range(rocksdb::DB& db, rocksdb::ReadOptions options, const Changes::Range& range,
                           Changes::Visitor visit, std::string* last = nullptr);

// The same upwards, going round each damaged block. What other files hold between that block's keys is still visited,
// though the block may have had something newer. Each block is reported to `on_damage`, and any other failure returned.
rocksdb::Status scan_round_damage(rocksdb::DB& db, const rocksdb::ReadOptions& options, const Changes::Range& range,
                                  Changes::Visitor visit, FunctionRef<void(const rocksdb::Status&)> on_damage);

}  // namespace precedent
