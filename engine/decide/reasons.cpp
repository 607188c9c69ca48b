#include "engine/decide/reasons.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "engine/base/text.hpp"

namespace precedent {
namespace {

constexpr double kWorthExplaining = 10;
constexpr size_t kMaxReasons = 4;
constexpr float kMinShareOfTop = 0.12;

std::string rounded(double number) {
  return number < 9.95 ? fmt::format("{:.1f}", number) : with_commas(static_cast<uint64_t>(std::llround(number)));
}

// Puts each group of signals into words. A group with nothing true and useful to say gives empty text.
struct Wording {
  const Charge& charge;
  const Entry& entry;
  const Facts& facts;
  const Answer& answer;

  float signal(Signal which) const { return answer.signals.or_zero(which); }
  size_t count(Signal which) const { return static_cast<size_t>(signal(which)); }

  std::string reconstruction() const {
    if (answer.baseline == Baseline::kNone) return "";
    return fmt::format("{} {} (similarity {:.2f})", answer.similarity < 0.8 ? "unlike" : "only partly like",
                       answer.baseline == Baseline::kCard ? "this card's past charges" : "other cards' charges",
                       answer.similarity);
  }

  std::string amount() const {
    if (!answer.signals.has(Signal::kAmountRatio)) return "";
    const double ratio = static_cast<double>(entry.amount) / facts.usual_amount;
    const std::string_view whose = facts.usual_is_own ? "this card's usual amount" : "the usual amount on other cards";
    if (ratio >= 1.5) return fmt::format("{} times {}", rounded(ratio), whose);
    return ratio <= 0.25 ? fmt::format("far below {}", whose) : "";
  }

  std::string population() const {
    const std::string_view among = answer.signals.has(Signal::kCategoryShare) ? "in its category" : "on all cards";
    const double one_in = std::exp(signal(Signal::kAmountTail));
    if (one_in >= 20) return fmt::format("only 1 charge in {} {} is this large", rounded(one_in), among);
    return signal(Signal::kAmountRarity) >= 4 ? fmt::format("an amount that is seldom seen {}", among) : "";
  }

  std::string pace() const {
    const auto usual = [&] { return fmt::format("where this card averages {} a day", rounded(facts.charges_a_day)); };
    if (signal(Signal::kExcessAttempts) > 0)
      return fmt::format("{} within {}, {}", counted(facts.attempts, "charge"), span_in_words(facts.attempts_ms),
                         usual());
    if (signal(Signal::kPace) < 1.5 && facts.previous_ms > 0)
      return span_in_words(facts.previous_ms) + " after another charge that is not one of this card's habits";
    if (signal(Signal::kPace) < 0.5) return "";

    if (charge.time.has_hour) return fmt::format("3 charges within {}, {}", span_in_words(facts.burst_ms), usual());
    return fmt::format("{} in a day, {}", counted(static_cast<size_t>(2 * kDayMs / facts.burst_ms), "charge"), usual());
  }

  std::string strangers() const {
    if (facts.strangers == 0) return "";
    if (facts.strangers == 1) return "a merchant that is new to this card";
    return fmt::format("{} merchants in a row that are new to this card", facts.strangers);
  }

  std::string place() const {
    if (signal(Signal::kImpossibleTravel) > 0) {
      return fmt::format("{} a charge made in person {} earlier",
                         facts.travelled_km > 0 ? rounded(facts.travelled_km) + " km from" : "in another country than",
                         span_in_words(facts.travelled_ms));
    }
    if (signal(Signal::kNewCountry) > 0) return "a country that is new to this card";
    if (signal(Signal::kDistance) > 0) return rounded(facts.nearest_km) + " km from where this card is used";
    return signal(Signal::kNewCurrency) > 0 ? "a currency that is new to this card" : "";
  }

  std::string channel() const {
    if (signal(Signal::kNewChannel) == 0) return entry.online ? "made online" : "";
    return entry.online ? "online, on a card that is used in person" : "in person, on a card that is used online";
  }

  std::string carry() const {
    if (facts.odd_charges > 0)
      return fmt::format("follows {} on this card", counted(facts.odd_charges, "unusual charge"));
    return signal(Signal::kCarry) + signal(Signal::kSlowCarry) > 1 ? "follows unusual spending on this card" : "";
  }

  std::string merchant() const {
    if (count(Signal::kMerchantRun) > 0) {
      return fmt::format("this merchant has had a run of {}", counted(count(Signal::kMerchantRun), "confirmed fraud"));
    }
    const float rate = signal(Signal::kMerchantRate30d);
    return rate >= 0.01 ? fmt::format("{:.0f}% of this merchant's recent charges were fraud", 100 * rate) : "";
  }

  std::string known_fraud() const {
    if (facts.similar_frauds > 0) {
      return fmt::format("resembles {} on other cards", counted(facts.similar_frauds, "confirmed fraud"));
    }
    if (count(Signal::kCardFrauds) == 0) return "";
    return fmt::format("{} on this card in the last 30 days", counted(count(Signal::kCardFrauds), "confirmed fraud"));
  }

  std::string hour() const {
    if (!charge.time.has_hour) return "";
    const int64_t minute = floor_mod(charge.time.local_ms(), kDayMs) / kMinuteMs;
    return fmt::format("made at {:02}:{:02}, when fraud is more common", minute / 60, minute % 60);
  }

  std::string of(Group group) const {
    using Sentence = std::string (Wording::*)() const;
    constexpr std::array<Sentence, kGroupCount - 1> kSentences{
        &Wording::reconstruction, &Wording::amount,      &Wording::population, &Wording::pace,
        &Wording::strangers,      &Wording::place,       &Wording::channel,    &Wording::carry,
        &Wording::merchant,       &Wording::known_fraud, &Wording::hour};
    return group == Group::kContext ? "" : (this->*kSentences.at(static_cast<size_t>(group)))();
  }

  std::string_view nothing_much() const {
    if (entry.refund) return "a refund, which does not count as spending";
    if (!entry.is_spending()) return "a zero-amount check, which does not count as spending";
    if (answer.score >= kWorthExplaining) return "several small differences, none of which stands out";
    if (answer.baseline == Baseline::kNone) return "no past charges to compare with yet";
    return answer.baseline == Baseline::kCard ? "in line with this card's past" : "in line with other cards' charges";
  }
};

}  // namespace

void explain(const Charge& charge, const Entry& entry, const Facts& facts, const Model& model, Answer& answer) {
  const Wording wording{charge, entry, facts, answer};
  std::vector<std::string>& reasons = answer.reasons;
  reasons.clear();
  const auto say = [&](std::string reason) {
    if (!reason.empty() && std::ranges::find(reasons, reason) == reasons.end()) reasons.push_back(std::move(reason));
  };
  if (!answer.rule.empty()) say(fmt::format("rule \"{}\"", answer.rule));
  const size_t before = reasons.size();
  if (answer.score >= kWorthExplaining || answer.decision != Decision::kApprove) {
    const float repeated = wording.signal(Signal::kRepeatedScore);
    if (repeated > 0 && answer.score < repeated + 0.001) say("repeats a suspicious charge of the last 24 hours");
    const Contributions parts = model.contributions(answer.signals);
    std::array<size_t, kGroupCount> order{};
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater<>(), [&](size_t group) { return parts[group]; });
    for (const size_t group : order) {
      if (reasons.size() >= kMaxReasons || parts[group] <= std::max(0.1F, kMinShareOfTop * parts[order[0]])) break;
      say(wording.of(static_cast<Group>(group)));
    }
  }
  // An analyst wants to know of confirmed fraud nearby even where it did not move the score.
  if (facts.similar_frauds > 0) say(wording.known_fraud());
  if (wording.count(Signal::kMerchantRun) > 1) say(wording.merchant());
  if (reasons.size() == before) reasons.emplace_back(wording.nothing_much());
  if (entry.no_rate) say("its currency has no rate, so its amount is taken at face value");
}

}  // namespace precedent
