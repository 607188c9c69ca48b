#include "engine/recall/limits.hpp"

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

[[noreturn]] void refuse_lowering(std::string_view setting, const std::string& wanted, const std::string& kept,
                                  bool estimate) {
  throw InputError(
      fmt::format("{} is {}, and the store keeps {}{}. Nothing was changed. To delete the difference, run `precedent "
                  "shorten` with this "
                  "store and configuration",
                  setting, wanted, estimate ? "at least " : "", kept));
}

}  // namespace

Limits Limits::raised_to(const WantedLimits& wanted) const {
  Limits next = *this;
  if (wanted.retention_ms) {
    // An estimate is too high where expiry was running behind.
    if (*wanted.retention_ms + (retention_is_estimate ? kExpiryStepMs : 0) < retention_ms)
      refuse_lowering("store.retention", span_in_words(*wanted.retention_ms), span_in_words(retention_ms),
                      retention_is_estimate);
    next.retention_ms = *wanted.retention_ms;
    next.retention_is_estimate = false;
  } else if (retention_ms == 0 || (retention_is_estimate && retention_ms <= kDefaultRetentionMs)) {
    next.retention_ms = kDefaultRetentionMs;
    next.retention_is_estimate = false;
  }
  if (wanted.max_charges) {
    if (*wanted.max_charges < max_charges)
      refuse_lowering("memory.max_charges", with_commas(*wanted.max_charges), with_commas(max_charges),
                      max_charges_is_estimate);
    next.max_charges = *wanted.max_charges;
  } else if (max_charges == 0 || max_charges_is_estimate) {
    next.max_charges = std::max(max_charges, kDefaultMaxCharges);
  }
  next.max_charges_is_estimate = false;
  return next;
}

}  // namespace precedent
