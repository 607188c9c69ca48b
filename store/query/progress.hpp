#pragma once

#include "engine/recall/storage.hpp"
#include "store/disk/database.hpp"
#include "store/format/keys.hpp"
#include "store/format/memory_codec.hpp"

namespace precedent {

// That of an empty store, if it has none.
inline Progress read_progress(const Database& database) {
  const std::optional<std::string> bytes = database.get(keys::kProgress);
  return bytes ? codec::decode_progress(*bytes) : Progress();
}

// True for a store that has never been given anything to keep.
inline bool holds_only_progress(const Database& database) {
  bool has_more = false;
  database.scan("", [&](std::string_view key, std::string_view /*value*/) {
    has_more = key != keys::kProgress;
    return !has_more;
  });
  return !has_more;
}

}  // namespace precedent
