#include "store/maintenance/reencode.hpp"

#include <cmath>
#include <optional>
#include <string_view>

#include "store/disk/record_table.hpp"
#include "store/disk/replica_state.hpp"
#include "store/format/bytes.hpp"
#include "store/format/memory_codec.hpp"
#include "store/rebuild/copy.hpp"

namespace precedent {
namespace {

// The part of a memory that a key is, if it is one.
std::optional<keys::Part> part_in(std::string_view key) {
  if (!key.starts_with(keys::kCards) && !key.starts_with(keys::kShared)) return std::nullopt;
  const size_t at = key.starts_with(keys::kCards) ? keys::kCardSpaceBytes : keys::kCohort.size();
  return at < key.size() ? std::optional(static_cast<keys::Part>(key[at])) : std::nullopt;
}

size_t convert(Database& from, DatabaseBuilder& to, Encode encode) {
  const RecordTable records(from);
  const std::string no_graph = codec::encode_head(0);
  std::vector<int16_t> vector;
  size_t count = 0;
  from.scan("", [&](std::string_view key, std::string_view value) {
    const std::optional<keys::Part> part = part_in(key);
    if (part == keys::Part::kEntry) {
      std::string_view summary;
      const Entry entry = codec::decode_entry(value, keys::number_in(key), vector, &summary);
      // An entry whose record has expired is already hidden from every score.
      if (std::optional<Record> record = records.at({entry.time_ms, entry.sequence})) {
        const auto given =
            static_cast<float>(std::abs(record->standing().amount.value_or(record->charge.amount).major()));
        encode(record->charge, given > 0 ? double{entry.amount} / given : 1, vector);
        to.put(key, codec::encode_entry(entry, vector, summary));
        ++count;
      }
    } else if (part != keys::Part::kGraph) {
      to.put(key, part == keys::Part::kHead ? no_graph : value);
    }
    return true;
  });
  to.finish();
  return count;
}

}  // namespace

size_t reencode(StoreFolder& folder, const std::string& encoder, Encode encode) {
  folder.remove_other_data();
  Marker marker = folder.marker();
  marker.encoder = encoder;
  size_t count = 0;
  if (!marker.data.empty()) {
    marker.format = kStoreFormat;
    marker.data = folder.next_marker().data;
    Database old(folder.path() / folder.marker().data, Database::Mode::kRead);
    refuse_replica(old, folder.path());

    DatabaseBuilder fresh(folder.path() / marker.data);
    count = convert(old, fresh, encode);
  }
  folder.set_marker(marker);
  folder.remove_other_data();
  return count;
}

}  // namespace precedent
