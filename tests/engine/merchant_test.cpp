#include "engine/recall/merchant.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/charges.hpp"
#include "tests/support/properties.hpp"

namespace precedent::test {

TEST_CASE("A merchant's windows hold the periods whose labels are due, and the known frauds of later ones") {
  CHECK(rc::check([] {
    Merchant merchant;
    for (int64_t left = any_between(0, 200); left > 0; --left) {
      const int64_t made_ms = kStartMs + any_between(0, 50 * 24) * kHourMs;
      merchant.count_charge(made_ms);
      if (one_in(10)) merchant.count_fraud(made_ms, false, 1);
    }
    // Often on a period's very edge.
    const int64_t time_ms = kStartMs + any_between(0, 70 * 6) * Merchant::kPeriodMs + any_between(-1, 1);
    const int64_t labelled_ms = time_ms - any_between(0, 7) * kDayMs;
    const int64_t retention_ms = any_between(5, 80) * kDayMs;
    Signals signals;
    merchant.describe(time_ms, time_ms - labelled_ms, time_ms - retention_ms, signals);

    float charges = 0;
    float frauds = 0;
    for (const Merchant::Period& period : merchant.periods()) {
      const int64_t start_ms = period.number * Merchant::kPeriodMs;
      if (start_ms > time_ms || time_ms - start_ms > retention_ms || labelled_ms - start_ms > 7 * kDayMs) continue;
      charges += static_cast<float>(start_ms + Merchant::kPeriodMs <= labelled_ms ? period.charges : period.frauds);
      frauds += static_cast<float>(period.frauds);
    }
    RC_ASSERT(signals[Signal::kMerchantCharges7d] == charges);
    RC_ASSERT(signals[Signal::kMerchantRate7d] == (charges > 0 ? frauds / charges : 0));
  }));
}

TEST_CASE("A run of frauds reaches back to the last labelled period that was mostly genuine") {
  const auto on_day = [](int day, uint32_t charges, uint32_t frauds) {
    return Merchant::Period{static_cast<int32_t>((kStartMs + day * kDayMs) / Merchant::kPeriodMs), charges, frauds,
                            frauds / 2};
  };
  const Merchant merchant({on_day(0, 2, 2), on_day(2, 5, 1), on_day(6, 4, 2), on_day(15, 9, 1), on_day(18, 9, 0)});
  Signals signals;
  merchant.describe(kStartMs + 20 * kDayMs, 7 * kDayMs, kDistantPastMs, signals);
  CHECK(signals[Signal::kMerchantRun] == 3);
  CHECK(signals[Signal::kMerchantQuietRun] == 1);
  CHECK(signals[Signal::kMerchantFraudAge] == 5);
  CHECK(signals[Signal::kMerchantRunAge] == 14);
  CHECK(signals[Signal::kMerchantCleanAge] == 18);
}

}  // namespace precedent::test
