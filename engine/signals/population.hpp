#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "engine/recall/entry.hpp"
#include "engine/signals/signals.hpp"

namespace precedent {

// How all cards spend, overall and in each category: histograms of amounts, measured by `calibrate` in the commonest
// currency. Immutable once built.
class Population {
 public:
  static constexpr size_t kBinsPerNat = 4;
  static constexpr size_t kBins = 96;
  using Histogram = std::array<uint32_t, kBins>;
  using Histograms = std::map<std::string, Histogram>;  // By folded category; "" is all categories together.

  Population() = default;
  Population(std::string currency, Histograms histograms);

  const std::string& currency() const { return currency_; }
  const Histograms& histograms() const { return histograms_; }

  bool covers(const Entry& charge) const { return !profiles_.empty() && comparable(unit_, charge.unit); }

  // Missing if the charge's currency is not covered.
  float mean_amount(const Entry& charge) const { return covers(charge) ? profiles_.at(0).mean : kMissing; }

  void describe(const Entry& charge, Signals& signals) const;

 private:
  struct Profile {
    std::array<float, kBins> rarity;
    std::array<float, kBins + 1> tail;
    float mean;
    float share;
  };

  std::string currency_;
  uint16_t unit_ = 0;
  Histograms histograms_;
  std::unordered_map<uint32_t, Profile> profiles_;
};

class PopulationCounter {
 public:
  void add(const Charge& charge, const Currencies& currencies);
  Population finish() const;

 private:
  std::map<uint16_t, Population::Histograms> by_unit_;
};

}  // namespace precedent
