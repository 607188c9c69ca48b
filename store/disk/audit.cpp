#include "store/disk/audit.hpp"

#include "store/format/bytes.hpp"
#include "store/format/keys.hpp"
#include "store/format/record_codec.hpp"

namespace precedent {

AuditEntry AuditEntry::decode(std::string_view bytes) {
  Reader in(bytes);
  AuditEntry entry{in.integer(codec::kMaxTimeMs), std::string(in.text()), std::string(in.text()),
                   std::string(in.text())};
  in.expect_end();
  return entry;
}

void append_audit(Database& database, const AuditEntry& entry) {
  uint64_t number = 0;
  const auto take_last = [&](std::string_view key, std::string_view /*value*/) {
    number = keys::number_in(key) + 1;
    return false;
  };
  // If the last entry's number cannot be read, the time in milliseconds serves: it is surely higher.
  if (!database.try_reading([&] { database.scan_back(keys::kAudit, take_last); }))
    number = static_cast<uint64_t>(entry.time_ms);

  std::string bytes;
  Writer out(bytes);
  out.integer(entry.time_ms);
  for (const std::string* text : {&entry.by, &entry.action, &entry.detail}) out.text(*text);
  database.put(keys::numbered(keys::kAudit, number), bytes);
}

std::vector<AuditEntry> read_audit(const Database& database, size_t limit) {
  std::vector<AuditEntry> entries;
  database.scan_back(keys::kAudit, [&](std::string_view /*key*/, std::string_view value) {
    entries.push_back(AuditEntry::decode(value));
    return entries.size() < limit;
  });
  return entries;
}

}  // namespace precedent
