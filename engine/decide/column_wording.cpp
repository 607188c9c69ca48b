#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "engine/base/text.hpp"
#include "engine/decide/wording.hpp"
#include "engine/recall/key_memory.hpp"
#include "engine/signals/attempts.hpp"

namespace precedent {

namespace {

struct ColumnWording {
  const Judged& judged;
  const AttributeSpec& spec;
  SignalList::Block<const float> seen;
  const Signals& signals;
  int64_t retained_ms;  // How far back any memory goes.
  int64_t known_ms;     // The same for the charge's columns, in whole days if one of them came later.

  size_t count(OfColumn signal) const { return static_cast<size_t>(seen[signal]); }
  static std::string last(int64_t span_ms, int64_t reach_ms) {
    return span_ms == kHourMs  ? "the last hour"
           : span_ms == kDayMs ? "the last 24 hours"
                               : "the last " + span_in_words(std::min(span_ms, reach_ms));
  }
  bool card_is_whole() const {
    return !signals.has_gaps && SignalList::of(signals, OfCard::kAttempts) < KeyMemory::kKeptOnCard;
  }
  // A full memory has dropped its oldest attempts.
  std::string_view or_more(OfColumn attempts) const {
    return seen[attempts] > KeyMemory::kKeptOnKey ? "at least " : "";
  }

  std::string number() const {
    const float deviations = seen[OfColumn::kSurprise];
    if (!(std::abs(deviations) >= 1.5F) || signals.or_zero(Signal::kDepth) < 10)
      return fmt::format("its {} is {:g}", spec.name, seen[OfColumn::kValue]);
    return fmt::format("its {} is {:g}, which is {} for this card", spec.name, seen[OfColumn::kValue],
                       deviations > 0 ? "high" : "low");
  }

  std::string risky_value() const {
    const std::string_view value = judged.charge.attribute(spec.name);
    return is_one_of(cell_of_tag(tag_of(value)), spec.risky) ? fmt::format("its {} is {}", spec.name, value) : "";
  }

  std::string rarity() const {
    const double one_in = std::exp(seen[OfColumn::kRarity]);
    // A portable model has counted other traffic.
    if (!(one_in >= 20) || (judged.model.fusion && judged.model.fusion->is_portable)) return risky_value();
    if (std::isnan(seen[OfColumn::kValue])) return fmt::format("its {} is rare on all cards", spec.name);
    return fmt::format("only 1 charge in {} has this {}", rounded_number(one_in), spec.name);
  }

  std::string newness() const {
    const float age = seen[OfColumn::kAge];
    if (!card_is_whole() || known_ms <= 0 || !(seen[OfColumn::kKnown] > 0) || !(age < 7)) return "";
    if (age < 0)
      return fmt::format("this card has not had this {} in {}", spec.name, last(KeyMemory::kSeenMs, known_ms));
    return fmt::format("in {}, this card has had this {} for only {}", last(KeyMemory::kSeenMs, known_ms), spec.name,
                       judged.at_most(std::llround(age * kDayMs)));
  }

  std::string new_values(OfColumn signal, int64_t span_ms) const {
    if (!card_is_whole() || !(seen[signal] >= 2)) return "";
    return fmt::format("{} new values of {} on this card in {}", count(signal), spec.name, last(span_ms, retained_ms));
  }

  std::string cards(OfColumn signal, OfColumn attempts, int64_t span_ms, bool is_notable) const {
    if (!(seen[signal] >= 2) || !(spec.personal || is_notable)) return "";
    return fmt::format("this {} was used on {}{} in {}", spec.name, or_more(attempts), counted(count(signal), "card"),
                       last(span_ms, retained_ms));
  }

  std::string traffic() const {
    if (seen[OfColumn::kSurge1h] >= 3) return cards(OfColumn::kCards1h, OfColumn::kAttempts1h, kHourMs, true);
    std::string today = cards(OfColumn::kCards1d, OfColumn::kAttempts1d, kDayMs, seen[OfColumn::kSurge1d] >= 3);
    return today.empty() ? cards(OfColumn::kCards30d, OfColumn::kAttempts30d, 30 * kDayMs, false) : today;
  }

  std::string frauds() const {
    if (!(seen[OfColumn::kFrauds] > 0)) return "";
    return fmt::format("this {} has {} among its recent charges", spec.name,
                       counted(count(OfColumn::kFrauds), "confirmed fraud"));
  }

  std::string of_key(OfColumn signal) const {
    using enum OfColumn;
    const auto when = [&](bool is_true, fmt::format_string<const std::string&> text) {
      return is_true ? fmt::format(text, spec.name) : "";
    };
    switch (signal) {
      case kKeyAge:
      case kIdle:
        return seen[kKeyAge] < 0 && known_ms > 0
                   ? fmt::format("no card has used this {} in {}", spec.name, last(KeyMemory::kSeenMs, known_ms))
                   : "";
      case kCarry:
      case kNewcomerOddness:
        return when(seen[kCarry] >= 5, "other cards' first charges with this {} were unusual for those cards");
      case kNovelty:
      case kAmount:
      case kAmountSpread:
      case kAmountShare:
      case kDistance:
      case kEqualShare:
        return when(seen[kNovelty] >= 0.5, "unlike this {}'s past charges");
      case kRecentNovelty:
        return when(seen[kRecentNovelty] >= 0.5, "this {}'s recent charges are unlike its past ones");
      case kFrauds:
      case kFraudAge:
      case kFraudShare:
        return frauds();
      default:
        return signal <= kSurge1d ? traffic() : "";
    }
  }

  std::string of(OfColumn signal) const {
    using enum OfColumn;
    if (spec.kind == AttributeSpec::Kind::kNumber) return std::isnan(seen[kValue]) ? "" : number();
    switch (signal) {
      case kValue:
      case kRarity:
        return rarity();
      case kRebuilt:
        return !newness().empty() || !(seen[kRebuilt] < 0.2)
                   ? newness()
                   : fmt::format("this card's most similar charges seldom had this {}", spec.name);
      case kOtherGap:
        return seen[kOtherGap] < 0.25 ? fmt::format("within {} of a charge with another {}",
                                                    judged.at_most(std::llround(seen[kOtherGap] * kDayMs)), spec.name)
                                      : "";
      case kNew1h:
        return new_values(signal, kHourMs);
      case kNew1d:
        return new_values(signal, kDayMs);
      case kNew7d:
        return new_values(signal, 7 * kDayMs);
      default:
        return signal < kAttempts1h ? newness() : of_key(signal);
    }
  }
};

ColumnWording wording_of(const Judged& judged, size_t column) {
  const Signals& signals = judged.answer.signals;
  const int64_t time_ms = judged.charge.time.unix_ms;
  const int64_t retained_ms = time_ms - judged.past.oldest_ms();
  const int64_t known_ms =
      std::min(retained_ms, floor_div(time_ms - std::min(time_ms, signals.known_from_ms), kDayMs) * kDayMs);
  const SignalList& list = judged.model.list;
  return {judged, list.columns()[column], list.of(signals, column), signals, retained_ms, known_ms};
}

}  // namespace

std::string in_words(const Judged& judged, size_t signal) {
  constexpr float kBeyondChance = 12;
  const SignalList::Item& item = judged.model.list[signal];
  const Signals& signals = judged.answer.signals;
  if (item.column) return wording_of(judged, *item.column).of(item.of_column);
  if (item.group != Group::kExposure) return in_words(judged, item.group);
  if (!(SignalList::of(signals, OfCard::kExposure) >= kBeyondChance)) return "";
  return "this card used a merchant in days when many of its customers went on to be defrauded";
}

std::string crowd_in_words(const Judged& judged) {
  std::string words;
  float most = 0;
  for (size_t column = 0; column < judged.model.list.columns().size(); ++column) {
    const ColumnWording wording = wording_of(judged, column);
    if (!wording.spec.personal || !(wording.seen[OfColumn::kCards1d] > most)) continue;
    most = wording.seen[OfColumn::kCards1d];
    words = wording.cards(OfColumn::kCards1d, OfColumn::kAttempts1d, kDayMs, true);
  }
  return words;
}

}  // namespace precedent
