#include "api/input/embedders/embedding_stage.hpp"

#include <algorithm>
#include <string>

#include "engine/encode/embedding.hpp"

namespace precedent {

EmbeddingStage::EmbeddingStage(const EncoderSpec& spec, const EmbedderOptions& options)
    : columns_(spec.columns), encoder_(spec) {
  if (std::ranges::any_of(columns_, [](const ColumnSpec& column) { return !column.embedder.empty(); }))
    embedder_ = remote_embedder(options);
}

void EmbeddingStage::attach(std::span<Event> events, RetryPolicy retry) {
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (columns_[column].embedder.empty()) continue;
    std::vector<std::string> texts;
    for (const Event& event : events) texts.push_back(encoder_.text_of(column, event.record.charge));
    const Matrix embeddings = embedder_->embed(texts, retry);
    for (size_t i = 0; i < events.size(); ++i) {
      std::vector<std::vector<float>>& attached = events[i].record.charge.embeddings.by_column;
      attached.resize(columns_.size());
      attached[column].resize(columns_[column].size);
      project(embeddings.row(i), attached[column]);
    }
  }
}

}  // namespace precedent
