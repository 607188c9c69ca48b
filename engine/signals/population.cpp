#include "engine/signals/population.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/text.hpp"
#include "engine/charge/spelling.hpp"

namespace precedent {
namespace {

constexpr size_t kBins = Population::kBins;
constexpr size_t kMaxCategories = 4096;
constexpr double kMinCharges = 200;  // Fewer say little, and could identify single charges.
constexpr double kBorrowedFromAll = 20;

float bin_position(float amount) {
  return std::min(log1p_of(amount) * Population::kBinsPerNat, static_cast<float>(kBins) - 0.001F);
}

double total_of(const Population::Histogram& histogram) {
  return std::accumulate(histogram.begin(), histogram.end(), 0.0);
}

}  // namespace

Population::Population(std::string currency, Histograms histograms)
    : currency_(std::move(currency)), histograms_(std::move(histograms)) {
  const auto overall = histograms_.find("");
  if (overall == histograms_.end() || total_of(overall->second) == 0) return;
  const double everything = total_of(overall->second);
  for (const auto& [category, counts] : histograms_) {
    // Each category borrows a little from the whole, so that an empty bin is rare and not impossible.
    std::array<double, kBins> smoothed{};
    for (size_t bin = 0; bin < kBins; ++bin) {
      smoothed[bin] = counts[bin] + kBorrowedFromAll * overall->second[bin] / everything + 0.02;
    }
    const double total = std::accumulate(smoothed.begin(), smoothed.end(), 0.0);
    Profile profile{};
    double above = 0;
    double money = 0;
    for (size_t bin = kBins; bin-- > 0;) {
      above += smoothed[bin];
      money += counts[bin] * std::expm1((static_cast<double>(bin) + 0.5) / kBinsPerNat);
      profile.rarity[bin] = static_cast<float>(std::log(total / smoothed[bin]));
      profile.tail[bin] = static_cast<float>(std::log(total / above));
    }
    profile.tail[kBins] = profile.tail[kBins - 1];
    profile.mean = static_cast<float>(money / std::max(1.0, total_of(counts)));
    profile.share = static_cast<float>(std::log(std::max(1.0, total_of(counts)) / everything));
    // A model of format 1 has categories as they were written.
    const std::string standard = standard_text(&Charge::category, category);
    if (standard == category || !histograms_.contains(standard))
      profiles_[static_cast<uint32_t>(tag_of(standard))] = profile;
  }
}

float Population::rarity_of(const Entry& charge, float amount) const {
  if (profiles_.empty()) return kMissing;
  const auto own = profiles_.find(charge.category);
  return (own != profiles_.end() ? own->second : profiles_.at(0)).rarity[static_cast<size_t>(bin_position(amount))];
}

void Population::describe(const Entry& charge, float amount, Signals& signals) const {
  if (profiles_.empty() || !charge.is_spending()) return;
  const auto own = profiles_.find(charge.category);
  const Profile& profile = own != profiles_.end() ? own->second : profiles_.at(0);
  const float position = bin_position(amount);
  const auto bin = static_cast<size_t>(position);
  signals[Signal::kAmountTail] = std::lerp(profile.tail[bin], profile.tail[bin + 1], position - std::floor(position));
  signals[Signal::kAmountRarity] = profile.rarity[bin];
  if (charge.category == 0 || own == profiles_.end()) return;
  signals[Signal::kCategoryAmount] = log1p_of(profile.mean);
  signals[Signal::kCategoryShare] = profile.share;
}

void PopulationCounter::add(const Charge& charge) {
  const uint16_t currency = pack_currency(charge.currency);
  const std::optional<double> rate = rates_.home() != 0 ? rates_.of(currency) : 1;
  if (!charge.is_spending() || !rate) return;
  Population::Histograms& histograms = by_unit_[rates_.home() != 0 ? rates_.home() : currency];
  const auto bin = static_cast<size_t>(bin_position(static_cast<float>(charge.amount.major() * *rate)));

  ++histograms[""][bin];
  const std::string category = folded(charge.category);
  if (!category.empty() && (histograms.size() < kMaxCategories || histograms.contains(category))) {
    ++histograms[category][bin];
  }
}

Population PopulationCounter::finish() const {
  uint16_t commonest = 0;
  double most = 0;
  for (const auto& [unit, histograms] : by_unit_) {
    if (unit == 0 || total_of(histograms.at("")) <= most) continue;
    commonest = unit;
    most = total_of(histograms.at(""));
  }
  // Where most charges name no currency, the few that do are the foreign ones.
  if (by_unit_.contains(0) && total_of(by_unit_.at(0).at("")) > most) commonest = 0;
  if (!by_unit_.contains(commonest)) return {};
  Population::Histograms kept = by_unit_.at(commonest);
  std::erase_if(kept, [](const auto& named) { return total_of(named.second) < kMinCharges; });
  return {unpack_currency(commonest), std::move(kept)};
}

}  // namespace precedent
