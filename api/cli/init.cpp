#include <fmt/format.h>

#include "api/cli/common.hpp"
#include "api/offline/tables/proposal.hpp"

namespace precedent {

void run_init(const Arguments& arguments) {
  constexpr size_t kSampleRows = 100'000;
  const Config config = configure(arguments);
  Output out(arguments.out);
  const Proposal proposal = propose_configuration(
      Sheet::read(arguments.files, config.input, kSampleRows, Sheet::Excess::kSample), config.input);
  out.write(proposal.toml);
  out.finish();
  if (arguments.out.empty() || arguments.out == "-") return print_note(proposal.report);
  print_result(
      proposal.report +
      fmt::format("\nWrote {0}. Next: precedent replay FILE... --config {0} --out scores.csv\n", arguments.out));
}

}  // namespace precedent
