// The part of DiskStore that keeps what a partition knows of the others' charges.

#include "store/disk_store.hpp"
#include "store/format/keys.hpp"

namespace precedent {

// A follow-up waits in every partition, and only the one that gets its charge applies it.
void DiskStore::note_elsewhere(const Name& name, size_t partition) {
  records_.add_name_elsewhere(name, partition);
  if (progress_.waiting > 0) waiting_.take(name);
}

void DiskStore::take_removal(const SharedRemoval& removal) {
  for (const uint64_t id : removal.memories) keys_.remove(database_, id, removal.charge);
  for (const Name& name : removal.names) database_.erase(keys::elsewhere(name));
  drop_if_idle(removal.merchant, removal.horizon_ms);
  if (!removal.was_fraud) return;
  database_.erase(keys::stamped(keys::kFraudsElsewhere, removal.charge));
  Memory& frauds = known_frauds();
  frauds.remove_if([&](uint32_t slot) { return frauds[slot].sequence == removal.charge.sequence; });
}

void DiskStore::receive(size_t partition, const SharedChange& change) {
  if (const auto* charge = std::get_if<SharedCharge>(&change)) {
    note_elsewhere(charge->id, partition);
    if (charge->masked_id && progress_.waiting > 0) waiting_.take(*charge->masked_id);
  } else if (const auto* clearing = std::get_if<SharedClearing>(&change)) {
    note_elsewhere(clearing->id, partition);
  } else if (const auto* fraud = std::get_if<SharedFraud>(&change)) {
    records_.add_fraud_elsewhere({fraud->entry.time_ms, fraud->entry.sequence}, {fraud->id, fraud->amount});
  } else if (const auto* removal = std::get_if<SharedRemoval>(&change)) {
    take_removal(*removal);
  } else if (const auto* erasure = std::get_if<SharedErasure>(&change)) {
    take_erasure(*erasure);
  }
}

}  // namespace precedent
