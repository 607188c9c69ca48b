#include "api/input/embedders/embedding_cache.hpp"

#include <cstring>
#include <fstream>

#include "engine/base/hash.hpp"
#include "store/disk/secrets.hpp"
#include "store/format/bytes.hpp"

namespace precedent {

EmbeddingCache::EmbeddingCache(std::filesystem::path folder, std::string model)
    : folder_(std::move(folder)), model_(std::move(model)) {
  if (folder_.empty())
    folder_ =
        environment("XDG_CACHE_HOME").value_or(environment("HOME").value_or(".") + "/.cache") + "/precedent/embeddings";
  std::error_code ignored;
  if (std::filesystem::create_directories(folder_, ignored))
    std::filesystem::permissions(folder_, std::filesystem::perms::owner_all, ignored);
}

std::filesystem::path EmbeddingCache::path_of(std::string_view text) const {
  const std::string name = to_hex(hmac_sha256(model_, text));
  return folder_ / name.substr(0, 2) / name.substr(2, 30);
}

std::vector<float> EmbeddingCache::find(std::string_view text) const {
  std::ifstream file(path_of(text), std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  if (bytes.size() <= sizeof(uint64_t) || bytes.size() % sizeof(float) != 0) return {};
  const std::string_view body = std::string_view(bytes).substr(sizeof(uint64_t));
  if (Reader(bytes).fixed<uint64_t>() != quick_hash(body)) return {};
  std::vector<float> embedding(body.size() / sizeof(float));
  std::memcpy(embedding.data(), body.data(), body.size());
  return embedding;
}

void EmbeddingCache::keep(std::string_view text, std::span<const float> embedding) const {
  const std::string_view body(reinterpret_cast<const char*>(embedding.data()), embedding.size_bytes());
  std::string checksum;
  Writer(checksum).fixed(quick_hash(body));
  const std::filesystem::path path = path_of(text);
  std::error_code ignored;
  std::filesystem::create_directory(path.parent_path(), ignored);
  std::ofstream(path, std::ios::binary) << checksum << body;
}

}  // namespace precedent
