#include "api/offline/evaluate/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "engine/base/random.hpp"

namespace precedent {

Ranking::Ranking(std::span<const Trial> trials, std::vector<double> scores)
    : trials_(trials), scores_(std::move(scores)) {
  for (size_t i = 0; i < trials.size(); ++i) {
    ranked_.push_back({scores_[i], trials[i].card, trials[i].fraud});
    cards_ = std::max<size_t>(cards_, trials[i].card + 1);
    ++(trials[i].fraud ? frauds_ : genuine_);
  }
  std::ranges::sort(ranked_, std::greater<>(), &Ranked::score);
}

template <class Visit>
void Ranking::each_tie(std::span<const uint32_t> card_weights, Visit visit) const {
  for (auto next = ranked_.begin(); next != ranked_.end();) {
    const double score = next->score;
    double frauds = 0;
    double genuine = 0;
    for (; next != ranked_.end() && next->score == score; ++next) {
      (next->fraud ? frauds : genuine) += card_weights.empty() ? 1 : card_weights[next->card];
    }
    visit(score, frauds, genuine);
  }
}

double Ranking::average_precision(std::span<const uint32_t> card_weights) const {
  double caught = 0;
  double alerts = 0;
  double sum = 0;
  each_tie(card_weights, [&](double /*score*/, double frauds, double genuine) {
    caught += frauds;
    alerts += frauds + genuine;
    if (frauds > 0) sum += frauds * caught / alerts;
  });
  return caught > 0 ? sum / caught : 0;
}

std::pair<double, double> Ranking::average_precision_interval() const {
  constexpr size_t kResamples = 200;
  Random random(0);
  std::vector<double> found;
  while (found.size() < kResamples) {
    std::vector<uint32_t> weights(cards_);
    for (size_t draw = 0; draw < cards_; ++draw) ++weights[random.below(cards_)];
    found.push_back(average_precision(weights));
  }
  std::ranges::sort(found);
  return {found[kResamples / 40], found[kResamples - 1 - kResamples / 40]};
}

double Ranking::roc_area() const {
  double caught = 0;
  double area = 0;
  each_tie({}, [&](double /*score*/, double frauds, double genuine) {
    area += genuine * (caught + frauds / 2);
    caught += frauds;
  });
  return area / frauds_ / genuine_;
}

OperatingPoint Ranking::at_threshold(double threshold) const {
  double caught = 0;
  double alarms = 0;
  double money = 0;
  double all_money = 0;
  double lost = 0;
  std::map<uint32_t, bool> alerted;  // By defrauded card.
  for (size_t i = 0; i < trials_.size(); ++i) {
    const Trial& trial = trials_[i];
    const bool alert = scores_[i] >= threshold;
    if (alert) ++(trial.fraud ? caught : alarms);
    if (!trial.fraud) continue;
    all_money += std::max(trial.amount, 0.0);
    money += alert ? std::max(trial.amount, 0.0) : 0;
    bool& known = alerted[trial.card];
    known = known || alert;
    lost += known ? 0 : 1;
  }
  const auto [first, last] = std::ranges::minmax(trials_, {}, &Trial::day);
  return {.threshold = threshold,
          .false_alarms = alarms / genuine_,
          .recall = caught / frauds_,
          .money = all_money > 0 ? money / all_money : 0,
          .precision = caught / std::max(caught + alarms, 1.0),
          .alerts_a_day = (caught + alarms) / static_cast<double>(last.day - first.day + 1),
          .lost_before_alert = lost / static_cast<double>(alerted.size())};
}

OperatingPoint Ranking::at_false_alarms(double share) const {
  double threshold = std::numeric_limits<double>::infinity();
  double alarms = 0;
  each_tie({}, [&](double score, double /*frauds*/, double genuine) {
    alarms += genuine;
    if (alarms <= share * genuine_) threshold = score;
  });
  return at_threshold(threshold);
}

double Ranking::card_precision(size_t top) const {
  std::map<int64_t, std::vector<size_t>> days;
  for (size_t i = 0; i < trials_.size(); ++i) days[trials_[i].day].push_back(i);
  std::set<uint32_t> caught;
  for (auto& [day, today] : days) {
    std::erase_if(today, [&](size_t i) { return caught.contains(trials_[i].card); });
    std::ranges::stable_sort(today, std::greater<>(), [&](size_t i) { return scores_[i]; });
    std::set<uint32_t> checked;
    for (const size_t i : today) {
      if (checked.size() < top) checked.insert(trials_[i].card);
    }
    for (const size_t i : today) {
      if (trials_[i].fraud && checked.contains(trials_[i].card)) caught.insert(trials_[i].card);
    }
  }
  return static_cast<double>(caught.size()) / static_cast<double>(top * days.size());
}

std::vector<std::pair<double, double>> Ranking::precision_recall() const {
  std::vector<std::pair<double, double>> curve;
  double caught = 0;
  double alerts = 0;
  each_tie({}, [&](double /*score*/, double frauds, double genuine) {
    caught += frauds;
    alerts += frauds + genuine;
    if (frauds > 0 && (curve.empty() || caught / frauds_ >= curve.back().first + 0.01 || caught == frauds_)) {
      curve.emplace_back(caught / frauds_, caught / alerts);
    }
  });
  return curve;
}

}  // namespace precedent
