

#include "api/offline/encode/encode.hpp"

#include "api/cli/common.hpp"
#include "api/input/config/model_file.hpp"

namespace precedent {

void run_encode(const Arguments& arguments) {
  Config config = configure(arguments);
  load_model(arguments.model, config.settings);
  Output out(arguments.out);
  BadRows bad(arguments.rejects);
  encode_rows(arguments.files, config, bad, [&](std::string_view text) { out.write(text); });
  out.finish();
  bad.finish();
}

}  // namespace precedent
