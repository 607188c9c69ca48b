#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/base/units.hpp"
#include "engine/charge/attributes.hpp"
#include "engine/charge/currency.hpp"
#include "engine/charge/signals.hpp"
#include "engine/encode/column_spec.hpp"
#include "engine/recall/limits.hpp"

namespace precedent {

// How charges are judged. docs/configuration.md describes each setting.
struct Settings {
  EncoderSpec encoder;
  std::vector<AttributeSpec> attributes = AttributeSpec::defaults();
  Currencies currencies;

  size_t neighbours = 20;
  double sharpness = 5;
  int64_t maturity_ms = 3 * kDayMs;
  size_t warm_up = 5;
  WantedLimits limits;
  bool cohort = true;

  bool similarity_only = false;
  std::bitset<kGroupCount> muted;
  int64_t label_delay_ms = 7 * kDayMs;

  // The declared attributes, and then any other that the encoder reads.
  std::vector<AttributeSpec> scored_columns() const;

  // Equal for settings under which one model's calibration holds.
  std::string fingerprint() const;
};

// The attributes to hash on arrival. One that the encoder reads is not, or vectors would depend on the hashing key.
std::vector<std::string> hashed_attributes(const Settings& settings);

}  // namespace precedent
