#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "store/disk/replica_state.hpp"
#include "store/format/bytes.hpp"

// What a record of the log holds, once it is decrypted. docs/store-format.md describes it.
namespace precedent {

// A record is written in the lowest format that can hold it, so that old and new programs can share a log until a new
// feature is used.
inline constexpr uint64_t kLogFormat = 1;

struct RecordHead {
  enum class Kind : uint8_t { kStart, kHeartbeat, kCommands, kShared, kQuery, kReply };

  uint64_t cluster = 0;
  uint64_t format = kLogFormat;
  Kind kind = Kind::kCommands;
  size_t partition = 0;  // So that a copy in another is not applied.
  // If its writer does not hold that: the partition of the replies' topic that it reads.
  std::optional<size_t> reply_to{};
  size_t padding = 0;  // Bytes that mean nothing.

  void write(Writer& out) const {
    out.fixed(cluster);
    out.count(format);
    out.fixed(kind);
    out.count(partition);
    out.count(reply_to ? *reply_to + 1 : 0);
    out.text(std::string(padding, '\0'));
  }

  // Of one that is too new, only the first three.
  static RecordHead read(Reader& in) {
    RecordHead head{in.fixed<uint64_t>(), in.count(), in.fixed<Kind>()};
    if (head.is_too_new()) return head;
    head.partition = in.count();
    if (const uint64_t place = in.count(); place > 0) head.reply_to = place - 1;
    head.padding = in.text().size();
    return head;
  }

  bool is_too_new() const { return format > kLogFormat || kind > Kind::kReply; }
};

// A record whose writer waits for a reply.
struct Asker {
  uint64_t node = 0;
  uint64_t serial = 0;
  size_t reply_to = 0;
};

// The first record of every partition. Any later one lost a race to be that, and is passed over.
struct LogStart {
  bool from_snapshot = false;  // The cluster began with a store that was not empty.
  SharedSettings settings;

  std::string record(uint64_t cluster) const {
    std::string bytes;
    Writer out(bytes);
    RecordHead{.cluster = cluster, .kind = RecordHead::Kind::kStart}.write(out);
    out.flag(from_snapshot);
    write_settings(out, settings);
    return bytes;
  }
  static LogStart read(Reader& in) { return {in.flag(), read_settings(in)}; }
};

}  // namespace precedent
