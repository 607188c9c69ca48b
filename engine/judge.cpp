#include "engine/judge.hpp"

#include <algorithm>
#include <cmath>

#include "engine/decide/reasons.hpp"
#include "engine/reconstruct/reconstruct.hpp"
#include "engine/signals/habits.hpp"
#include "engine/signals/recent.hpp"

namespace precedent {
namespace {

constexpr size_t kMaxCitations = 3;

float as_given(float similarity) {
  return static_cast<float>(std::round(similarity * kSimilaritySteps) / kSimilaritySteps);
}

Citation cite(const Memory& memory, Neighbour neighbour) {
  const Entry& entry = memory[neighbour.slot];
  return {entry.sequence, entry.time_ms, as_given(neighbour.cosine)};
}

void describe_charge(const Charge& charge, const Entry& entry, const Population& population, Signals& signals) {
  constexpr int64_t kMondayToEpochDays = 3;
  if (!entry.refund && comparable(pack_currency(population.currency()), entry.unit)) {
    signals[Signal::kAmount] = std::log1p(entry.amount);
  }
  if (charge.time.has_hour) signals[Signal::kHour] = static_cast<float>(charge.time.local_hour());
  signals[Signal::kWeekday] =
      static_cast<float>(floor_mod(floor_div(charge.time.local_ms(), kDayMs) + kMondayToEpochDays, 7));
  if (entry.has_channel) signals[Signal::kOnline] = entry.online ? 1 : 0;
  population.describe(entry, signals);
}

}  // namespace

void Judge::encode(const Charge& charge, std::vector<int16_t>& vector) {
  const auto rate = settings_.currencies.rates.find(charge.currency);
  if (rate == settings_.currencies.rates.end()) return quantise(encoder_.encode(charge), vector);
  constexpr auto kMaxTicks = static_cast<double>(Amount::kMaxMajor * Amount::kPerMajor);
  converted_ = charge;
  converted_.amount.ticks =
      std::llround(std::clamp(static_cast<double>(charge.amount.ticks) * rate->second, -kMaxTicks, kMaxTicks));
  quantise(encoder_.encode(converted_), vector);
}

void Judge::reconstruct(const Past& past, Vector vector, const Memory& cohort, Answer& answer) {
  constexpr int64_t kWarmUpEndsMs = 30 * kDayMs;  // So that a seldom-used card still gets a past of its own.
  constexpr size_t kMinCohort = 20;
  const Memory& card = past.memory();
  const Entry& charge = past.charge();
  card.index().search(
      vector, settings_.neighbours, [&](uint32_t slot) { return past.is_precedent(slot); }, precedents_);
  float similarity = reconstruction_similarity(card.index(), vector, precedents_, settings_.sharpness, sum_);
  answer.baseline = precedents_.empty() ? Baseline::kNone : Baseline::kCard;
  answer.precedents.clear();
  for (size_t i = 0; i < std::min(precedents_.size(), kMaxCitations); ++i) {
    answer.precedents.push_back(cite(card, precedents_[i]));
  }

  const bool warm = precedents_.size() >= std::min(settings_.warm_up, settings_.neighbours) ||
                    std::ranges::any_of(precedents_, [&](Neighbour precedent) {
                      return card[precedent.slot].time_ms <= charge.time_ms - kWarmUpEndsMs;
                    });
  if (!warm && settings_.cohort && cohort.until(charge.time_ms - settings_.maturity_ms).size() >= kMinCohort) {
    const auto is_peer = [&](uint32_t slot) {
      const Entry& peer = cohort[slot];
      const int64_t age_ms = charge.time_ms - peer.time_ms;
      return age_ms >= settings_.maturity_ms && age_ms <= settings_.retention_ms && peer.vouches(charge.time_ms) &&
             comparable(peer.unit, charge.unit);
    };
    cohort.index().search(vector, std::max(settings_.neighbours, kMinCohort), is_peer, others_);
    if (others_.size() >= kMinCohort) {
      others_.resize(std::min(others_.size(), settings_.neighbours));
      const float borrowed = reconstruction_similarity(cohort.index(), vector, others_, settings_.sharpness, sum_);
      if (precedents_.empty() || borrowed > similarity) {
        similarity = borrowed;
        answer.baseline = Baseline::kCohort;
      }
    }
  }
  answer.similarity = as_given(similarity);
  answer.signals[answer.baseline == Baseline::kCohort ? Signal::kCohortNovelty : Signal::kNovelty] = 1 - similarity;
}

void Judge::compare_with_frauds(const Past& past, Vector vector, const Memories& memories, Answer& answer,
                                Facts& facts) {
  const Memory& frauds = memories.known_frauds;
  constexpr float kResembles = 0.9;
  const Entry& charge = past.charge();
  const auto is_case = [&](uint32_t slot) {
    const Entry& fraud = frauds[slot];
    const int64_t age_ms = charge.time_ms - fraud.time_ms;
    return slot < memories.frauds_known && fraud.label == Label::kFraud && age_ms >= 0 &&
           age_ms <= settings_.retention_ms && comparable(fraud.unit, charge.unit) &&
           !past.memory().find(fraud.sequence);
  };
  frauds.index().search(vector, kMaxCitations, is_case, others_);
  if (others_.empty()) return;
  // Any ordinary charge resembles some fraud. It is news only when the fraud is closer than the card's own past.
  const float own = precedents_.empty() ? -1 : precedents_.front().cosine;
  float sum = 0;
  for (const Neighbour& fraud : others_) {
    sum += fraud.cosine;
    if (fraud.cosine >= kResembles && fraud.cosine > own) answer.similar_frauds.push_back(cite(frauds, fraud));
  }
  answer.signals[Signal::kFraudLikeness] = sum / static_cast<float>(others_.size());
  facts.similar_frauds = answer.similar_frauds.size();
}

void Judge::mute(Signals& signals) const {
  if (settings_.muted.none()) return;
  for (size_t i = 0; i < kSignalCount; ++i) {
    if (settings_.muted[static_cast<size_t>(info(static_cast<Signal>(i)).group)]) signals.values[i] = kMissing;
  }
}

Entry Judge::judge(const Charge& charge, Vector vector, const Memories& memories, const Rulebook& rulebook,
                   Answer& answer) {
  constexpr double kWorthASearch = 10;  // One genuine charge in ten.
  const Model& model = *rulebook.model;
  Entry entry = Entry::of(charge, settings_.currencies);
  const Past past(memories.card, entry, settings_);
  Signals& signals = answer.signals;
  Facts facts;

  reconstruct(past, vector, memories.cohort, answer);
  describe_charge(charge, entry, model.population, signals);
  describe_habits(past, model.population.mean_amount(entry), signals, facts);
  describe_precedents(past, precedents_, signals);
  describe_pace(past, signals, facts);
  describe_burst(past, signals, facts);
  describe_travel(past, signals, facts);
  describe_carry(past, signals, facts);
  describe_totals(past, signals);
  mute(signals);
  model.weigh(signals);

  answer.similar_frauds.clear();
  if (memories.frauds_known > 0 && !settings_.muted[static_cast<size_t>(Group::kKnownFraud)] &&
      (answer.baseline != Baseline::kCard || model.label_free_score(signals) >= kWorthASearch)) {
    compare_with_frauds(past, vector, memories, answer, facts);
  }

  const auto decide = [&](const Model& by, double score, const Rule* rule) {
    return rule != nullptr ? rule->decision : by.thresholds.decide(score, rulebook.policy.allow_unproven_declines);
  };
  answer.model = model.id;
  answer.score = model.score(signals);
  const Rule* rule = rulebook.policy.match(charge, answer.score);
  answer.rule = rule != nullptr ? rule->name : "";
  answer.decision = decide(model, answer.score, rule);
  explain(charge, entry, facts, model, answer);
  if (!encoder_.unembedded().empty()) {
    answer.reasons.push_back("scored without " + std::string(encoder_.unembedded()) +
                             ", for which the embedder did not answer in time");
  }

  answer.shadow.reset();
  if (const Model* shadow = rulebook.shadow.get()) {
    Signals own = signals;
    Facts unused;
    describe_charge(charge, entry, shadow->population, own);
    describe_habits(past, shadow->population.mean_amount(entry), own, unused);
    mute(own);
    shadow->weigh(own);
    const double score = shadow->score(own);
    answer.shadow = {shadow->id, score, decide(*shadow, score, rulebook.policy.match(charge, score))};
  }

  entry.evidence = signals[Signal::kEvidence];
  entry.score = static_cast<float>(answer.score);
  entry.new_merchant = facts.new_merchant;
  entry.habitual = signals.or_zero(Signal::kHabit) > 0.5F;
  entry.declined = answer.decision == Decision::kDecline;
  return entry;
}

}  // namespace precedent
