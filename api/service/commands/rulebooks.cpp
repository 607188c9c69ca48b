#include "api/service/commands/rulebooks.hpp"

#include <tuple>

#include <fmt/format.h>

#include "api/input/config/model_file.hpp"
#include "api/input/config/rule_text.hpp"
#include "engine/base/errors.hpp"

namespace precedent {

Rulebook load_rulebook(const RulebookSource& source, Config& config) {
  Rulebook rulebook{load_model(source.model, source.model_name, config.settings), nullptr, config.policy};
  if (source.shadow_name.empty()) return rulebook;
  Settings shadowed = config.settings;
  rulebook.shadow = load_model(source.shadow, source.shadow_name, shadowed);
  if (shadowed.fingerprint() != config.settings.fingerprint()) {
    throw InputError("the shadow model centres text on other means than the model. Calibrate it with --means-from");
  }
  return rulebook;
}

Rulebook load_rulebook(const RulebookChange& change, Config config, const std::string& hashing_key) {
  Rulebook rulebook = load_rulebook(change.source, config);
  rulebook.policy = parse_rules(change.rules.text, name_of_version(change.rules.number), config);
  rulebook.policy.allow_unproven_declines = change.source.allow_unproven_declines;
  Hmac keyed(hashing_key);
  rulebook.policy.match_hashes(config.store.hashed, keyed);
  return rulebook;
}

void check_counters(const Rulebook& rulebook) {
  check_counters(*rulebook.model, rulebook.policy);
  if (rulebook.shadow) check_counters(*rulebook.shadow, rulebook.policy);
}

RulebookSource with_changes(RulebookSource present, const RulebookSource& before, const RulebookSource& after) {
  if (before.model != after.model)
    std::tie(present.model_name, present.model) = std::tie(after.model_name, after.model);
  if (before.shadow != after.shadow)
    std::tie(present.shadow_name, present.shadow) = std::tie(after.shadow_name, after.shadow);
  if (before.answers_topic != after.answers_topic) present.answers_topic = after.answers_topic;
  if (before.allow_unproven_declines != after.allow_unproven_declines)
    present.allow_unproven_declines = after.allow_unproven_declines;
  return present;
}

std::vector<std::string> differing_parts(const RulebookSource& one, const RulebookSource& other) {
  std::vector<std::string> parts;
  if (one.model != other.model) parts.emplace_back("model");
  if (one.shadow != other.shadow) parts.emplace_back("shadow");
  if (one.answers_topic != other.answers_topic) parts.emplace_back("answers_topic");
  if (one.allow_unproven_declines != other.allow_unproven_declines) parts.emplace_back("allow_unproven_declines");
  return parts;
}

std::string name_of_version(uint64_t number) { return fmt::format("version {} of the rules", number); }

}  // namespace precedent
