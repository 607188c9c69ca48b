#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sys/mman.h>

#include "api/input/files/timeline.hpp"
#include "api/offline/tables/proposal.hpp"
#include "engine/base/errors.hpp"
#include "tests/fuzz/target.hpp"

namespace precedent::fuzz {

void run(std::string_view input) {
  static const Config kConfig;
  const Descriptor file(::memfd_create("rows", 0));
  write_all(file, input, "the input");
  const std::vector<std::string> paths{"/proc/self/fd/" + std::to_string(file.get())};
  const Proposal proposal =
      propose_configuration(Sheet::read(paths, kConfig.input, 100, Sheet::Excess::kSample), kConfig.input);
  require(!proposal.toml.empty());
  BadRows bad("/dev/null");
  FileSet files(paths, kConfig.input, Wanted::by(kConfig));
  const Timeline timeline(files, {kConfig.settings.encoder, "key"}, bad);
  int64_t latest_ms = kDistantPastMs;
  try {
    timeline.each_batch(kDistantFutureMs, [&](std::span<Event> events) {
      for (const Event& event : events)
        require(std::exchange(latest_ms, event.record.charge.time.unix_ms) <= event.record.charge.time.unix_ms);
    });
  } catch (const StoreError&) {
    require(false);
  }
}

}  // namespace precedent::fuzz
