#include <string_view>

#include "api/input/config/config.hpp"
#include "engine/encode/template.hpp"
#include "tests/fuzz/target.hpp"

namespace precedent::fuzz {

// Templates, and the configuration's own checks. The TOML parser is a library's.
void run(std::string_view input) {
  if (input.find('{') < input.find('[')) {
    Template(input).render(
        [](size_t column) { return column % 2 == 0 ? std::string_view("12.5") : std::string_view("RL"); });
    return;
  }
  const EncoderSpec encoder = parse_config(input, "fuzz.toml").settings.encoder;
  require(encoder.width() <= encoder.dimension);
}

}  // namespace precedent::fuzz
