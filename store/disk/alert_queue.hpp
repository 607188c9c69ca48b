#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/charge/record.hpp"
#include "engine/recall/stamp.hpp"
#include "store/disk/database.hpp"

// The open alerts: charges that were not approved and have no label yet. They are indexed by score and by time, so a
// page of them costs the same however many charges the store holds.
namespace precedent {

// Indexes an alert, or takes it out if the charge now has a label.
void index_alert(Database& database, const Record& record);
void unindex_alert(Database& database, const Record& record);

struct AlertQuery {
  enum class Order : bool { kScore, kTime };

  Order order = Order::kScore;
  int64_t from_ms = kDistantPastMs;
  int64_t until_ms = kDistantFutureMs;
  std::string cursor;  // From the page before.
  size_t limit = 50;
};

struct AlertPage {
  std::vector<Stamp> stamps;
  std::string cursor;  // Empty after the last page.
};

// Highest or latest first. A filter that few alerts pass can give a short page and a cursor: the work is bounded.
// `wanted` is given each one's own cursor too. Those sort as the alerts do, in any partition.
AlertPage list_alerts(const Database& database, const AlertQuery& query,
                      FunctionRef<bool(Stamp, std::string_view)> wanted);

}  // namespace precedent
