#include "api/service/commands/rulebooks.hpp"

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

std::string name_of_version(uint64_t number) { return fmt::format("version {} of the rules", number); }

}  // namespace precedent
