#include <fmt/format.h>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "api/cli/common.hpp"
#include "api/compare/wording.hpp"
#include "api/report/comparison_report.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

std::vector<std::string> wordings_asked(const Arguments& arguments, const Study& study) {
  constexpr size_t kMaxTemplates = 100;
  if (arguments.templates.empty()) return {wording_for(study, arguments.wording)};
  std::string text;
  for (TextSource source(InputFile(arguments.templates), "utf-8"); source.read(text) && text.size() <= kMaxRowBytes;) {
  }
  std::vector<std::string> wordings;
  size_t line = 0;
  for (const std::string_view written : split(text, "\n")) {
    ++line;
    if (trim(written).empty() || trim(written).starts_with('#')) continue;
    try {
      if (wordings.size() == kMaxTemplates || text.size() > kMaxRowBytes)
        throw InputError(fmt::format("the limit is {} templates in 1 MiB", kMaxTemplates));
      render_rows(study, wordings.emplace_back(wording_for(study, std::string(trim(written)))));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", arguments.templates, line, error.what()));
    }
  }
  if (wordings.empty()) throw InputError(arguments.templates + " has no templates");
  return wordings;
}

}  // namespace

void run_compare(const Arguments& arguments) {
  const Config config = configure(arguments);
  OptionalOutput summary(arguments.summary);
  OptionalOutput page(arguments.report);
  Study study(Sheet::read(arguments.files, config.input, Study::kMaxRows, Sheet::Excess::kRefuse), config.input,
              arguments.ignore);
  study.aim_at(arguments.target, arguments.task);
  const std::unique_ptr<Embedder> built_in = built_in_embedder();
  const std::unique_ptr<Embedder> remote = config.embedder.url.empty() ? nullptr : remote_embedder(config.embedder);
  ComparisonPlan plan{
      wordings_asked(arguments, study), arguments.search, arguments.folds, thread_count(arguments), {built_in.get()}};
  if (remote) plan.embedders.push_back(remote.get());
  const Report report = report_on(study, arguments.target, compare(study, plan));
  summary.save(report.json);
  page.save(report.html);
  (arguments.summary == "-" ? print_note : print_result)(report.text);
}

}  // namespace precedent
