#include <fmt/format.h>
#include <string>
#include <string_view>
#include <vector>

#include "api/cli/common.hpp"
#include "api/fields/values.hpp"
#include "api/files/export.hpp"
#include "api/files/model_file.hpp"
#include "api/text/embedding_stage.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/judge.hpp"
#include "store/care/backup.hpp"
#include "store/care/copy.hpp"
#include "store/care/erasure.hpp"
#include "store/care/reencode.hpp"
#include "store/care/verify.hpp"

namespace precedent {

void run_export(const Arguments& arguments) {
  configure(arguments);
  const StoreReading store(arguments.store);
  Output out(arguments.out, Output::Readers::kOwner);
  const size_t count = export_history(*store.database, [&](std::string_view text) { out.write(text); });
  out.finish();
  print_note(fmt::format("Exported {}.\n", counted(count, "charge")));
}

void run_backup(const Arguments& arguments) {
  const Config config = configure(arguments);
  back_up(arguments.store, arguments.out);
  print_result(
      fmt::format("Wrote the backup {}. It does not hold the hashing key, and is useless without it: keep a copy of "
                  "PRECEDENT_HASH_KEY or {}, somewhere else.\n",
                  arguments.out, (Secrets(arguments.store, config.secrets).folder() / "hashing.key").string()));
}

void run_restore(const Arguments& arguments) {
  const Config config = configure(arguments);
  const size_t erased = restore(arguments.backup, arguments.store, arguments.erasures_from, config.store);
  print_result(
      fmt::format("Restored {}, and repeated {}. To use it, set PRECEDENT_HASH_KEY or put the original's key in {}.\n",
                  arguments.store, counted(erased, "erasure"),
                  (Secrets(arguments.store, config.secrets).folder() / "hashing.key").string()));
}

void run_verify(const Arguments& arguments) {
  configure(arguments);
  const Verdict verdict = verify(arguments.store);
  if (!verdict.faults.empty())
    throw StoreError(
        fmt::format("{} is not sound. Restore a backup.\n  {}", arguments.store, fmt::join(verdict.faults, "\n  ")));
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
  StoreFolder folder(arguments.store);
  if (folder.marker().encoder == encoder)
    return print_result(fmt::format("The store already has encoder {}.\n", encoder));
  Judge judge(config.settings);
  EmbeddingStage embedding(config.settings.encoder, config.embedder);
  Event event;
  const size_t count = reencode(folder, encoder, [&](Charge& charge, std::vector<int16_t>& vector) {
    event.record.charge = std::move(charge);
    embedding.attach({&event, 1}, Patience::kRetry);
    try {
      judge.encode(event.record.charge, vector);
    } catch (const FieldError& error) {
      throw InputError(fmt::format("the stored charge {} cannot be encoded: {}. Nothing was changed",
                                   event.record.charge.id, error.what()));
    }
  });
  print_result(fmt::format("Re-encoded {} vectors with encoder {}. Use a model that was calibrated with it.\n",
                           with_commas(count), encoder));
}

void run_erase(const Arguments& arguments) {
  const Config config = configure(arguments);
  StoreFolder folder(arguments.store);
  const std::string key = find_hashing_key(arguments.store, Secrets(arguments.store, config.secrets)).value_or("");
  std::string cards;
  for (TextSource source(InputFile("-"), "utf-8"); source.read(cards);) {
  }
  DiskStore store(folder, config.store);
  size_t card_count = 0;
  size_t unknown_count = 0;
  size_t charge_count = 0;
  for (const std::string_view card : split(cards, "\r\n")) {
    if (trim(card).empty()) continue;
    const size_t erased = erase_card(store, CardKey::of(trim(card), key), now_ms(), "command line");
    store.commit();
    charge_count += erased;
    ++(erased > 0 ? card_count : unknown_count);
  }
  purge_erasures(store);
  print_result(fmt::format("Erased {} of {}, from the files too.\n", counted(charge_count, "charge"),
                           counted(card_count, "card")));
  if (unknown_count > 0)
    print_result(fmt::format("The store had no charges for {} in the list.\n", counted(unknown_count, "card")));
}

}  // namespace precedent
