// The textbook recipe with a stock hnswlib index for each card.
// hnsw_replay IN OUT, where IN is in time order and starts with the columns id, card, time, amount and category.
#include <array>
#include <cmath>
#include <fstream>
#include <numbers>
#include <numeric>
#include <unordered_map>

#include <fmt/format.h>
#include <fmt/os.h>
#include <hnswlib/hnswlib.h>

#include "engine/base/text.hpp"

namespace {

constexpr size_t kWidth = 32;
using Vector = std::array<float, kWidth>;
using Index = hnswlib::HierarchicalNSW<float>;

float dot(const Vector& a, const Vector& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F); }

Vector encode(double amount, double hour, size_t category) {
  constexpr std::array kEdges{15.0, 60.0, 150.0, 600.0, 2000.0};
  Vector vector{};
  vector[std::upper_bound(kEdges.begin(), kEdges.end(), amount) - kEdges.begin()] = 1.3F;
  vector[6] = static_cast<float>(0.45 * std::sin(hour * std::numbers::pi / 12));
  vector[7] = static_cast<float>(0.45 * std::cos(hour * std::numbers::pi / 12));
  vector[8 + category % (kWidth - 8)] = 0.75F;
  const float length = std::sqrt(dot(vector, vector));
  for (float& component : vector) component /= length;
  return vector;
}

float similarity(const Index& index, const Vector& vector) {
  Vector sum{};
  for (auto found = index.searchKnn(vector.data(), 20); !found.empty(); found.pop()) {
    const auto* neighbour =
        reinterpret_cast<const float*>(index.getDataByInternalId(static_cast<uint32_t>(found.top().second)));
    const float weight = std::exp(5 * (1 - found.top().first));
    for (size_t i = 0; i < kWidth; ++i) sum[i] += weight * neighbour[i];
  }
  return dot(sum, vector) / std::sqrt(dot(sum, sum));
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  hnswlib::InnerProductSpace space(kWidth);
  std::unordered_map<std::string, Index> cards;
  std::unordered_map<std::string, size_t> categories;
  std::ifstream in(words[1]);
  fmt::ostream out = fmt::output_file(words[2]);
  std::string line;
  for (std::getline(in, line); std::getline(in, line);) {
    const std::vector<std::string_view> cells = precedent::split(line, ",");
    const auto number = [](std::string_view text) { return precedent::plain_number(text).value_or(0); };
    const Vector vector = encode(number(cells[3]), number(cells[2].substr(11, 2)) + number(cells[2].substr(14, 2)) / 60,
                                 categories.try_emplace(std::string(cells[4]), categories.size()).first->second);
    Index& index = cards.try_emplace(std::string(cells[1]), &space, 64, 16, 64).first->second;
    index.setEf(48);
    out.print("{},{:.4f}\n", cells[0], similarity(index, vector));
    if (index.cur_element_count == index.max_elements_) index.resizeIndex(2 * index.max_elements_);
    index.addPoint(vector.data(), index.cur_element_count);
  }
}
