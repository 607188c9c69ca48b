#include <fmt/format.h>

#include <array>
#include <cmath>
#include <map>

#include "api/cli/common.hpp"
#include "api/fields/names.hpp"
#include "api/fields/number.hpp"
#include "api/files/model_file.hpp"
#include "api/report/replay_summary.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "store/care/salvage.hpp"
#include "store/disk_store.hpp"
#include "store/scratch_store.hpp"

namespace precedent {
namespace {

void append_row(std::string& out, const Record& record, const std::vector<std::string>& kept, std::string& spare) {
  const Answer& answer = record.answer;
  append_csv_text(out, record.charge.id);
  append_ten_thousandths(out += ',', ten_thousandths(answer.score));
  out.append(",").append(name_of(answer.decision)).append(",");
  if (answer.baseline != Baseline::kNone) append_ten_thousandths(out, ten_thousandths(answer.similarity));
  out.append(",").append(name_of(answer.baseline)).append(",");
  spare.clear();
  for (const std::string& reason : answer.reasons) spare.append(spare.empty() ? "" : "; ").append(reason);
  append_csv_text(out, spare);
  for (const std::string& cell : kept) append_csv_text(out += ',', cell);
  out += '\n';
}

std::string header_row(const std::vector<std::string>& kept) {
  std::string header = "id,score,decision,similarity,baseline,reasons";
  const std::string taken = "," + header + ",";
  for (const std::string& column : kept) {
    append_csv_text(header += ',',
                    taken.find("," + name_key(column) + ",") == std::string::npos ? column : "input_" + column);
  }
  return header + "\n";
}

// The store of a replay, if it has one. It is not created or written to until the files have been found good.
class Destination {
 public:
  Destination(const std::string& path, const Config& config)
      : path_(path), config_(config), secrets_(path.empty() ? "." : path, config.secrets) {
    if (path.empty()) return;
    key_ = find_hashing_key(path, secrets_).value_or(key_);
    if (is_vacant(path)) return;
    folder_.emplace(path, config.settings.encoder.fingerprint(), key_, secrets_);
    if (folder_->marker().data.empty()) return;
    upgrade(*folder_);
    database_.emplace(folder_->path() / folder_->marker().data, Database::Mode::kRead);
    // A row that meets damage here meets it again in the engine, which sets it aside.
    known_.find = [this](std::string_view id) {
      Ledger::Finding finding;
      database_->try_reading([&] { finding = Ledger(*database_).find(id); });
      if (finding.record) finding.record->charge.card = once_merged(finding.record->charge.card);
      return finding;
    };
    known_.owner = [this](CardKey card) {
      database_->try_reading([&] { card = owner_in(*database_, card); });
      return once_merged(card);
    };
    if (!has_old_cards()) return;
    known_.held_key = [this](const CardKey& card, std::span<const CardKey> possible) {
      database_->try_reading([&] { plan_merge(owners_in(*database_, possible)); });
      return held_key(*database_, card, possible);
    };
  }

  bool has_old_cards() const { return folder_ && folder_->marker().has_old_cards; }

  Timeline::Plan plan(int64_t label_delay_ms, EmbeddingStage& embedding, size_t threads) const {
    return {config_.settings.encoder,
            key_,
            label_delay_ms,
            path_.empty() ? std::nullopt : std::optional(now_ms()),
            database_ ? &known_ : nullptr,
            &embedding,
            threads};
  }

  std::shared_ptr<Storage> open(size_t charges) {
    if (path_.empty()) return scratch_store(config_.store, charges);
    database_.reset();
    if (!folder_) folder_.emplace(path_, config_.settings.encoder.fingerprint(), key_, secrets_);
    store_ = std::make_shared<DiskStore>(*folder_, config_.store);
    for (const auto& merge : merges_) {
      store_->database().try_reading([&] { store_->merge(std::array{once_merged(merge.first), merge.first}); });
      store_->commit();
    }
    return store_;
  }

  // Leaves a backfill ready to be served.
  void finish(size_t charges) {
    constexpr size_t kWorthCompacting = 50'000;
    if (store_ && charges >= kWorthCompacting) store_->database().compact_newest();
  }

 private:
  void plan_merge(std::span<const CardKey> owners) {
    for (const CardKey& owner : owners) {
      const CardKey from = once_merged(owner);
      if (const CardKey into = once_merged(owners.front()); from != into) merges_.emplace(from, into);
    }
  }

  CardKey once_merged(CardKey card) const {
    for (auto merge = merges_.find(card); merge != merges_.end(); merge = merges_.find(card)) card = merge->second;
    return card;
  }

  std::string path_;
  const Config& config_;
  Secrets secrets_;
  std::string key_ = random_secret();
  std::optional<StoreFolder> folder_;
  std::optional<Database> database_;
  KnownCharges known_;
  std::map<CardKey, CardKey> merges_;  // Spellings of one card that the files have shown, and the one that each joins.
  std::shared_ptr<DiskStore> store_;
};

}  // namespace

void run_replay(const Arguments& arguments) {
  Config config = configure(arguments);
  const std::shared_ptr<const Model> model = load_model(arguments.model, config.settings);
  // A kept column may be the card.
  Output out(arguments.out, arguments.keep.empty() ? Output::Readers::kAnyone : Output::Readers::kOwner);
  OptionalOutput summary_file(arguments.summary);
  BadRows bad(arguments.rejects);
  Wanted wanted = Wanted::by(config);
  wanted.kept = arguments.keep;
  FileSet files(arguments.files, config.input, wanted);
  Destination destination(arguments.store, config);
  if (destination.has_old_cards()) files.keep_written_text();
  const int64_t label_delay_ms =
      config.input.label_delay_ms.value_or(model->label_delay_ms.value_or(config.settings.label_delay_ms));
  EmbeddingStage embedding(config.settings.encoder, config.embedder);
  const Timeline timeline(files, destination.plan(label_delay_ms, embedding, thread_count(arguments)), bad);

  if (!arguments.store.empty() && files.has_export()) {
    print_note(
        "An export's cards are already hashed. They match real cards only if this store has the same hashing key.\n");
  }
  const std::shared_ptr<Storage> storage = destination.open(timeline.size());
  Engine engine(config.settings, {model, nullptr, config.policy}, *storage, thread_count(arguments));
  ReplaySummary summary(arguments.top);
  if (!arguments.store.empty()) {
    const Progress& progress = storage->progress();
    const int64_t horizon_ms = progress.limits.horizon_ms(std::max(progress.newest_ms, timeline.times().latest_ms()));
    summary.note_expired(timeline.times().before(horizon_ms), horizon_ms);
  }
  size_t damaged = 0;
  out.write(header_row(arguments.keep));
  {
    ProgressBar progress("Scoring", timeline.size());

    std::string rows;
    std::string spare;
    const auto score = [&](Timeline::Batch& batch) {
      engine.apply(batch.events);
      storage->commit();
    };
    timeline.relay(kDistantFutureMs, score, [&](const Timeline::Batch& batch) {
      rows.clear();
      for (size_t i = 0; i < batch.events.size(); ++i) {
        const Event& event = batch.events[i];
        damaged += static_cast<size_t>(event.status == Event::Status::kDamaged);
        if (event.kind != Event::Kind::kCharge || event.status == Event::Status::kDamaged) continue;
        append_row(rows, event.record, batch.kept[i], spare);
        summary.add(event);
      }
      out.write(rows);
      progress.advance(batch.events.size());
    });
  }
  engine.catch_up();
  storage->commit();
  out.finish();
  bad.finish();
  destination.finish(timeline.size());
  summary_file.save(summary.json(bad.count(), model->id));
  const bool stdout_is_taken = arguments.out.empty() || arguments.out == "-" || arguments.summary == "-";
  (stdout_is_taken ? print_note : print_result)(summary.text(bad.count()));
  if (damaged > 0) {
    throw DamageError(
        fmt::format("the store {} is damaged, and {} that it touches could not be taken. The rest were. Afterwards, "
                    "replay the files again",
                    arguments.store, counted(damaged, "row")));
  }
}

}  // namespace precedent
