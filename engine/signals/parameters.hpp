#pragma once

#include <cstdint>

#include "engine/base/units.hpp"

namespace precedent {

// The tuned constants that shape a score. A model carries them, so that its id means one behaviour. These values are
// what a model file of format 1 means, and must stay: tune in `Model::built_in`.
#define PRECEDENT_PARAMETERS(X)                                                      \
  /* The label-free sum. */                                                          \
  X(float, below_onset, 0.02) /* Keeps ordinary charges in order instead of tied. */ \
  X(float, habit_relief, 0.94)                                                       \
  X(float, diminishing_scale, 4.25)                                                  \
  X(float, most_carry, 14)                                                           \
  X(float, carry_alone, 0.4)                                                         \
  X(float, carry_full_at, 11.5)                                                      \
  X(float, most_slow_carry, 45)                                                      \
  X(float, burst_onset, 0.75)                                                        \
  X(float, burst_weight, 1.7)                                                        \
  X(float, most_from_burst, 4)                                                       \
  X(float, most_from_attempts, 12)                                                   \
  /* Scores of extreme charges that the trees pass. */                               \
  X(double, half_lift_at, 10)                                                        \
  /* Pace and bursts. */                                                             \
  X(int64_t, shortest_burst_ms, 30 * kSecondMs)                                      \
  X(float, burst_per_charge, 0.66)                                                   \
  X(float, burst_fade_ms, 22 * kMinuteMs)                                            \
  X(int64_t, burst_reach_ms, 3 * kHourMs)                                            \
  X(int64_t, attempts_window_ms, 10 * kMinuteMs)                                     \
  X(double, attempts_allowed, 3)                                                     \
  X(double, attempts_per_day, 5) /* Times as many as in the window. */               \
  /* Travel. */                                                                      \
  X(double, fastest_km_per_hour, 900)                                                \
  X(double, travel_slack_km, 300) /* Coordinates are often a town's. */              \
  X(int64_t, border_ms, 2 * kHourMs)                                                 \
  X(int64_t, round_trip_ms, 18 * kHourMs)                                            \
  /* Evidence that is carried forward. */                                            \
  X(float, ordinary_evidence, 1.7)                                                   \
  X(float, most_carry_from_one, 4.7)                                                 \
  X(float, carry_drain, 0.6)                                                         \
  X(float, carry_fade_days, 1.45)                                                    \
  X(float, slow_carry_from, 31)                                                      \
  X(float, most_slow_carry_from_one, 45)                                             \
  X(float, slow_carry_fade_days, 6.4)                                                \
  X(int64_t, carry_reach_ms, 21 * kDayMs)                                            \
  X(float, repeat_tolerance, 0.05)                                                   \
  /* Habits. */                                                                      \
  X(float, borrowed_charges, 2)                                                      \
  X(float, amount_clip_multiple, 2.5)                                                \
  X(float, nearby_km, 150)                                                           \
  X(float, habit_cosine, 0.9)                                                        \
  X(float, habit_amount_ratio, 1.35)                                                 \
  /* Declines of a new card turn to reviews after this. */                           \
  X(int64_t, longest_lock_out_ms, 7 * kDayMs)                                        \
  /* A seldom-used card gets a past of its own after this. */                        \
  X(int64_t, warm_up_ends_ms, 30 * kDayMs)                                           \
  /* Known frauds are sought above this score, and cited above this cosine. */       \
  X(double, fraud_search_score, 10)                                                  \
  X(float, fraud_cited_cosine, 0.9)                                                  \
  /* A fraud with less evidence points at its merchant. */                           \
  X(float, quiet_fraud_evidence, 3)

struct Parameters {
#define PRECEDENT_DECLARE(type, name, value) type name = value;
  PRECEDENT_PARAMETERS(PRECEDENT_DECLARE)
#undef PRECEDENT_DECLARE

  bool operator==(const Parameters&) const = default;
};

// Calls `visit(name, member)` for each.
template <class AnyParameters, class Visit>
void each_parameter(AnyParameters& parameters, Visit visit) {
#define PRECEDENT_VISIT(type, name, value) visit(#name, parameters.name);
  PRECEDENT_PARAMETERS(PRECEDENT_VISIT)
#undef PRECEDENT_VISIT
}

}  // namespace precedent
