#include "api/cli/common.hpp"
#include "api/offline/evaluate/evaluation_report.hpp"
#include "engine/base/errors.hpp"

namespace precedent {

void run_evaluate(const Arguments& arguments) {
  const Config config = configure(arguments);
  const EvaluationPlan plan{
      .from_ms = time_flag("--from", arguments.from, config),
      .until_ms = time_flag("--until", arguments.until, config),
      .test_until_ms = time_flag("--test-until", arguments.test_until, config),
      .live_labels = arguments.live_labels,
      .drop_known_cards = arguments.drop_known_cards,
      .ablation = !arguments.no_ablation,
      .score_columns = arguments.score_columns,
      .has_kinds = !arguments.kind_column.empty(),
      .has_incidents = !arguments.incident_column.empty(),
      .threads = thread_count(arguments),
      .on_step = [](const std::string& step) { print_note("Measuring " + step + "\n"); },
  };
  std::vector<std::string> kept = arguments.score_columns;
  if (plan.has_kinds) kept.push_back(arguments.kind_column);
  if (plan.has_incidents) kept.push_back(arguments.incident_column);
  OptionalOutput summary(arguments.summary);
  OptionalOutput page(arguments.report);
  LoadedFiles input(arguments, config, kept);
  if (!input.files.has("label")) {
    throw InputError(input.files.open(0).lacks("label") +
                     "\n  An evaluation needs labels. Name their column with --map label=COLUMN");
  }
  const Report report = report_on(evaluate(input.timeline, config, plan));
  summary.save(report.json);
  page.save(report.html);
  input.finish();
  (arguments.summary == "-" ? print_note : print_result)(report.text);
}

}  // namespace precedent
