#include <fmt/format.h>

#include <algorithm>

#include "api/cli/common.hpp"
#include "engine/base/errors.hpp"
#include "engine/encode/encoder.hpp"

namespace precedent {

void run_encode(const Arguments& arguments) {
  const Config config = configure(arguments);
  Output out(arguments.out);
  BadRows bad(arguments.rejects);
  Wanted wanted = Wanted::by(config);
  wanted.charges = false;
  FileSet files(arguments.files, config.input, wanted);

  const EncoderSpec& spec = config.settings.encoder;
  if (std::ranges::none_of(spec.columns, [&](const ColumnSpec& column) { return files.has(column.name); })) {
    throw InputError(files.open(0).lacks(spec.columns.front().name) +
                     "\n  `precedent init` writes a configuration for any table");
  }
  Encoder encoder(spec);
  files.read(bad, [&](RowContent& row, size_t /*file*/, size_t /*line*/) { encoder.check(row.charge); });
  bad.check();
  bad.draft(files.size(), [&](size_t file) { return files.open(file); });

  std::string text = "row";
  for (size_t i = 0; i < spec.dimension; ++i) text += fmt::format(",v{}", i);
  out.write(text + "\n");
  size_t number = 0;
  BadRows known("/dev/null");
  files.read(known, [&](RowContent& row, size_t /*file*/, size_t /*line*/) {
    const std::span<const float> vector = encoder.encode(row.charge);
    text = fmt::to_string(++number);
    // Adding zero turns a negative zero into a plain one.
    for (size_t i = 0; i < spec.dimension; ++i) text += fmt::format(",{}", i < vector.size() ? vector[i] + 0.0F : 0.0F);
    out.write(text + "\n");
  });
  out.finish();
  bad.finish();
}

}  // namespace precedent
