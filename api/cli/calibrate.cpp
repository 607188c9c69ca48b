#include "engine/calibrate/calibrate.hpp"

#include <fmt/core.h>

#include <fmt/format.h>
#include "api/cli/common.hpp"
#include "api/evaluate/evaluation.hpp"
#include "api/files/model_file.hpp"
#include "api/report/calibration_report.hpp"
#include "api/report/text_table.hpp"
#include "engine/calibrate/tune.hpp"

namespace precedent {
namespace {

std::string describe(const Tuning& tuning, const std::string& path) {
  const auto figure = [](Separation found) { return fmt::format("{:.4f} ({:.2f} sd)", found.ordered, found.width); };
  const std::string later = "from " + to_iso_date(tuning.check_from_ms);
  return fmt::format(
      "Tried {} settings. The share of pairs in which a genuine charge is more similar than {}:\n\n{}\n{} {}.\n"
      "Pass that file as --config wherever the model is used.\n\n",
      tuning.tried, tuning.against_fraud ? "a fraud" : "an impostor",
      text_table({{"", "before", "after"},
                  {"searched, until " + to_iso_date(tuning.check_from_ms), figure(tuning.searched_before),
                   figure(tuning.searched_after)},
                  {"checked, " + later, figure(tuning.checked_before), figure(tuning.checked_after)}}),
      tuning.held() ? "The gain held on the later period. The tuned settings are in"
                    : "No gain held on the later period, so the original settings are kept. They are in",
      path);
}

}  // namespace

void run_calibrate(const Arguments& given) {
  Arguments arguments = given;
  if (arguments.tune && arguments.tuned_config.empty()) {
    arguments.tuned_config = std::filesystem::path(arguments.out).replace_extension(".toml");
  }
  Config config = configure(arguments);
  const CalibrationPlan plan{time_flag("--from", arguments.from, config), time_flag("--until", arguments.until, config),
                             config.budgets, false, config.policy.allow_unproven_declines};
  Output out(arguments.out);
  OptionalOutput tuned_file(arguments.tuned_config);
  LoadedFiles input(arguments, config);
  const Backtest backtest = backtest_of(input.timeline, config, thread_count(arguments));
  EncoderSpec& encoder = config.settings.encoder;
  encoder.centre_on(arguments.model.empty()
                        ? text_means(input.timeline, encoder, plan.period_in(input.timeline).until_ms)
                        : read_model(arguments.model).text_means);
  std::string report;
  if (arguments.tune) {
    const Tuning tuning = tune(backtest, config.settings, plan);
    config.settings = tuning.settings;
    report = describe(tuning, arguments.tuned_config);
  }
  const Calibration calibration = calibrate(backtest, config.settings, plan);
  if (arguments.tune) tuned_file.save(retuned_toml(config.text, config.settings));
  out.write(model_to_json(calibration.model));
  out.finish();
  input.finish();
  report += describe(calibration, config.budgets, config.policy.allow_unproven_declines);
  (arguments.out == "-" ? print_note : print_result)(report + fmt::format("Wrote the model to {}.\n", arguments.out));
}

}  // namespace precedent
