#include "store/disk/erasure_journal.hpp"

#include "store/format/bytes.hpp"
#include "store/format/keys.hpp"

namespace precedent {
namespace {

constexpr std::string_view kErasuresFile = "erasures";

}  // namespace

bool was_erased_since(const Database& database, const CardKey& card, int64_t time_ms) {
  const std::optional<std::string> when = database.get(keys::of_card(keys::kErasures, card));
  return when && Reader(*when).integer() >= time_ms;
}

ErasureJournal::ErasureJournal(const std::filesystem::path& store) : journal_(store / kErasuresFile) {}

std::vector<Erasure> ErasureJournal::read(const std::filesystem::path& store) {
  std::vector<Erasure> erasures;
  for (const std::string& record : Journal::read(store / kErasuresFile)) {
    Reader in(record);
    erasures.push_back({in.fixed<CardKey>(), in.integer(), in.count()});
  }
  return erasures;
}

void ErasureJournal::add(const Erasure& erasure) {
  Writer out(unsaved_.emplace_back());
  out.fixed(erasure.card);
  out.integer(erasure.time_ms);
  out.count(erasure.next_sequence);
}

void ErasureJournal::save() {
  if (unsaved_.empty()) return;
  journal_.append(unsaved_);
  unsaved_.clear();
}

}  // namespace precedent
