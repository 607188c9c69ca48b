#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/hash.hpp"
#include "store/disk/secrets.hpp"

namespace precedent {

// What a key may do. The admin may do what either of the others may.
enum class Role : uint8_t { kScoring, kAnalyst, kAdmin };

struct Caller {
  Role role = Role::kScoring;
  std::string name;

  bool may(Role needed) const { return role == needed || role == Role::kAdmin; }
};

// The API keys, as digests. Each role can have several, so that an old key and its successor overlap.
class Keyring {
 public:
  // From the environment, else from the secrets folder, where a missing file is generated. Throws InputError.
  explicit Keyring(const Secrets& secrets);

  // From an Authorization header, in a time that does not depend on how much of a key is right. Null if none is.
  const Caller* identify(std::string_view authorization) const;

 private:
  void add(Role role, std::string_view list, const std::string& source);

  std::vector<std::pair<Digest, Caller>> keys_;
};

}  // namespace precedent
