#include "api/offline/stores/store_jobs.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "api/input/embedders/embedding_stage.hpp"
#include "api/input/files/card_list.hpp"
#include "api/input/files/export.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/spelling.hpp"
#include "engine/engine.hpp"
#include "store/disk/audit.hpp"
#include "store/maintenance/purge.hpp"
#include "store/maintenance/reencode.hpp"
#include "store/maintenance/salvage.hpp"
#include "store/rebuild/copy.hpp"

namespace precedent {

namespace {

// An export needs no key. Without it, only what does not take the card to recognise is redacted.
std::string key_if_at_hand(const std::string& store, const Config& config) {
  try {
    return find_hashing_key(store, Secrets(store, config.secrets)).value_or("");
  } catch (const InputError&) {
    return random_secret();
  }
}

}  // namespace

Exported export_store(const std::string& path, const Config& config, FunctionRef<void(std::string_view)> write) {
  std::optional<Hmac> redactor;
  if (Marker::read(path).needs_upgrade) redactor.emplace(key_if_at_hand(path, config));
  Exported result;
  bool started = false;
  const auto export_from = [&](Database& database) {
    result.charges = export_history(database, redactor ? &*redactor : nullptr, [&](std::string_view text) {
      started = true;
      write(text);
    });
    result.unlearned = count_unlearned(path, database);
  };
  try {
    if (const StoreReading source(path); source.unfinished.empty()) export_from(*source.database);
  } catch (const DamageError&) {
    if (started) throw;
  }
  if (started) return result;
  const TemporaryFolder copy;
  const Marker marker = salvage_into(path, copy.path(), result.salvaged);
  Database salvaged(copy.path() / marker.data, Database::Mode::kRead);
  export_from(salvaged);
  return result;
}

std::string shorten_store(const std::string& path, const Config& config) {
  const WantedLimits& wanted = config.settings.limits;
  if (!wanted.retention_ms && !wanted.max_charges)
    throw InputError("give a --config that sets store.retention or memory.max_charges");
  StoreFolder folder(path, find_hashing_key(path, Secrets(path, config.secrets)).value_or(""));
  DiskStore store(folder, config.store);
  Limits& limits = store.progress().limits;
  if (wanted.retention_ms) limits.retention_ms = 0;
  if (wanted.max_charges) limits.max_charges = 0;
  limits = limits.raised_to(wanted);
  const int64_t horizon_ms = limits.horizon_ms(store.progress().newest_ms);
  std::string kept = fmt::format("charges for {}, and up to {} in a card's memory", span_in_words(limits.kept_ms()),
                                 with_commas(limits.max_charges));
  append_audit(store.database(), {now_ms(), "command line", "shorten", kept});
  for (store.commit(); store.may_expire(horizon_ms); store.commit()) store.expire(horizon_ms, Engine::kStepCharges);
  return kept;
}

std::optional<size_t> reencode_store(const std::string& path, const Config& config) {
  const std::string encoder = config.settings.encoder.fingerprint();
  StoreFolder folder(path);
  if (folder.marker().encoder == encoder) return std::nullopt;
  Judge judge(config.settings);
  EmbeddingStage embedding(config.settings.encoder, config.embedder);
  Event event;
  return reencode(folder, encoder, [&](Charge& charge, double rate, std::vector<int16_t>& vector) {
    event.record.charge = std::move(charge);
    embedding.attach({&event, 1}, RetryPolicy::kRetry);
    try {
      judge.encode(event.record.charge, rate, vector);
    } catch (const FieldError& error) {
      throw InputError(fmt::format("the stored charge {} cannot be encoded: {}. Nothing was changed",
                                   event.record.charge.id, error.what()));
    }
  });
}

Erased erase_listed(const std::string& path, const Config& config, const InputFile& list) {
  const std::string key = find_hashing_key(path, Secrets(path, config.secrets)).value_or("");
  StoreFolder folder(path, key);
  Hmac keyed(key);
  Erased result;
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
    for (const std::string& card : read_card_list(list, is_held)) {
      const size_t erased = store.erase({CardKey::of(card, keyed), keys_of(card)}, {"command line", now_ms()});
      store.commit();
      result.charges += erased;
      ++(erased > 0 ? result.cards : result.unknown_cards);
    }
    save_fallbacks(folder.path(), Journal::read(fallback_journal_in(folder.path())), store.database());
    purged = store.database().try_reading([&] { purge_erasures(store); });
  }
  // A damaged file cannot be rewritten, and must not be left with the card in it.
  if (!purged) result.salvaged = salvage(folder);
  return result;
}

}  // namespace precedent
