#include "engine/calibrate/labels.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "engine/calibrate/daily_counts.hpp"
#include "engine/calibrate/thinning.hpp"

namespace precedent {
namespace {

constexpr double kNearlyAll = 0.8;

// Totals for one or more days. Frauds and declines are counted in cards, because a card's frauds are not independent.
struct LabelCounts {
  double days = 0;
  double charges = 0;
  double labelled = 0;
  double defrauded = 0;
  double declined = 0;

  LabelCounts plus(const LabelCounts& other, double sign = 1) const {
    return {days + sign * other.days, charges + sign * other.charges, labelled + sign * other.labelled,
            defrauded + sign * other.defrauded, declined + sign * other.declined};
  }
};

// The share of the earlier days' frauds that the later ones should have. A busy season brings more charges and no more
// fraud, and a quiet one less of both, so it is the lesser by days and by charges.
double expected_share(const LabelCounts& earlier, const LabelCounts& later) {
  return std::min(later.days / earlier.days, later.charges / earlier.charges);
}

// Whether the later days have under this share of the reported fraud that they should, and not because it was declined
// instead.
bool fraud_falls_to(double share, const LabelCounts& earlier, const LabelCounts& later) {
  const double expected = earlier.defrauded * expected_share(earlier, later);
  const double more_declined = std::max(0.0, later.declined - earlier.declined * expected_share(earlier, later));
  return later.defrauded + (later.defrauded > expected / 10 ? more_declined : 0) < share * expected;
}

// Fraud also comes and goes, so where the charges are labelled genuine it takes a much steeper fall to doubt them.
bool fraud_falls(const LabelCounts& earlier, const LabelCounts& later) {
  return fraud_falls_to(later.labelled >= kNearlyAll * later.charges ? 0.125 : 0.5, earlier, later);
}

// The log-likelihood ratio of two rates against one, given the total.
double evidence_of_fall(const LabelCounts& earlier, const LabelCounts& later) {
  const double share = expected_share(earlier, later) / (1 + expected_share(earlier, later));
  const double total = earlier.defrauded + later.defrauded;
  const auto term = [](double seen, double expected) { return seen > 0 ? seen * std::log(seen / expected) : 0; };
  return term(later.defrauded, total * share) + term(earlier.defrauded, total * (1 - share));
}

using EachRecord = FunctionRef<void(FunctionRef<void(const Record&)>)>;

class LabelSurvey {
 public:
  void add(const Record& record) {
    const int64_t time_ms = record.charge.time.unix_ms;
    const auto [at, is_new] = days_.try_emplace(floor_div(time_ms, kDayMs), LabelCounts{.days = 1});
    if (is_new) seen_today_.clear();
    LabelCounts& day = at->second;
    const Truth truth = truth_of(record);
    ++day.charges;
    if (record.final_label() != Label::kUnknown || truth == Truth::kUnknown) ++day.labelled;
    if (record.final_label() != Label::kUnknown) days_with_labels_.insert(days_with_labels_.end(), at->first);
    if (truth != Truth::kGenuine && seen_today_.emplace(record.charge.card, truth).second)
      ++(truth == Truth::kFraud ? day.defrauded : day.declined);
    const auto report = std::ranges::find(record.awaited, FollowUp::Kind::kFraud, &FollowUp::kind);
    if (truth != Truth::kFraud || report == record.awaited.end()) return;
    delays_ms_.push_back(report->arrived_ms - time_ms);
    reports_.add(report->arrived_ms);
    ++reports_by_day_[floor_div(report->arrived_ms, kDayMs)];
    has_timed_reports_ = has_timed_reports_ || !report->untimed;
  }

  // `each_scored` hands over the same records again, with their scores without labels.
  LabelledPeriod finish(int64_t last_ms, EachRecord each_scored) {
    constexpr double kEnoughCharges = 200;
    for (const auto& [number, day] : days_) all_ = all_.plus(day);
    if (delays_ms_.empty() || all_.charges < kEnoughCharges) return {};
    std::vector<Period> gaps = take_out_gaps();
    const int64_t labelled_ms = labelled_until();
    // Labels that were all stamped on one day, such as that of the export, show nothing of how long a report takes.
    const bool one_stamp = std::ranges::any_of(
        reports_by_day_, [&](const auto& day) { return day.second > 10 && 2 * day.second > delays_ms_.size(); });
    const bool shows_delay = has_timed_reports_ ? !one_stamp : labelled_ms <= last_ms;
    const int64_t sudden_ms = sudden_fall();
    const bool is_timed = has_timed_reports_ && !one_stamp;
    Thinning thinning = is_timed ? Thinning() : steady_fall(each_scored, sudden_ms != kDistantFutureMs);
    return {std::min({shows_delay ? reported_until(last_ms) : kDistantFutureMs, sudden_ms, thinning.from_ms,
                      labels_stop_at(labelled_ms) ? labelled_ms : kDistantFutureMs}),
            std::move(gaps), std::move(thinning.unreported)};
  }

 private:
  static constexpr double kLeastEvidence = 8;  // A log-likelihood ratio.

  // Runs of days without a label that should have had many frauds, and after which labels go on.
  std::vector<Period> take_out_gaps() {
    std::vector<Period> gaps;
    int64_t from_day = days_.begin()->first;
    for (const int64_t labelled_day : days_with_labels_) {
      const auto first = days_.lower_bound(std::exchange(from_day, labelled_day + 1));
      const auto end = days_.find(labelled_day);
      LabelCounts gap;
      for (auto day = first; day != end; ++day) gap = gap.plus(day->second);
      const LabelCounts rest = all_.plus(gap, -1);
      if (first == end || 3 * rest.charges < gap.charges || evidence_of_fall(rest, gap) < kLeastEvidence) continue;
      gaps.push_back({first->first * kDayMs, labelled_day * kDayMs});
      days_.erase(first, end);
      all_ = rest;
    }
    return gaps;
  }

  // The end of the days on which nearly every charge has a label.
  int64_t labelled_until() const {
    int64_t until_ms = kDistantPastMs;
    double surplus = 0;
    double most = 0;
    for (const auto& [number, day] : days_) {
      surplus += day.labelled - kNearlyAll * day.charges;
      if (surplus < most) continue;
      most = surplus;
      until_ms = (number + 1) * kDayMs;
    }
    return until_ms;
  }

  // After a backfill in which all charges are labelled, a live store goes on to label only frauds. That does not count
  // as the labels stopping.
  bool labels_stop_at(int64_t time_ms) const {
    LabelCounts earlier;
    for (const auto& [number, day] : days_) earlier = number * kDayMs < time_ms ? earlier.plus(day) : earlier;
    return earlier.days > 0 && earlier.days < all_.days && fraud_falls(earlier, all_.plus(earlier, -1));
  }

  // Nine frauds in ten are reported within a time of their charge. Charges closer than that to the last report are not
  // complete.
  int64_t reported_until(int64_t last_ms) {
    const auto slow = delays_ms_.begin() + static_cast<ptrdiff_t>((delays_ms_.size() - 1) * 9 / 10);
    std::ranges::nth_element(delays_ms_, slow);
    return std::max(last_ms, reports_.bulk().second) - *slow + 1;
  }

  // The likeliest day from which reported fraud falls away, if chance does not explain it.
  int64_t sudden_fall() const {
    double most_evidence = kLeastEvidence;
    int64_t from_ms = kDistantFutureMs;
    LabelCounts earlier;
    for (const auto& [number, day] : days_) {
      const LabelCounts later = all_.plus(earlier, -1);
      if (3 * earlier.charges >= all_.charges && fraud_falls(earlier, later) &&
          evidence_of_fall(earlier, later) > most_evidence) {
        most_evidence = evidence_of_fall(earlier, later);
        from_ms = number * kDayMs;
      }
      earlier = earlier.plus(day);
    }
    return from_ms;
  }

  // Where reports are known to stop, the only question is when they began to thin out.
  Thinning steady_fall(EachRecord each_scored, bool reports_stop) const {
    constexpr double kWorthScoring = 0.5;
    constexpr double kEvidenceOfThinning = 4;
    std::vector<ReportedDay> days;
    LabelCounts earlier;
    for (const auto& [number, day] : days_) {
      days.push_back(
          {.number = number,
           .exposure = std::min(day.charges, all_.charges / all_.days),
           .defrauded = day.defrauded,
           .may_start = 3 * earlier.charges >= all_.charges && fraud_falls_to(0.9, earlier, all_.plus(earlier, -1))});
      earlier = earlier.plus(day);
    }
    if (likeliest_thinning(days).evidence < kWorthScoring) return {};
    count_alarms(each_scored, days);
    const Thinning found = likeliest_thinning(days);
    return reports_stop || found.evidence >= kEvidenceOfThinning ? found : Thinning();
  }

  static void count_alarms(EachRecord each_scored, std::span<ReportedDay> days) {
    constexpr double kAlarmScore = 38;  // By the formula, above which most charges are fraud.
    std::map<std::pair<int64_t, CardKey>, bool> alarms;
    each_scored([&](const Record& record) {
      if (record.answer.score < kAlarmScore || record.answer.baseline != Baseline::kCard) return;
      bool& confirmed = alarms[{floor_div(record.charge.time.unix_ms, kDayMs), record.charge.card}];
      confirmed = confirmed || truth_of(record) != Truth::kGenuine;
    });
    for (const auto& [key, confirmed] : alarms) {
      const auto day = std::ranges::lower_bound(days, key.first, {}, &ReportedDay::number);
      if (day == days.end() || day->number != key.first) continue;
      ++day->alarms;
      day->confirmed += confirmed ? 1 : 0;
    }
  }

  std::set<int64_t> days_with_labels_;
  std::map<int64_t, size_t> reports_by_day_;
  std::map<int64_t, LabelCounts> days_;
  LabelCounts all_;
  std::set<std::pair<CardKey, Truth>> seen_today_;
  std::vector<int64_t> delays_ms_;
  DailyCounts reports_;
  bool has_timed_reports_ = false;
};

}  // namespace

Truth truth_of(const Record& record) {
  const Label label = record.final_label();
  if (label == Label::kFraud) return Truth::kFraud;
  return label == Label::kUnknown && record.was_declined_by_issuer() ? Truth::kUnknown : Truth::kGenuine;
}

bool LabelledPeriod::is_in_gap(int64_t time_ms) const {
  return std::ranges::any_of(gaps, [&](const Period& gap) { return gap.contains(time_ms); });
}

LabelledPeriod find_labelled_period(const Backtest& backtest, const Settings& settings, int64_t until_ms) {
  const History& history = backtest.history;
  LabelSurvey survey;
  history.each_batch(std::min(until_ms, history.last_ms() + 1), [&](std::span<Event> events) {
    for (const Event& event : events) {
      if (event.record.charge.time.unix_ms >= history.first_ms()) survey.add(event.record);
    }
  });
  const auto each_scored = [&](FunctionRef<void(const Record&)> visit) {
    backtest.run(settings, Model::built_in(settings.similarity_only), {.until_ms = until_ms},
                 [&](const Event& event) { visit(event.record); });
  };
  LabelledPeriod found = survey.finish(std::min(until_ms - 1, history.last_ms()), each_scored);
  found.until_ms = std::min(found.until_ms, until_ms);
  return found;
}

}  // namespace precedent
