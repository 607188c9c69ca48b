#include "store/query/similar_charges.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "store/format/bytes.hpp"
#include "store/format/memory_codec.hpp"
#include "store/index/kernels.hpp"

namespace precedent {
namespace {

constexpr size_t kEitherSide = 20'000;
constexpr size_t kLatestAlerts = 5'000;

class SimilarChargeSearch {
 public:
  SimilarChargeSearch(const Database& database, const CardKey& owner, std::vector<int16_t> query)
      : database_(database), owner_(keys::of_card("", owner)), query_(std::move(query)) {}

  std::vector<Citation> run(Stamp charge, size_t count) {
    if (query_.empty()) return {};
    size_t left = kEitherSide;
    const auto on_timeline = [&](std::string_view key, std::string_view card) {
      offer(keys::stamp_in(key), card);
      return --left > 0;
    };
    database_.scan(keys::kTimeline, on_timeline, keys::stamped(keys::kTimeline, charge));
    left = kEitherSide;
    database_.scan_back(keys::kTimeline, on_timeline, keys::stamped(keys::kTimeline, charge));
    left = kLatestAlerts;
    database_.scan_back(std::string(keys::kQueue) + 't', [&](std::string_view key, std::string_view /*value*/) {
      offer(keys::stamp_in(key));
      return --left > 0;
    });
    database_.scan(keys::part(keys::kKnownFrauds, keys::Part::kEntry),
                   [&](std::string_view key, std::string_view value) {
                     const Entry entry = codec::decode_entry(value, keys::number_in(key), vector_);
                     offer({entry.time_ms, entry.sequence});
                     return true;
                   });
    std::ranges::sort(found_, std::greater<>(), [](const Citation& c) { return std::pair(c.similarity, c.sequence); });
    found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
    found_.resize(std::min(found_.size(), count));
    return std::move(found_);
  }

 private:
  void offer(Stamp stamp) { offer(stamp, database_.get(keys::stamped(keys::kTimeline, stamp)).value_or("")); }

  void offer(Stamp stamp, std::string_view card) {
    if (card.size() != sizeof(CardKey) || card == owner_) return;
    vector_ = vector_of(database_, Reader(card).fixed<CardKey>(), stamp.sequence);
    if (vector_.empty()) return;
    const double cosine = kernels::dot(query_.data(), vector_.data(), std::min(query_.size(), vector_.size())) /
                          double{kVectorScale * kVectorScale};
    found_.push_back({stamp.sequence, stamp.time_ms,
                      static_cast<float>(std::min(1.0, std::round(cosine * kSimilaritySteps) / kSimilaritySteps))});
  }

  const Database& database_;
  std::string owner_;
  std::vector<int16_t> query_;
  std::vector<int16_t> vector_;
  std::vector<Citation> found_;
};

}  // namespace

std::vector<int16_t> vector_of(const Database& database, const CardKey& owner, uint64_t sequence) {
  std::vector<int16_t> vector;
  if (const std::optional<std::string> bytes =
          database.get(keys::part(keys::space(owner), keys::Part::kEntry, sequence)))
    codec::decode_entry(*bytes, sequence, vector);
  return vector;
}

std::vector<Citation> find_similar_charges(const Database& database, const CardKey& owner, Stamp charge,
                                           std::vector<int16_t> vector, size_t count) {
  return SimilarChargeSearch(database, owner, std::move(vector)).run(charge, count);
}

}  // namespace precedent
