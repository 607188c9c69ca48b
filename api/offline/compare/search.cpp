#include "api/offline/compare/search.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "api/offline/compare/features.hpp"
#include "api/offline/compare/learners.hpp"
#include "api/offline/compare/wording.hpp"
#include "engine/base/text.hpp"

namespace precedent {

double try_wording(const Study& study, const RowSet& rows, const std::string& wording, Embedder& embedder) {
  constexpr size_t kInnerFolds = 3;
  const Matrix embeddings = embedder.embed(render_rows(study, wording), RetryPolicy::kRetry);
  double sum = 0;
  for (size_t fold = 0; fold < kInnerFolds; ++fold) {
    const auto [fit, check] = split_rows(rows, kInnerFolds, fold);
    sum += score_outputs(study, check, quick_linear_model(study, embeddings, fit, check));
  }
  return sum / kInnerFolds;
}

SearchResult search_wording(const Study& study, const RowSet& rows) {
  constexpr double kLeastGain = 0.0003;
  struct Candidate {
    std::string clause;
    double alone = 0;
    SearchResult::Effect effect;
  };
  const std::unique_ptr<Embedder> embedder = built_in_embedder();
  std::vector<Candidate> candidates;
  for (const size_t input : study.inputs) {
    const SheetColumn& column = study.sheet.columns[input];
    const std::string clause = banded_clause(column, rows);
    candidates.push_back({clause, try_wording(study, rows, clause, *embedder), {column.name}});
  }
  std::ranges::stable_sort(candidates, std::greater<>(), &Candidate::alone);
  const auto wording = [&] {
    std::string text;
    for (const Candidate& candidate : candidates) text += candidate.effect.kept ? candidate.clause : "";
    return std::string(trim(text));
  };
  candidates.front().effect.kept = true;
  double score = candidates.front().alone;
  const auto reconsider = [&](SearchResult::Effect& effect) {
    const bool had = std::exchange(effect.kept, !effect.kept);
    const double other = wording().empty() ? 0 : try_wording(study, rows, wording(), *embedder);
    effect.change = had ? score - other : other - score;
    effect.kept = effect.change > kLeastGain || wording().empty();
    if (effect.kept != had) score = other;
  };
  for (Candidate& candidate : std::span(candidates).subspan(1)) reconsider(candidate.effect);
  for (auto candidate = candidates.rbegin(); candidate != candidates.rend(); ++candidate) {
    if (candidate->effect.kept) reconsider(candidate->effect);
  }
  SearchResult result{wording(), {}};
  for (const Candidate& candidate : candidates) result.effects.push_back(candidate.effect);
  std::ranges::stable_sort(result.effects, std::greater<>(),
                           [](const SearchResult::Effect& e) { return std::pair(e.kept, e.change); });
  return result;
}

}  // namespace precedent
