#include "engine/breaches/ranking.hpp"

#include <cmath>
#include <set>

#include "engine/signals/exposure.hpp"

namespace precedent {

namespace {

// The more merchants and periods there are to try, the more one of them stands out by chance.
float least_evidence(const VisitsByDay& visits) {
  constexpr double kOddsPerVisit = 8;
  double all = 1000;

  for (const auto& [day, counted] : visits) all += static_cast<double>(counted.all);
  return log_of(kOddsPerVisit * all);
}

// Stolen numbers are used all over. Where the victims' frauds fall at a few merchants, those are at fault, and this one
// only shares their customers.
bool is_explained_by_neighbours(const Breach& breach, const KeyMemory& merchant) {
  const size_t first = merchant.until(breach.from_day * kDayMs - 1);
  const size_t end = merchant.until(breach.until_day * kDayMs - 1);
  std::map<uint32_t, size_t> victims_at;
  size_t most = 0;
  for (size_t row = first; row < end; ++row) {
    if (merchant.mark(row) != 0 && merchant.back()[row] > row - first)
      most = std::max(most, ++victims_at[merchant.mark(row)]);
  }
  return 3 * most > breach.victims && 2 * victims_at.size() <= breach.victims + 2;
}

FoundBreach describe_breach(const Breach& breach, const KeyMemory& merchant, std::set<uint64_t>& victims) {
  const size_t first = merchant.until(breach.from_day * kDayMs - 1);
  const size_t end = merchant.until(breach.until_day * kDayMs - 1);
  FoundBreach found{breach, merchant.stamp(first), {}};
  for (size_t row = first; row < end; ++row) {
    if ((merchant.cell(row, Attempt::kFlags) & (Attempt::kFraud | Attempt::kBeforeFraud)) != 0)
      victims.insert(merchant.cards()[row]);
  }
  for (size_t row = first; row < end; ++row) {
    if (merchant.back()[row] > row - first && !victims.contains(merchant.cards()[row]))
      found.exposed.push_back(merchant.stamp(row));
  }
  return found;
}

}  // namespace

std::vector<FoundBreach> rank_breaches(std::map<uint64_t, KeyMemory> merchants, const VisitsByDay& visits) {
  const float least = least_evidence(visits);
  std::vector<FoundBreach> ranked;
  for (std::set<uint64_t> victims;; victims.clear()) {
    std::optional<Breach> best;
    std::erase_if(merchants, [&](const auto& tagged) {
      const KeyMemory& merchant = tagged.second;
      if (merchant.size() == 0) return true;
      std::optional<Breach> own = likeliest_breach(
          merchant, visits, {floor_div(merchant.times().front(), kDayMs), floor_div(merchant.times().back(), kDayMs)});
      if (!own || own->evidence < least) return true;
      own->merchant = tagged.first;
      if (!best || own->evidence > best->evidence) best = own;
      return false;
    });
    if (!best) return ranked;
    FoundBreach found = describe_breach(*best, merchants.at(best->merchant), victims);
    if (!is_explained_by_neighbours(*best, merchants.at(best->merchant))) ranked.push_back(std::move(found));
    for (auto& [tag, merchant] : merchants) {
      for (size_t row = 0; row < merchant.size(); ++row) {
        if (victims.contains(merchant.cards()[row])) merchant.set_mark(row, 0);
      }
    }
  }
}

}  // namespace precedent
