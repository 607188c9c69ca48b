#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "engine/charge/currency.hpp"
#include "engine/charge/signals.hpp"
#include "engine/recall/entry.hpp"

namespace precedent {

// How all cards spend, overall and in each category: histograms of amounts, measured by `calibrate` in the base or
// else the commonest currency, which is the model's. Immutable once built.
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

  // Missing if no amounts were measured.
  float mean_amount() const { return profiles_.empty() ? kMissing : profiles_.at(0).mean; }

  // `amount` is the charge's, in this currency.
  void describe(const Entry& charge, float amount, Signals& signals) const;
  // Its `amount_rarity` alone.
  float rarity_of(const Entry& charge, float amount) const;

 private:
  struct Profile {
    std::array<float, kBins> rarity;
    std::array<float, kBins + 1> tail;
    float mean;
    float share;
  };

  std::string currency_;

  Histograms histograms_;
  std::unordered_map<uint32_t, Profile> profiles_;
};

class PopulationCounter {
 public:
  explicit PopulationCounter(const Currencies& currencies) : rates_(currencies, pack_currency(currencies.base)) {}

  void add(const Charge& charge);
  Population finish() const;

 private:
  Rates rates_;
  std::map<uint16_t, Population::Histograms> by_unit_;
};

}  // namespace precedent
