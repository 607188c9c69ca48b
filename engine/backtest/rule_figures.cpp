#include "engine/backtest/rule_figures.hpp"

#include <algorithm>
#include <array>

#include "engine/calibrate/labels.hpp"

namespace precedent {

namespace {

ptrdiff_t strictness(Decision decision) {
  constexpr std::array kOrder{Decision::kApprove, Decision::kReview, Decision::kChallenge, Decision::kDecline};
  return std::ranges::find(kOrder, decision) - kOrder.begin();
}

}  // namespace

void RuleBacktest::add(const Event& event, const Rates& rates) {
  const Record& record = event.record;
  const Answer& answer = record.answer;
  const Truth truth = truth_of(record);
  const double money = record.charge.is_spending()
                           ? record.charge.amount.major() * rates.of(pack_currency(record.charge.currency)).value_or(1)
                           : 0;
  const auto count_in = [&](Outcomes& outcomes) {
    Outcomes::Part& part = truth == Truth::kFraud     ? outcomes.fraud
                           : truth == Truth::kGenuine ? outcomes.genuine
                                                      : outcomes.unknown;
    ++part.charges;
    part.money += money;
  };
  count_in(all_);
  for (const auto& [name, value] : answer.counters) counted_.insert(name);
  if (answer.matched.empty()) return;

  Policy::Matches matches;
  for (size_t i = 0; i < figures_.size(); ++i)
    matches[i] = std::ranges::count(answer.matched, policy_.rules[i].name) > 0;
  const Policy::Matches live = matches & policy_.live();
  for (size_t i = 0; i < figures_.size(); ++i) {
    if (!matches[i]) continue;
    const auto given = [&](bool with_it) {
      return strictness(
          policy_.decide(Policy::Matches(live).set(i, with_it), answer.by_model, answer.is_confirmed_retry).decision);
    };
    RuleFigures& figures = figures_[i];
    count_in(figures.hits);
    if (answer.by_model != Decision::kApprove) count_in(figures.also_by_model);
    if (given(true) != given(false)) count_in(given(true) > given(false) ? figures.stricter : figures.looser);
  }
}

std::vector<std::string> RuleBacktest::idle_counters() const {
  std::vector<std::string> idle;
  for (const Counter& counter : policy_.counters) {
    if (!counted_.contains(counter.name)) idle.push_back(counter.name);
  }
  return idle;
}

}  // namespace precedent
