#pragma once

#include <cstdint>
#include <string>

#include "store/disk/replica_state.hpp"
#include "store/format/bytes.hpp"

// What a record of the log holds, once it is decrypted. docs/store-format.md describes it.
namespace precedent {

// A record is written in the lowest format that can hold it, so that old and new programs can share a log until a new
// feature is used.
inline constexpr uint64_t kLogFormat = 1;

struct RecordHead {
  enum class Kind : uint8_t { kStart, kHeartbeat, kCommands };

  uint64_t cluster = 0;
  uint64_t format = kLogFormat;
  Kind kind = Kind::kCommands;

  void write(Writer& out) const {
    out.fixed(cluster);
    out.count(format);
    out.fixed(kind);
  }
  static RecordHead read(Reader& in) { return {in.fixed<uint64_t>(), in.count(), in.fixed<Kind>()}; }
};

// The log's first record. Any later one lost a race to be that, and is passed over.
struct LogStart {
  bool from_snapshot = false;  // The cluster began with a store that was not empty.
  SharedSettings settings;

  std::string record(uint64_t cluster) const {
    std::string bytes;
    Writer out(bytes);
    RecordHead{.cluster = cluster, .kind = RecordHead::Kind::kStart}.write(out);
    out.count(from_snapshot ? 1 : 0);
    write_settings(out, settings);
    return bytes;
  }
  static LogStart read(Reader& in) { return {in.count(1) == 1, read_settings(in)}; }
};

}  // namespace precedent
