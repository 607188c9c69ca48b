#include "store/disk/rule_versions.hpp"

#include "store/format/keys.hpp"
#include "store/format/record_codec.hpp"

namespace precedent {

RuleVersion RuleVersion::decode(std::string_view bytes) {
  Reader in(bytes);
  RuleVersion version{in.count(), in.integer(codec::kMaxTimeMs)};
  for (std::string* text : {&version.by, &version.note, &version.text, &version.file}) *text = in.text();
  in.expect_end();
  return version;
}

std::string RuleVersion::encode() const {
  std::string bytes;
  Writer out(bytes);
  out.count(number);
  out.integer(time_ms);
  for (const std::string* part : {&by, &note, &text, &file}) out.text(*part);
  return bytes;
}

void add_rule_version(Database& database, const RuleVersion& version) {
  database.put(keys::numbered(keys::kRuleVersions, version.number), version.encode());
}

std::optional<RuleVersion> find_rule_version(const Database& database, uint64_t number) {
  if (number == 0) return RuleVersion();
  const std::optional<std::string> bytes = database.get(keys::numbered(keys::kRuleVersions, number));
  return bytes ? std::optional(RuleVersion::decode(*bytes)) : std::nullopt;
}

RuleVersion latest_rule_version(const Database& database) {
  RuleVersion latest;
  database.scan_back(keys::kRuleVersions, [&](std::string_view /*key*/, std::string_view value) {
    latest = RuleVersion::decode(value);
    return false;
  });
  return latest;
}

std::vector<RuleVersion> list_rule_versions(const Database& database, size_t limit) {
  std::vector<RuleVersion> versions;
  database.scan_back(keys::kRuleVersions, [&](std::string_view /*key*/, std::string_view value) {
    const RuleVersion whole = RuleVersion::decode(value);
    versions.push_back({whole.number, whole.time_ms, whole.by, whole.note});
    return versions.size() < limit;
  });
  return versions;
}

}  // namespace precedent
