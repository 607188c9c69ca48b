#include <memory>
#include <string>
#include <vector>

#include "api/cli/common.hpp"
#include "api/offline/compare/comparison_report.hpp"
#include "api/offline/compare/wording.hpp"

namespace precedent {
void run_compare(const Arguments& arguments) {
  const Config config = configure(arguments);
  OptionalOutput summary(arguments.summary);
  OptionalOutput page(arguments.report);
  Study study(Sheet::read(arguments.files, config.input, Study::kMaxRows, Sheet::Excess::kRefuse), config.input,
              arguments.ignore);
  study.aim_at(arguments.target, arguments.task);
  const std::unique_ptr<Embedder> built_in = built_in_embedder();
  const std::unique_ptr<Embedder> remote = config.embedder.url.empty() ? nullptr : remote_embedder(config.embedder);
  ComparisonPlan plan{arguments.templates.empty() ? std::vector{wording_for(study, arguments.wording)}
                                                  : read_templates(study, arguments.templates),
                      arguments.search,
                      arguments.folds,
                      thread_count(arguments),
                      {built_in.get()}};
  if (remote) plan.embedders.push_back(remote.get());
  const Report report = report_on(study, arguments.target, compare(study, plan));
  summary.save(report.json);
  page.save(report.html);
  (arguments.summary == "-" ? print_note : print_result)(report.text);
}

}  // namespace precedent
