#include "store/disk/shared_outbox.hpp"

#include <vector>

#include "store/format/bytes.hpp"
#include "store/format/keys.hpp"
#include "store/format/shared_codec.hpp"

namespace precedent {

namespace {

constexpr size_t kChunkBytes = 256 << 10;  // Well within a record of any topic.

// A chunk is filed under the number after its last change.
void each_chunk(const Database& database, uint64_t from, Database::Visitor visit) {
  database.scan(keys::kSharedChanges, visit, keys::numbered(keys::kSharedChanges, from + 1));
}

}  // namespace

void SharedOutbox::add(const SharedChange& change) {
  const std::string bytes = codec::encode_change(change);
  if (chunk_.size() + bytes.size() > kChunkBytes) save();
  Writer out(chunk_);
  if (chunk_.empty()) out.count(progress_.shared);
  out.text(bytes);
  ++progress_.shared;
  progress_.shared_digest = quick_hash(bytes, progress_.shared_digest);
}

void SharedOutbox::save() {
  if (!chunk_.empty()) database_.put(keys::numbered(keys::kSharedChanges, progress_.shared), chunk_);
  chunk_.clear();
}

uint64_t read_shared_chunks(const Database& database, uint64_t from, std::string& bytes) {
  uint64_t until = from;
  each_chunk(database, from, [&](std::string_view key, std::string_view chunk) {
    if (until > from && bytes.size() + chunk.size() > kChunkBytes) return false;
    Writer(bytes).text(chunk);
    until = keys::number_in(key);
    return true;
  });
  return until;
}

uint64_t trim_shared_chunks(Database& database, uint64_t from, uint64_t until) {
  std::vector<uint64_t> ends;
  each_chunk(database, from, [&](std::string_view key, std::string_view /*chunk*/) {
    if (keys::number_in(key) > until) return false;
    ends.push_back(keys::number_in(key));
    return true;
  });
  for (const uint64_t end : ends) database.erase(keys::numbered(keys::kSharedChanges, end));
  return ends.empty() ? from : ends.back();
}

void each_new_change(std::string_view chunks, uint64_t& next, FunctionRef<void(SharedChange)> visit) {
  for (Reader all(chunks); !all.at_end();) {
    Reader chunk(all.text());
    for (uint64_t number = chunk.count(); !chunk.at_end(); ++number) {
      const std::string_view bytes = chunk.text();
      if (number != next) continue;
      visit(codec::decode_change(bytes));
      ++next;
    }
  }
}

}  // namespace precedent
