#include "engine/settings.hpp"

#include <fmt/format.h>

#include "engine/base/hash.hpp"

namespace precedent {

std::string Settings::fingerprint() const {
  return fingerprint_of(fmt::format("{} {} {} {} {} {} {} {}", encoder.fingerprint(), neighbours, sharpness,
                                    maturity_ms, warm_up, cohort, similarity_only, muted.to_ulong()));
}

}  // namespace precedent
