#include <fmt/format.h>
#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "api/cli/common.hpp"
#include "api/fields/values.hpp"
#include "api/files/card_list.hpp"
#include "api/files/export.hpp"
#include "api/files/model_file.hpp"
#include "api/text/embedding_stage.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/spelling.hpp"
#include "engine/engine.hpp"
#include "engine/judge.hpp"
#include "store/care/backup.hpp"
#include "store/care/copy.hpp"
#include "store/care/erasure.hpp"
#include "store/care/reencode.hpp"
#include "store/care/salvage.hpp"
#include "store/care/verify.hpp"
#include "store/disk/audit.hpp"
#include "store/disk/fallback_journal.hpp"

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

// An export needs no key. Without it, only what does not take the card to recognise is redacted.
std::string key_if_at_hand(const std::string& store, const Config& config) {
  try {
    return find_hashing_key(store, Secrets(store, config.secrets)).value_or("");
  } catch (const InputError&) {
    return random_secret();
  }
}

void note_damage(const std::string& store, const Rebuilt& rebuilt) {
  print_note(fmt::format("The store {} is damaged, and this copy is not whole: {}. Run `precedent salvage` on it.\n",
                         store, losses_in(rebuilt)));
}

}  // namespace

void run_export(const Arguments& arguments) {
  const Config config = configure(arguments);
  std::optional<Hmac> redactor;
  if (Marker::read(arguments.store).needs_upgrade) redactor.emplace(key_if_at_hand(arguments.store, config));
  Hmac* const keyed = redactor ? &*redactor : nullptr;
  Output out(arguments.out, Output::Readers::kOwner);
  bool started = false;
  const auto write = [&](std::string_view text) {
    started = true;
    out.write(text);
  };
  size_t count = 0;
  size_t unlearned = 0;
  const auto export_from = [&](Database& database) {
    count = export_history(database, keyed, write);
    unlearned = count_unlearned(arguments.store, database);
  };
  try {
    export_from(*StoreReading(arguments.store).database);
  } catch (const DamageError&) {
    if (started) throw;
    const TemporaryFolder copy;
    Rebuilt rebuilt;
    const Marker marker = salvage_into(arguments.store, copy.path(), rebuilt);
    Database salvaged(copy.path() / marker.data, Database::Mode::kRead);
    export_from(salvaged);
    note_damage(arguments.store, rebuilt);
  }
  out.finish();
  print_note(fmt::format("Exported {}.\n", counted(count, "charge")));
  if (unlearned > 0) {
    print_note(
        fmt::format("It lacks {} that webhooks answered while the store could not take them. `serve` learns those as "
                    "soon as it can.\n",
                    counted(unlearned, "charge")));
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
  const WantedLimits& wanted = config.settings.limits;
  if (!wanted.retention_ms && !wanted.max_charges)
    throw InputError("give a --config that sets store.retention or memory.max_charges");
  StoreFolder folder(arguments.store,
                     find_hashing_key(arguments.store, Secrets(arguments.store, config.secrets)).value_or(""));
  DiskStore store(folder, config.store);
  Limits& limits = store.progress().limits;
  if (wanted.retention_ms) limits.retention_ms = 0;
  if (wanted.max_charges) limits.max_charges = 0;
  limits = limits.raised_to(wanted);
  const int64_t horizon_ms = limits.horizon_ms(store.progress().newest_ms);
  const std::string kept = fmt::format("charges for {}, and up to {} in a card's memory",
                                       span_in_words(limits.kept_ms()), with_commas(limits.max_charges));
  append_audit(store.database(), {now_ms(), "command line", "shorten", kept});
  for (store.commit(); store.may_expire(horizon_ms); store.commit()) store.expire(horizon_ms, Engine::kStepCharges);
  print_result(fmt::format("The store now keeps {}. Older charges have been deleted.\n", kept));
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
  const Verdict verdict = verify(arguments.store);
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
  StoreFolder folder(arguments.store);
  if (folder.marker().encoder == encoder)
    return print_result(fmt::format("The store already has encoder {}.\n", encoder));
  Judge judge(config.settings);
  EmbeddingStage embedding(config.settings.encoder, config.embedder);
  Event event;
  const size_t count = reencode(folder, encoder, [&](Charge& charge, double rate, std::vector<int16_t>& vector) {
    event.record.charge = std::move(charge);
    embedding.attach({&event, 1}, Patience::kRetry);
    try {
      judge.encode(event.record.charge, rate, vector);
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
  const std::string key = find_hashing_key(arguments.store, Secrets(arguments.store, config.secrets)).value_or("");
  StoreFolder folder(arguments.store, key);
  Hmac keyed(key);
  size_t card_count = 0;
  size_t unknown_count = 0;
  size_t charge_count = 0;
  bool purged = false;
  {
    DiskStore store(folder, config.store);
    const auto keys_of = [&](std::string_view card) {
      return folder.marker().has_old_cards ? possible_keys(card, keyed) : std::vector{CardKey::of(card, keyed)};
    };
    const auto is_held = [&](std::string_view card) {
      return std::ranges::any_of(keys_of(card),
                                 [&](const CardKey& possible) { return holds_card(store.database(), possible); });
    };
    for (const std::string& card : read_card_list(InputFile("-"), is_held)) {
      const size_t erased = erase_card(store, CardKey::of(card, keyed), keys_of(card), now_ms(), "command line");
      store.commit();
      charge_count += erased;
      ++(erased > 0 ? card_count : unknown_count);
    }
    save_fallbacks(folder.path(), Journal::read(fallback_journal_in(folder.path())), store.database());
    purged = store.database().try_reading([&] { purge_erasures(store); });
  }
  // A damaged file cannot be rewritten, and must not be left with the card in it.
  if (!purged)
    print_note(fmt::format("The store was damaged, and has been salvaged: {}.\n", losses_in(salvage(folder))));

  print_result(fmt::format("Erased {} of {}, from the files too.\n", counted(charge_count, "charge"),
                           counted(card_count, "card")));
  if (unknown_count > 0)
    print_result(fmt::format("The store had no charges for {} in the list.\n", counted(unknown_count, "card")));
}

}  // namespace precedent
