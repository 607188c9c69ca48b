#pragma once

#include "store/disk/database.hpp"

namespace rocksdb {
struct Options;
}  // namespace rocksdb

namespace precedent {

// How RocksDB is set up for this store's keys.
rocksdb::Options tuned_options(const DatabaseOptions& given);

}  // namespace precedent
