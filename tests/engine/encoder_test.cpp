#include <cmath>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/errors.hpp"
#include "engine/calibrate/calibrate.hpp"
#include "engine/encode/encoder.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/charges.hpp"

namespace precedent::test {
namespace {

using Floats = std::vector<float>;

Floats block_of(ColumnSpec column, std::string_view value) {
  Charge charge;
  charge.attributes = {{column.name, std::string(value)}};
  charge.country = value;
  Encoder encoder({.columns = {std::move(column)}});
  const std::span<const float> block = encoder.blocks(charge);
  return {block.begin(), block.end()};
}

double product(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double likeness(const ColumnSpec& column, std::string_view one, std::string_view other) {
  return product(block_of(column, one), block_of(column, other));
}

}  // namespace

TEST_CASE("An identity vector is the same on every machine") {
  CHECK(block_of({.name = "country", .size = 4}, "Georgia") ==
        Floats{-0.102863364F, 0.554579616F, 0.823538721F, -0.0603696555F});
  CHECK(block_of({.name = "country"}, " GEORGIA ") == block_of({.name = "country"}, "georgia"));
}

TEST_CASE("One value in two columns is unrelated") {
  CHECK(std::abs(product(block_of({.name = "country", .size = 1024}, "georgia"),
                         block_of({.name = "state", .size = 1024}, "georgia"))) < 0.1);
}

TEST_CASE("A set weighs the same whatever its size, order, case or repeats") {
  const ColumnSpec tags{.name = "tags", .kind = &kinds::kSet, .size = 256};
  CHECK(likeness(tags, "a", "a") == Approx(1));
  CHECK(likeness(tags, "a,b,c,d", "a,b,c,d") == Approx(1));
  CHECK(block_of(tags, "a,b,c,d") == block_of(tags, "D; c; B; a; a"));
  CHECK(likeness(tags, "a,b,c,d", "a") == Approx(0.5).margin(0.15));
}

TEST_CASE("A weight w adds w squared, and a missing value adds nothing") {
  for (const ColumnKind* kind : kinds::kAll) {
    ColumnSpec column{.name = "x", .kind = kind, .weight = 1.7, .period = 7};
    if (kind == &kinds::kCategory) column.values = {"0", "1"};
    CHECK(likeness(column, "1", "1") == Approx(1.7 * 1.7));
    CHECK(likeness(column, "", "") == 0);
  }
}

TEST_CASE("23:00 is beside 00:00") {
  const ColumnSpec hour{.name = "hour", .kind = &kinds::kCycle, .period = 24};
  CHECK(likeness(hour, "23", "0") == Approx(likeness(hour, "11", "12")));
  CHECK(likeness(hour, "23", "0") > 0.96);
  CHECK(likeness(hour, "12", "0") == Approx(-1));
}

TEST_CASE("A date with no time has no hour") {
  Encoder encoder({.columns = {{.name = "time", .kind = &kinds::kCycle, .period = 86'400}}});
  Charge charge;
  CHECK(encoder.encode(charge)[1] == 1);
  charge.time.has_hour = false;
  CHECK(product(encoder.encode(charge), encoder.encode(charge)) == 0);
}

TEST_CASE("Smooth magnitudes fall off with distance, and an edge belongs to the bucket above") {
  const ColumnSpec smooth{.name = "x", .kind = &kinds::kMagnitude};
  CHECK(likeness(smooth, "59", "61") > 0.999);
  double nearer = 1;
  for (const char* value : {"70", "120", "300", "900"})
    CHECK(likeness(smooth, "60", value) < std::exchange(nearer, likeness(smooth, "60", value)));
  for (const char* value : {"6000", "60000", "6000000"}) CHECK(std::abs(likeness(smooth, "60", value)) < 0.01);
  CHECK(block_of({.name = "x", .kind = &kinds::kMagnitude, .edges = {15, 60}}, "60") == Floats{0, 0, 1});
  CHECK_THROWS_AS(block_of(smooth, "many"), FieldError);
}

TEST_CASE("Padding changes no cosine and no fingerprint") {
  EncoderSpec padded;
  padded.dimension = 1024;
  const Charge charge = charge_on("a", 1, 20).record.charge;
  CHECK(padded.fingerprint() == EncoderSpec().fingerprint());
  CHECK(product(Encoder(padded).encode(charge), Encoder({}).encode(charge)) == Approx(1));
}

TEST_CASE("A new branch of a chain is like the chain") {
  const ColumnSpec name{.name = "shop", .kind = &kinds::kText, .size = 128};
  CHECK(likeness(name, "SHELL KINGS 587", "Shell Kings 112") > 0.85);
  CHECK(std::abs(likeness(name, "SHELL KINGS 587", "Travelodge Central")) < 0.3);
}

TEST_CASE("Until they are centred, a language model's embeddings are all alike") {
  EncoderSpec spec{
      .columns = {{.name = "merchant", .kind = &kinds::kText, .size = 64, .embedder = "a model", .centre = true}}};
  Random random(1);
  std::vector<Event> events = population(1, 5, 200);
  for (Event& event : events) {
    // One direction that every text has, and a little that is its own.
    Floats& embedding = event.record.charge.embeddings.by_column.emplace_back(64);
    for (float& component : embedding) component = static_cast<float>(1 + 0.3 * random.normal());
  }
  const auto unrelated = [&] {
    return product(Encoder(spec).encode(events[0].record.charge), Encoder(spec).encode(events[1].record.charge));
  };
  CHECK(unrelated() > 0.85);
  const std::string uncentred = spec.fingerprint();
  spec.centre_on(text_means(ListedHistory(events), spec, kDistantFutureMs));
  CHECK(std::abs(unrelated()) < 0.3);
  CHECK(spec.fingerprint() != uncentred);
}

}  // namespace precedent::test
