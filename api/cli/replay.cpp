#include "api/offline/replay/replay.hpp"

#include <fmt/format.h>

#include "api/cli/common.hpp"
#include "api/input/config/model_file.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {

void run_replay(const Arguments& arguments) {
  if (arguments.partitions > 1 && (!arguments.store.empty() || !arguments.lists.empty()))
    throw InputError(
        "--partitions takes neither --store nor --list. To spread a store over partitions, use `precedent seed`");
  Config config = configure(arguments);
  const std::shared_ptr<const Model> model = load_model(arguments.model, config.settings);
  // A kept column may be the card.
  Output out(arguments.out, arguments.keep.empty() ? Output::Readers::kAnyone : Output::Readers::kOwner);
  OptionalOutput summary_file(arguments.summary);
  BadRows bad(arguments.rejects);
  const ReplayResult result = [&] {
    ProgressBar progress("Scoring");
    return replay({.files = arguments.files,
                   .store = arguments.store,
                   .kept = arguments.keep,
                   .top = arguments.top,
                   .threads = thread_count(arguments),
                   .write = [&](std::string_view text) { out.write(text); },
                   .on_progress = [&](size_t done, size_t total) { progress.show(done, total); },
                   .lists = arguments.lists,
                   .partitions = std::max<size_t>(arguments.partitions, 1)},
                  config, model, bad);
  }();
  out.finish();
  bad.finish();
  if (!arguments.store.empty() && result.read_an_export)
    print_note(
        "An export's cards are already hashed. They match real cards only if this store has the same hashing key.\n");
  summary_file.save(result.summary.json(bad.count(), model->id));
  const bool stdout_is_taken = arguments.out.empty() || arguments.out == "-" || arguments.summary == "-";
  (stdout_is_taken ? print_note : print_result)(result.summary.text(bad.count()));
  if (result.damaged_rows > 0) {
    throw DamageError(
        fmt::format("the store {} is damaged, and {} that it touches could not be taken. The rest were. Afterwards, "
                    "replay the files again",
                    arguments.store, counted(result.damaged_rows, "row")));
  }
}

}  // namespace precedent
