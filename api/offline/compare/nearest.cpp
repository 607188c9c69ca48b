#include "api/offline/compare/nearest.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "api/input/files/csv.hpp"
#include "api/offline/compare/features.hpp"
#include "api/offline/compare/learners.hpp"
#include "api/offline/compare/wording.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {

namespace {

// A row for each of the table's, and then one for the phrase if there is one.
Matrix vectors_for(const Study& study, const NearestQuery& asked, const Config& config) {
  if (asked.phrase.empty() && asked.wording.empty()) return typed_features(study, study.rows);
  std::vector<std::string> texts = render_rows(study, wording_for(study, asked.wording));
  if (!asked.phrase.empty()) texts.push_back(asked.phrase);
  const bool remote = !config.embedder.url.empty();
  Matrix vectors = (remote ? remote_embedder(config.embedder) : built_in_embedder())->embed(texts, RetryPolicy::kRetry);
  const std::vector<float> last(vectors.row(texts.size() - 1).begin(), vectors.row(texts.size() - 1).end());
  centre(vectors, study.rows);
  // A phrase has none of the words that all rows share, so there is nothing to take from it.
  if (!asked.phrase.empty() && !remote) std::ranges::copy(last, vectors.row(texts.size() - 1).begin());
  return vectors;
}

}  // namespace

std::string nearest_rows(const Study& study, const NearestQuery& asked, const Config& config) {
  const Sheet& sheet = study.sheet;
  if (asked.row > sheet.rows) throw InputError(fmt::format("--row: the table has {} rows", with_commas(sheet.rows)));
  const Matrix vectors = vectors_for(study, asked, config);
  HybridIndex index(0);
  for (size_t row = 0; row < sheet.rows; ++row) index.add(direction_of(vectors.row(row)));
  index.extend_graph(sheet.rows);

  const size_t query = asked.row > 0 ? asked.row - 1 : sheet.rows;
  std::vector<Neighbour> found;
  index.search(direction_of(vectors.row(query)), asked.top, [&](uint32_t row) { return row != query; }, found);
  std::vector<const SheetColumn*> shown;
  for (size_t i = 0; i < sheet.columns.size(); ++i) {
    if (!study.left_out.contains(i) || study.left_out.at(i) == Study::kRowId) shown.push_back(&sheet.columns[i]);
  }
  std::string text = "row,similarity";
  for (const SheetColumn* column : shown) append_csv_text(text += ',', column->name);
  for (const Neighbour& neighbour : found) {
    text += fmt::format("\n{},{:.4f}", neighbour.slot + 1, neighbour.cosine);
    for (const SheetColumn* column : shown) append_csv_text(text += ',', column->cells[neighbour.slot]);
  }
  return text + "\n";
}

}  // namespace precedent
