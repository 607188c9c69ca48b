// A point on a circle, so that the end of a period is beside its start.

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "engine/encode/column_kind.hpp"

namespace precedent {

namespace {

class CycleBlock final : public BlockEncoder {
 public:
  using BlockEncoder::BlockEncoder;

  void encode(const Charge& charge, std::span<const float> /*attached*/, std::span<float> out) override {
    const std::optional<double> turns = phase(charge);
    if (!turns) return;
    out[0] = static_cast<float>(std::sin(2 * std::numbers::pi * *turns));
    out[1] = static_cast<float>(std::cos(2 * std::numbers::pi * *turns));
  }

  void check(const Charge& charge) const override { column().number(charge); }

 private:
  // As a fraction of the period.
  std::optional<double> phase(const Charge& charge) const {
    const double period = spec().period;
    if (!column().is_time()) {
      const std::optional<double> value = column().number(charge);
      return value ? std::optional(std::fmod(*value, period) / period) : std::nullopt;
    }
    const int64_t period_ms = std::max<int64_t>(1, std::llround(period * kSecondMs));
    if (!charge.has_time || (!charge.time.has_hour && period_ms <= kDayMs)) return std::nullopt;
    const int64_t local_ms = charge.time.local_ms() + (charge.time.has_hour ? 0 : kDayMs / 2);
    return static_cast<double>(floor_mod(local_ms, period_ms)) / static_cast<double>(period_ms);
  }
};

void read_cycle(OptionReader& options, std::string_view /*remote_model*/, ColumnSpec& spec) {
  if (spec.name != "time") {
    options.read("period", spec.period, 1e-9, ColumnSpec::kLargestOption);
    if (spec.period == 0) options.fail("period", "is needed: the length of the cycle, such as 24 or 360");
    return;
  }
  int64_t period_ms = kDayMs;
  options.read_duration("period", period_ms, kSecondMs);
  spec.period = static_cast<double>(period_ms) / kSecondMs;
}

Options write_cycle(const ColumnSpec& spec) {
  if (spec.name != "time") return {{"period", spec.period}};
  return {{"period", fmt::format("{}h", spec.period / 3600)}};
}

}  // namespace

const ColumnKind kinds::kCycle{
    .name = "cycle",
    .option_names = "period",
    .read = read_cycle,
    .write = write_cycle,
    .width = [](const ColumnSpec& /*spec*/) { return size_t{2}; },
    .describe = [](const ColumnSpec& spec) { return fmt::format(" {}", spec.period); },
    .reads_numbers = [](const ColumnSpec& /*spec*/) { return true; },
    .make = make_block<CycleBlock>,
};

}  // namespace precedent
