// The embedding of a column, or of a template over several.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/base/errors.hpp"
#include "engine/encode/blocks.hpp"
#include "engine/encode/column_kind.hpp"
#include "engine/encode/embedding.hpp"
#include "engine/encode/template.hpp"
#include "engine/encode/values.hpp"

namespace precedent {

namespace {

class TextBlock final : public BlockEncoder {
 public:
  explicit TextBlock(const ColumnSpec& spec) : BlockEncoder(spec), cache_(spec.size) {
    if (spec.wording.empty()) return;
    for (const std::string& source : template_.emplace(spec.wording).columns()) sources_.emplace_back(source);
  }

  // A language model puts all texts in one narrow cone. Until its middle is taken away, every text is like every other.
  void encode(const Charge& charge, std::span<const float> attached, std::span<float> out) override {
    const std::span<const float> embedding = embedding_of(charge, attached);
    const std::vector<float>& mean = spec().mean;
    for (size_t i = 0; i < embedding.size(); ++i) out[i] = embedding[i] - (mean.empty() ? 0 : mean[i]);
    if (!embedding.empty()) normalise(out);
  }

  std::string text_of(const Charge& charge) const override {
    std::string spare;
    if (!template_) return std::string(trim(column().text(charge, spare)));
    return template_->render([&](size_t source) { return sources_[source].text(charge, spare); });
  }

  std::span<const float> embedding_of(const Charge& charge, std::span<const float> attached) override {
    const std::string text = text_of(charge);
    if (text.empty()) return {};
    if (!spec().embedder.empty()) return attached;
    return cache_.get(text, [&](std::span<float> vector) {
      std::array<float, kHashedDimension> embedding;
      hashed_embedding(text, embedding);
      project(embedding, vector);
    });
  }

 private:
  std::optional<Template> template_;
  std::vector<Column> sources_;
  VectorCache cache_;
};

void read_text(OptionReader& options, std::string_view remote_model, ColumnSpec& spec) {
  constexpr std::array<std::string_view, 2> kEmbedders{"built-in", "remote"};
  spec.size = 32;
  options.read("size", spec.size, 2, EncoderSpec::kMaxDimension);
  if (options.choice("embedder", kEmbedders).value_or(0) == 1) {
    if (remote_model.empty()) options.fail("embedder", "needs an [embedder] section, with a url and a model");
    spec.embedder = remote_model;
    spec.centre = true;
  }
  options.read("centre", spec.centre);
  options.read("template", spec.wording);
  try {
    if (std::ranges::any_of(spec.sources(), Column::is_forbidden))
      throw InputError("it names the card, the id or the label, which cannot be encoded");
  } catch (const InputError& error) {
    options.fail("template", error.what());
  }
}

Options write_text(const ColumnSpec& spec) {
  Options options;
  if (!spec.wording.empty()) options.emplace_back("template", spec.wording);
  if (!spec.embedder.empty()) options.emplace_back("embedder", std::string("remote"));
  if (spec.centre == spec.embedder.empty()) options.emplace_back("centre", spec.centre);
  options.emplace_back("size", spec.size);
  return options;
}

std::string describe_text(const ColumnSpec& spec) {
  return fmt::format("\x1f{}\x1f{}\x1f{}", spec.wording, spec.embedder, fmt::join(spec.mean, " "));
}

}  // namespace

const ColumnKind kinds::kText{
    .name = "text",
    .option_names = "size embedder centre template",
    .read = read_text,
    .write = write_text,
    .describe = describe_text,
    .make = make_block<TextBlock>,
};

}  // namespace precedent
