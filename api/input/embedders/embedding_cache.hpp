#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace precedent {

// Embeddings on the disk, a file for each, named by a hash of the model and the text. It holds no text. Any number of
// threads and processes may share it, and a file that is torn or damaged is a miss.
class EmbeddingCache {
 public:
  // An empty folder is the user's cache folder.
  EmbeddingCache(std::filesystem::path folder, std::string model);

  // Empty for a miss.
  std::vector<float> find(std::string_view text) const;
  // A cache that cannot be written only costs time, so this does not fail.
  void keep(std::string_view text, std::span<const float> embedding) const;

 private:
  std::filesystem::path path_of(std::string_view text) const;

  std::filesystem::path folder_;
  std::string model_;
};

}  // namespace precedent
