#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "engine/encode/kinds.hpp"

namespace precedent {

// How one column becomes a block of the vector. Each kind reads only its own members.
struct ColumnSpec {
  static constexpr double kLargestOption = 1e15;

  std::string name;
  const ColumnKind* kind = &kinds::kIdentity;
  double weight = 1;
  size_t size = 16;                   // identity, set, text, smooth magnitude
  std::vector<std::string> values{};  // category: the vocabulary; ordinal: the levels, lowest first
  std::vector<double> edges{};        // magnitude: bucket edges, or none for smooth
  double bandwidth = 1;               // smooth magnitude: the distance in ln(value) at which cosine is 0.6
  double unit = 1;                    // smooth magnitude: values below this are spaced evenly, not by ratio
  double min = 0;                     // ordinal
  double max = 1;
  double period = 0;               // cycle: in seconds for the time, else in the column's own unit
  std::string separators = ",;|";  // set

  std::string wording{};      // text: a template over other columns, or empty for the column itself
  std::string embedder{};     // text: an outside embedder's model, or empty for the built-in one
  bool centre = false;        // text
  std::vector<float> mean{};  // text: what it is centred on, once a model has supplied that

  size_t width() const;
  // The columns that it reads.
  std::vector<std::string> sources() const;
  // Everything that shapes the block, as text to fingerprint.
  std::string description() const;
};

struct EncoderSpec {
  static constexpr size_t kMaxDimension = 4096;

  size_t dimension = 128;
  std::vector<ColumnSpec> columns = card_columns();

  size_t width() const;

  // Gives the text columns that are centred their means, by name.
  void centre_on(const std::map<std::string, std::vector<float>>& means);
  // Equal for encoders whose vectors can be compared. Padding changes no cosine, so the dimension is left out.
  std::string fingerprint() const;

  static std::vector<ColumnSpec> card_columns();
};

}  // namespace precedent
