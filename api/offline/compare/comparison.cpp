#include "api/offline/compare/comparison.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

#include "api/offline/compare/features.hpp"
#include "api/offline/compare/learners.hpp"
#include "api/offline/compare/wording.hpp"
#include "engine/base/workers.hpp"

namespace precedent {
namespace {

using Result = Comparison::Result;

class Stopwatch {
 public:
  double lap() {
    const auto now = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(now - std::exchange(start_, now)).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class Fold {
 public:
  Fold(const Study& study, const ComparisonPlan& plan, size_t index) : study_(study), plan_(plan) {
    std::tie(train_, test_) = split_rows(study.rows, plan.folds, index);
  }

  Comparison run() {
    Stopwatch watch;
    const Matrix direct = direct_features(study_, train_);
    learn("direct", "", direct, watch.lap());
    watch.lap();
    const Matrix typed = typed_features(study_, train_);
    learn("typed", "", typed, watch.lap());
    watch.lap();
    std::vector<std::string> wordings = plan_.wordings;
    if (plan_.search) wordings.push_back(search_wording(study_, train_).wording);
    const double searching = watch.lap();
    for (Embedder* embedder : plan_.embedders) {
      // What is searched for is meant to replace the default, which is not worth embedding beside it.
      const Matrix text =
          embed(choose(std::span(wordings).last(plan_.search && wordings.size() == 2 ? 1 : wordings.size()), *embedder),
                *embedder);
      const double embedding = searching + watch.lap();
      learn("text", embedder->name(), text, embedding);
      watch.lap();
      const Matrix hybrid = side_by_side(direct, text_opinion(text));
      learn("hybrid", embedder->name(), hybrid, embedding + watch.lap());
      for (size_t i = 0; plan_.wordings.size() > 1 && i < plan_.wordings.size(); ++i) {
        const double score =
            score_outputs(study_, test_, linear_model(study_, embed(plan_.wordings[i], *embedder), train_, test_));
        found_.ranked_wordings.emplace_back(plan_.wordings[i], Result{"text", embedder->name(), "linear", {score}});
      }
      watch.lap();
    }
    return std::move(found_);
  }

 private:
  std::string choose(std::span<const std::string> wordings, Embedder& embedder) const {
    std::vector<double> scores;
    for (const std::string& wording : wordings)
      scores.push_back(wordings.size() == 1 ? 0 : try_wording(study_, train_, wording, embedder));
    return wordings[static_cast<size_t>(std::ranges::max_element(scores) - scores.begin())];
  }

  Matrix embed(const std::string& wording, Embedder& embedder) const {
    Matrix embeddings = embedder.embed(render_rows(study_, wording), RetryPolicy::kRetry);
    centre(embeddings, train_);
    return embeddings;
  }

  // What a linear model on the text predicts for each row, never having seen that row. A thousand components beside a
  // few columns would drown them; this is the text in as many numbers as there are outputs.
  Matrix text_opinion(const Matrix& text) const {
    constexpr size_t kInnerFolds = 5;
    Matrix opinion{std::max<size_t>(study_.classes, 1)};
    opinion.cells.resize(study_.sheet.rows * opinion.columns);
    const auto predict = [&](const RowSet& from, const RowSet& to) {
      const Matrix outputs = quick_linear_model(study_, text, from, to);
      for (size_t i = 0; i < to.size(); ++i) std::ranges::copy(outputs.row(i), opinion.row(to[i]).begin());
    };
    for (size_t fold = 0; fold < kInnerFolds; ++fold) std::apply(predict, split_rows(train_, kInnerFolds, fold));
    predict(train_, test_);
    return opinion;
  }

  void learn(const std::string& encoder, const std::string& embedder, const Matrix& features, double encoding_seconds) {
    constexpr std::array<std::pair<const char*, Learner>, 3> kModels{
        {{"trees", boosted_trees}, {"linear", linear_model}, {"neighbours", nearest_neighbours}}};
    for (const auto& [name, learner] : kModels) {
      Stopwatch watch;
      const double score = score_outputs(study_, test_, learner(study_, features, train_, test_));
      found_.results.push_back({encoder, embedder, name, {score}, encoding_seconds + watch.lap()});
    }
  }

  const Study& study_;
  const ComparisonPlan& plan_;
  RowSet train_;
  RowSet test_;
  Comparison found_;
};

void add_fold(Result& total, const Result& fold) {
  total.scores.push_back(fold.scores.front());
  total.seconds += fold.seconds;
}

}  // namespace

double Result::mean() const {
  return std::accumulate(scores.begin(), scores.end(), 0.0) / static_cast<double>(scores.size());
}

double Result::spread() const {
  double squares = 0;
  for (const double score : scores) squares += (score - mean()) * (score - mean());
  return std::sqrt(squares / static_cast<double>(scores.size() - 1));
}

Comparison compare(const Study& study, const ComparisonPlan& plan) {
  for (const std::string& wording : plan.wordings) render_rows(study, wording);  // A bad one fails before the work.
  std::vector<Comparison> folds(plan.folds);
  std::optional<SearchResult> searched;
  std::atomic<size_t> next = 0;
  Workers(plan.threads).run([&](size_t /*worker*/) {
    for (size_t job = next++; job <= plan.folds; job = next++) {
      if (job < plan.folds) folds[job] = Fold(study, plan, job).run();
      if (job == plan.folds && plan.search) searched = search_wording(study, study.rows);
    }
  });
  Comparison total = folds.front();
  for (const Comparison& fold : std::span(folds).subspan(1)) {
    for (size_t i = 0; i < fold.results.size(); ++i) add_fold(total.results[i], fold.results[i]);
    for (size_t i = 0; i < fold.ranked_wordings.size(); ++i)
      add_fold(total.ranked_wordings[i].second, fold.ranked_wordings[i].second);
  }
  std::ranges::stable_sort(total.ranked_wordings, std::greater<>(),
                           [](const auto& ranked) { return ranked.second.mean(); });
  total.searched = std::move(searched);
  return total;
}

}  // namespace precedent
