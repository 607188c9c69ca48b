#include <string>
#include <string_view>
#include <vector>

#include "engine/base/hash.hpp"
#include "engine/encode/blocks.hpp"
#include "store/format/bytes.hpp"
#include "store/index/hybrid_index.hpp"
#include "tests/fuzz/target.hpp"

namespace precedent::fuzz {
namespace {

constexpr uint32_t kSlots = 60;

void fill(HybridIndex& index) {
  static const std::vector<std::vector<int16_t>> kVectors = [] {
    std::vector<std::vector<int16_t>> vectors(kSlots);
    std::vector<float> unit(8);
    for (size_t i = 0; i < kSlots; ++i) {
      identity_vector("x", std::to_string(i % 50), unit);
      quantise(unit, vectors[i]);
    }
    return vectors;
  }();
  for (const std::vector<int16_t>& vector : kVectors) index.add(vector);
}

}  // namespace

// The input is a list of edits to a sound snapshot, which is then given a right checksum so that it is parsed.
void run(std::string_view input) {
  static const std::string kSound = [] {
    HybridIndex index(0);
    fill(index);
    index.extend_graph(kSlots / 2);
    return index.take_snapshot();
  }();
  std::string snapshot = kSound.substr(0, kSound.size() - sizeof(uint64_t));
  for (; input.size() >= 3; input.remove_prefix(3))
    snapshot[Reader(input).fixed<uint16_t>() % snapshot.size()] = input[2];
  Writer(snapshot).fixed(quick_hash(snapshot));
  HybridIndex index(0);
  fill(index);
  index.restore(snapshot, kSlots);
  std::vector<Neighbour> found;
  index.search(index.at(3), 5, [](uint32_t /*slot*/) { return true; }, found);
  require(found.size() == 5);
}

}  // namespace precedent::fuzz
