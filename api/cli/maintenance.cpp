#include <string>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/cli/common.hpp"
#include "api/input/config/model_file.hpp"
#include "api/offline/stores/store_jobs.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "store/maintenance/backup.hpp"
#include "store/maintenance/salvage.hpp"
#include "store/maintenance/verify.hpp"
#include "store/rebuild/copy.hpp"

namespace precedent {

namespace {

constexpr std::string_view kSalvagedBackup =
    "This backup was made of a damaged store, and lacks what could not be read.\n";

std::string losses_in(const Rebuilt& rebuilt) {
  std::string text = fmt::format("{} could be read", counted(rebuilt.charges, "charge"));
  if (rebuilt.lost_charges > 0) text += fmt::format(", and at least {} could not", with_commas(rebuilt.lost_charges));
  if (rebuilt.lost_files)
    text +=
        fmt::format(". Whole files or logs may be lost: it had learned {} in all", with_commas(rebuilt.ever_learned));
  return text + ". What was damaged may have held other charges or labels";
}

void note_damage(const std::string& store, const Rebuilt& rebuilt) {
  print_note(fmt::format("The store {} is damaged, and this copy is not whole: {}. Run `precedent salvage` on it.\n",
                         store, losses_in(rebuilt)));
}

}  // namespace

void run_export(const Arguments& arguments) {
  const Config config = configure(arguments);
  Output out(arguments.out, Output::Readers::kOwner);
  const Exported exported = export_store(arguments.store, config, [&](std::string_view text) { out.write(text); });
  out.finish();
  if (exported.salvaged.met_damage) note_damage(arguments.store, exported.salvaged);
  print_note(fmt::format("Exported {}.\n", counted(exported.charges, "charge")));
  if (exported.unlearned > 0) {
    print_note(
        fmt::format("It lacks {} that webhooks answered while the store could not take them. `serve` learns those as "
                    "soon as it can.\n",
                    counted(exported.unlearned, "charge")));
  }
}

void run_backup(const Arguments& arguments) {
  const Config config = configure(arguments);
  if (const Rebuilt rebuilt = back_up(arguments.store, arguments.out); rebuilt.met_damage)
    note_damage(arguments.store, rebuilt);
  print_result(
      fmt::format("Wrote the backup {}. It does not hold the hashing key, and is useless without it: keep a copy of "
                  "PRECEDENT_HASH_KEY or {}, somewhere else.\n",
                  arguments.out, (Secrets(arguments.store, config.secrets).folder() / "hashing.key").string()));
}

void run_salvage(const Arguments& arguments) {
  configure(arguments);
  Rebuilt rebuilt;
  if (arguments.out.empty()) {
    StoreFolder folder(arguments.store);
    rebuilt = salvage(folder);
  } else {
    const DraftFolder draft(arguments.out);
    salvage_into(arguments.store, draft.path(), rebuilt).write(draft.path());
    draft.finish();
  }
  const bool whole = !rebuilt.met_damage && rebuilt.lost_charges == 0;
  print_result(fmt::format("{} is sound now: {}.\n", arguments.out.empty() ? arguments.store : arguments.out,
                           whole ? fmt::format("it has {}, and nothing was damaged", counted(rebuilt.charges, "charge"))
                                 : losses_in(rebuilt)));
  if (!arguments.out.empty()) print_result("It needs the original's hashing key.\n");
}

void run_shorten(const Arguments& arguments) {
  const Config config = configure(arguments);
  print_result(fmt::format("The store now keeps {}. Older charges have been deleted.\n",
                           shorten_store(arguments.store, config)));
}

void run_restore(const Arguments& arguments) {
  const Config config = configure(arguments);
  if (Marker::read(arguments.backup).is_salvaged) print_note(kSalvagedBackup);
  const size_t erased = restore(arguments.backup, arguments.store, arguments.erasures_from, config.store);
  print_result(
      fmt::format("Restored {}, and repeated {}. To use it, set PRECEDENT_HASH_KEY or put the original's key in {}.\n",
                  arguments.store, counted(erased, "erasure"),
                  (Secrets(arguments.store, config.secrets).folder() / "hashing.key").string()));
}

void run_verify(const Arguments& arguments) {
  configure(arguments);
  const VerifyResult verdict = verify(arguments.store);
  if (!verdict.faults.empty())
    throw DamageError(fmt::format("{} is not sound.\n  {}", arguments.store, fmt::join(verdict.faults, "\n  ")));
  if (Marker::read(arguments.store).is_salvaged) print_note(kSalvagedBackup);
  print_result(fmt::format("{} is sound: {} on {}.\n", arguments.store, counted(verdict.charges, "charge"),
                           counted(verdict.cards, "card")));
  if (verdict.damaged_graphs > 0) {
    print_result(fmt::format("{} graph snapshots are damaged. Each is rebuilt from its charges when it is next used.\n",
                             verdict.damaged_graphs));
  }
}

void run_reencode(const Arguments& arguments) {
  Config config = configure(arguments);
  load_model(arguments.model, config.settings);
  const std::string encoder = config.settings.encoder.fingerprint();
  const std::optional<size_t> count = reencode_store(arguments.store, config);
  if (!count) return print_result(fmt::format("The store already has encoder {}.\n", encoder));
  print_result(fmt::format("Re-encoded {} vectors with encoder {}. Use a model that was calibrated with it.\n",
                           with_commas(*count), encoder));
}

void run_erase(const Arguments& arguments) {
  const Config config = configure(arguments);
  const Erased erased = erase_listed(arguments.store, config, InputFile("-"));
  if (erased.salvaged)
    print_note(fmt::format("The store was damaged, and has been salvaged: {}.\n", losses_in(*erased.salvaged)));
  print_result(fmt::format("Erased {} of {}, from the files too.\n", counted(erased.charges, "charge"),
                           counted(erased.cards, "card")));
  if (erased.unknown_cards > 0)
    print_result(fmt::format("The store had no charges for {} in the list.\n", counted(erased.unknown_cards, "card")));
}

}  // namespace precedent
