#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace precedent {

enum class Kind : uint8_t { kIdentity, kCategory, kMagnitude, kOrdinal, kBoolean, kCycle, kSet };

inline constexpr std::array<std::string_view, 7> kKindNames{"identity", "category", "magnitude", "ordinal",
                                                            "boolean",  "cycle",    "set"};

// How one column becomes a block of the vector. Each kind reads only its own members.
struct ColumnSpec {
  std::string name;
  Kind kind = Kind::kIdentity;
  double weight = 1;
  size_t size = 16;                   // identity, set, smooth magnitude
  std::vector<std::string> values{};  // category: the vocabulary; ordinal: the levels, lowest first
  std::vector<double> edges{};        // magnitude: bucket edges, or none for smooth
  double bandwidth = 1;               // smooth magnitude: the distance in ln(value) at which cosine is 0.6
  double unit = 1;                    // smooth magnitude: values below this are spaced evenly, not by ratio
  double min = 0;                     // ordinal
  double max = 1;
  double period = 0;               // cycle: in seconds for the time, else in the column's own unit
  std::string separators = ",;|";  // set

  size_t width() const;

  // Everything that shapes the block, as text to fingerprint.
  std::string description() const;
};

struct EncoderSpec {
  static constexpr size_t kMaxDimension = 4096;

  size_t dimension = 128;
  std::vector<ColumnSpec> columns = card_columns();

  size_t width() const;

  // Equal for encoders whose vectors can be compared. Padding changes no cosine, so the dimension is left out.
  std::string fingerprint() const;

  static std::vector<ColumnSpec> card_columns();
};

}  // namespace precedent
