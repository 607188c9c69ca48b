#include "api/offline/encode/encode.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "api/input/embedders/embedding_stage.hpp"
#include "api/input/files/file_set.hpp"
#include "engine/base/errors.hpp"

namespace precedent {

void encode_rows(const std::vector<std::string>& paths, const Config& config, BadRows& bad,
                 FunctionRef<void(std::string_view)> write) {
  Wanted wanted = Wanted::by(config);
  wanted.charges = false;
  FileSet files(paths, config.input, wanted);

  const EncoderSpec& spec = config.settings.encoder;
  if (std::ranges::none_of(
          spec.columns, [&](const ColumnSpec& column) { return files.has(column.name) || !column.wording.empty(); })) {
    throw InputError(files.open(0).lacks(spec.columns.front().name) +
                     "\n  `precedent init` writes a configuration for any table");
  }
  Encoder encoder(spec);
  files.read(bad, [&](RowContent& row, size_t /*file*/, size_t /*line*/) { encoder.check(row.charge); });
  bad.check();
  bad.draft(files.size(), [&](size_t file) { return files.open(file); });

  std::string text = "row";
  for (size_t i = 0; i < spec.dimension; ++i) text += fmt::format(",v{}", i);
  write(text + "\n");
  size_t number = 0;
  EmbeddingStage embedding(spec, config.embedder);
  std::vector<Event> batch;
  const auto write_batch = [&] {
    embedding.attach(batch, RetryPolicy::kRetry);
    for (const Event& event : batch) {
      const std::span<const float> vector = encoder.encode(event.record.charge);
      text = fmt::to_string(++number);
      // Adding zero turns a negative zero into a plain one.
      for (size_t i = 0; i < spec.dimension; ++i)
        text += fmt::format(",{}", i < vector.size() ? vector[i] + 0.0F : 0.0F);
      write(text + "\n");
    }
    batch.clear();
  };
  BadRows known("/dev/null");
  files.read(known, [&](RowContent& row, size_t /*file*/, size_t /*line*/) {
    encoder.check(row.charge);
    batch.emplace_back().record.charge = row.charge;
    if (batch.size() == config.embedder.batch) write_batch();
  });
  write_batch();
}

}  // namespace precedent
