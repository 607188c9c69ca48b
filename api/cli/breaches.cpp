#include <nlohmann/json.hpp>

#include "api/cli/common.hpp"
#include "api/input/fields/breach_json.hpp"
#include "api/offline/breaches/breach_report.hpp"
#include "engine/base/errors.hpp"
#include "engine/breaches/in_history.hpp"

namespace precedent {

void run_breaches(const Arguments& arguments) {
  const Config config = configure(arguments);
  OptionalOutput exposed(arguments.out);
  OptionalOutput summary(arguments.summary);
  LoadedFiles input(arguments, config);
  if (!input.files.has("label"))
    throw InputError(
        "a breach shows only in fraud labels, and there is no label column. Name it with --map label=COLUMN");
  if (!input.files.has("merchant") && !input.files.has("merchant_name"))
    throw InputError("there is no merchant column. Name it with --map merchant=COLUMN");
  const std::vector<FoundBreach> breaches = find_breaches(input.timeline);
  exposed.save(exposed_charges(breaches));
  summary.save(breaches_json(breaches).dump(2) + "\n");
  input.finish();
  (arguments.out == "-" || arguments.summary == "-" ? print_note : print_result)(describe(breaches));
}

}  // namespace precedent
