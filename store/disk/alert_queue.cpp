#include "store/disk/alert_queue.hpp"

#include <array>
#include <cmath>

#include "store/format/keys.hpp"

namespace precedent {
namespace {

std::string prefix_of(AlertQuery::Order order) {
  return std::string(keys::kQueue) + (order == AlertQuery::Order::kScore ? 's' : 't');
}

std::array<std::string, 2> keys_of(const Record& record) {
  const Stamp stamp{record.charge.time.unix_ms, record.sequence};
  const auto score = static_cast<uint64_t>(std::llround(record.answer.score * kScoreSteps));
  return {keys::stamped(keys::numbered(prefix_of(AlertQuery::Order::kScore), score), stamp),
          keys::stamped(prefix_of(AlertQuery::Order::kTime), stamp)};
}

}  // namespace

void index_alert(Database& database, const Record& record) {
  if (record.standing().label != Label::kUnknown) return unindex_alert(database, record);
  for (const std::string& key : keys_of(record)) database.put(key, "");
}

void unindex_alert(Database& database, const Record& record) {
  for (const std::string& key : keys_of(record)) database.erase(key);
}

AlertPage list_alerts(const Database& database, const AlertQuery& query,
                      FunctionRef<bool(Stamp, std::string_view)> wanted) {
  constexpr size_t kMaxKeys = 20'000;
  constexpr size_t kMaxRecords = 500;
  const std::string prefix = prefix_of(query.order);
  const bool by_time = query.order == AlertQuery::Order::kTime;
  std::string before = query.cursor.empty() ? "" : prefix + query.cursor;
  if (before.empty() && by_time) before = keys::stamped(prefix, {query.until_ms, 0});
  AlertPage page;
  std::string last;
  size_t keys_seen = 0;
  size_t records_seen = 0;
  const auto visit = [&](std::string_view key, std::string_view /*value*/) {
    const Stamp stamp = keys::stamp_in(key);
    if (by_time && stamp.time_ms < query.from_ms) return false;
    if (page.stamps.size() == query.limit || ++keys_seen > kMaxKeys || records_seen == kMaxRecords) {
      page.cursor = last;
      return false;
    }
    last = key.substr(prefix.size());
    if (stamp.time_ms < query.from_ms || stamp.time_ms >= query.until_ms) return true;
    ++records_seen;
    if (wanted(stamp, last)) page.stamps.push_back(stamp);
    return true;
  };
  database.scan_back(prefix, visit, before);
  return page;
}

}  // namespace precedent
