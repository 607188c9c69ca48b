#include "api/service/http/keyring.hpp"

#include <optional>

#include <nlohmann/json.hpp>
#include <openssl/crypto.h>

#include "api/service/http/log.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {

Keyring::Keyring(const Secrets& secrets) {
  struct Source {
    Role role;
    const char* variable;
    const char* file;
  };
  // Weakest first, because the last key that matches decides.
  for (const auto& [role, variable, file] : {Source{Role::kScoring, "PRECEDENT_API_KEY", "api.key"},
                                             Source{Role::kAnalyst, "PRECEDENT_ANALYST_KEYS", "analyst.keys"},
                                             Source{Role::kAdmin, "PRECEDENT_ADMIN_KEY", "admin.key"}}) {
    if (const std::optional<std::string> given = environment(variable)) {
      add(role, *given, variable);
      continue;
    }
    const std::string path = secrets.folder() / file;
    if (!secrets.read(file)) {
      secrets.keep(file, (role == Role::kAnalyst ? "analyst:" : "") + random_secret());
      log_event(Level::kInfo, "key_generated", {{"file", path}});
    }
    add(role, secrets.read(file).value_or(""), path);
  }
}

void Keyring::add(Role role, std::string_view list, const std::string& source) {
  const size_t before = keys_.size();
  for (const std::string_view item : split(list, ",\n")) {
    std::string_view key = trim(item);
    if (key.empty()) continue;
    Caller caller{role, role == Role::kAdmin ? "admin" : "scoring"};
    if (role == Role::kAnalyst) {
      const size_t colon = key.find(':');
      if (colon == 0 || colon >= key.size() - 1) throw InputError(source + ": write each analyst's key as NAME:KEY");
      caller.name = trim(key.substr(0, colon));
      key = trim(key.substr(colon + 1));
    }
    keys_.emplace_back(sha256(key), std::move(caller));
  }
  if (role != Role::kAnalyst && keys_.size() == before) throw InputError(source + " holds no key");
}

const Caller* Keyring::identify(std::string_view authorization) const {
  constexpr std::string_view kScheme = "bearer";
  const size_t gap = authorization.find(' ');
  if (gap == std::string_view::npos || folded(authorization.substr(0, gap)) != kScheme) return nullptr;
  const Digest offered = sha256(trim(authorization.substr(gap)));
  const Caller* found = nullptr;
  for (const auto& [digest, caller] : keys_) {
    if (CRYPTO_memcmp(digest.data(), offered.data(), digest.size()) == 0) found = &caller;
  }
  return found;
}

}  // namespace precedent
