
#include "api/offline/compare/nearest.hpp"

#include "api/cli/common.hpp"
#include "engine/base/errors.hpp"

namespace precedent {
void run_nearest(const Arguments& arguments) {
  const Config config = configure(arguments);
  if (arguments.row == 0 && arguments.phrase.empty())
    throw InputError("say what to match, with --row N or --phrase TEXT");
  Output out(arguments.out);
  const Study study(Sheet::read(arguments.files, config.input, Study::kMaxRows, Sheet::Excess::kRefuse), config.input,
                    arguments.ignore);
  out.write(nearest_rows(study, {arguments.row, arguments.phrase, arguments.wording, arguments.top}, config));
  out.finish();
}

}  // namespace precedent
