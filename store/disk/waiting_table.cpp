#include "store/disk/waiting_table.hpp"

#include <algorithm>

#include "store/disk/sweeper.hpp"
#include "store/format/keys.hpp"
#include "store/format/record_codec.hpp"

namespace precedent {

Waiting decode_waiting(std::string_view bytes) {
  Reader in(bytes);
  Waiting waiting{in.integer(codec::kMaxTimeMs), std::string(in.text()), in.count(1) == 1};
  codec::read(in, waiting.follow_ups);
  in.expect_end();
  return waiting;
}

void each_waiting(const Database& database, std::string_view cursor,
                  FunctionRef<bool(std::string_view, const Waiting&)> visit) {
  const auto step = [&](std::string_view key, std::string_view value) {
    return visit(key.substr(keys::kWaiting.size()), decode_waiting(value));
  };
  database.scan(keys::kWaiting, step, std::string(keys::kWaiting).append(cursor));
}

std::optional<Waiting> WaitingTable::take(const Name& name) {
  const std::string key = keys::waiting(name);
  std::optional<Waiting> waiting;
  database_.try_reading([&] {
    if (const std::optional<std::string> bytes = database_.get(key)) waiting = decode_waiting(*bytes);
  });
  if (!waiting) return waiting;
  database_.erase(key);
  progress_.waiting -= std::min<uint64_t>(progress_.waiting, 1);
  return waiting;
}

bool WaitingTable::keep(const Waiting& waiting, int64_t now_ms) {
  constexpr size_t kSweptForRoom = 16;
  if (progress_.waiting >= Waiting::kMostIds) sweep(kSweptForRoom, now_ms);
  if (progress_.waiting >= Waiting::kMostIds) return false;
  std::string bytes;
  Writer out(bytes);
  out.integer(waiting.until_ms);
  out.text(waiting.id);
  out.count(waiting.names_clearing ? 1 : 0);
  codec::write(out, waiting.follow_ups);
  database_.put(keys::waiting(Name::of(waiting.id, waiting.names_clearing)), bytes);
  ++progress_.waiting;
  return true;
}

void WaitingTable::sweep(size_t most, int64_t now_ms) {
  progress_.waiting -= std::min<uint64_t>(progress_.waiting, sweep_expired(database_, keys::kWaiting, most, now_ms));
}

}  // namespace precedent
