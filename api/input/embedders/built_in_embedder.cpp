#include <memory>
#include <span>
#include <string>
#include <vector>

#include "api/input/embedders/embedder.hpp"
#include "engine/encode/embedding.hpp"

namespace precedent {
namespace {

class BuiltInEmbedder final : public Embedder {
 public:
  std::string name() const override { return "built-in"; }

  Matrix embed(std::span<const std::string> texts, RetryPolicy /*retry*/) override {
    Matrix rows{kHashedDimension, std::vector<float>(texts.size() * kHashedDimension)};
    for (size_t i = 0; i < texts.size(); ++i) hashed_embedding(texts[i], rows.row(i));
    return rows;
  }
};

}  // namespace

std::unique_ptr<Embedder> built_in_embedder() { return std::make_unique<BuiltInEmbedder>(); }

}  // namespace precedent
