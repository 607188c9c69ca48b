#include "engine/calibrate/calibrate.hpp"

#include <fmt/format.h>

#include "api/cli/common.hpp"
#include "api/input/config/model_file.hpp"
#include "api/offline/calibrate/calibration_report.hpp"
#include "api/offline/evaluate/evaluation.hpp"
#include "engine/calibrate/tune.hpp"

namespace precedent {
void run_calibrate(const Arguments& given) {
  Arguments arguments = given;
  if (arguments.tune && arguments.tuned_config.empty()) {
    arguments.tuned_config = std::filesystem::path(arguments.out).replace_extension(".toml");
  }
  Config config = configure(arguments);
  const CalibrationPlan plan{time_flag("--from", arguments.from, config),
                             time_flag("--until", arguments.until, config),
                             config.budgets,
                             false,
                             config.policy.allow_unproven_declines,
                             arguments.portable};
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
