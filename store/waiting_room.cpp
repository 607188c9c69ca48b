#include "store/waiting_room.hpp"

#include "engine/base/prefetch.hpp"
#include "store/format/record_codec.hpp"

namespace precedent {
namespace {

void pack_waiting(const Record& record, std::string& bytes) {
  bytes.clear();
  Writer out(bytes);
  out.fixed(record.sequence);
  out.fixed(record.charge.card);
  out.fixed(record.answer.decision);
  codec::write(out, record.charge);
  codec::write(out, record.follow_ups);
  codec::write(out, record.awaited);
}

void unpack_waiting(std::string_view bytes, Record& record) {
  Reader in(bytes);
  record.sequence = in.fixed<uint64_t>();
  record.charge.card = in.fixed<CardKey>();
  record.answer.decision = in.fixed<Decision>();
  codec::read(in, record.charge);
  codec::read(in, record.follow_ups);
  codec::read(in, record.awaited);
}

}  // namespace

std::optional<Record> WaitingRoom::find(std::string_view id) const {
  if (seat_by_id_.empty()) return std::nullopt;
  const auto found = seat_by_id_.find(id);
  if (found == seat_by_id_.end()) return std::nullopt;
  Record record;
  unpack_waiting(seats_[found->second], record);
  return record;
}

void WaitingRoom::update(const Record& record) {
  const bool waits = !record.awaited.empty() && record.awaited.front().arrived_ms != kNeverMs;
  if (!waits && record.follow_ups.empty()) return;
  auto found = seat_by_id_.find(record.charge.id);
  if (!waits) {
    if (found == seat_by_id_.end()) return;
    seats_[free_seats_.emplace_back(found->second)].clear();
    seat_by_id_.erase(found);
    return;
  }
  if (found == seat_by_id_.end()) {
    if (free_seats_.empty()) {
      free_seats_.push_back(seats_.size());
      seats_.emplace_back();
    }
    found = seat_by_id_.emplace(record.charge.id, free_seats_.back()).first;
    free_seats_.pop_back();
  }
  pack_waiting(record, seats_[found->second]);
  enqueue({record.awaited.front().arrived_ms, record.sequence, found->second});
}

void WaitingRoom::enqueue(Due due) {
  if (in_order_.empty() || in_order_.back() <= due) return in_order_.push_back(due);
  out_of_order_.push(due);
}

std::optional<WaitingRoom::Due> WaitingRoom::dequeue(int64_t before_ms) {
  // Nothing in the heap is later than the line's last, so the heap is empty when the line is.
  if (in_order_.empty()) return std::nullopt;
  const bool from_heap = !out_of_order_.empty() && out_of_order_.top() < in_order_.front();
  const Due due = from_heap ? out_of_order_.top() : in_order_.front();
  if (due.time_ms >= before_ms) return std::nullopt;
  from_heap ? out_of_order_.pop() : in_order_.pop_front();
  if (in_order_.size() > 4) {
    prefetch(&seats_[in_order_[4].seat], sizeof(std::string));
    prefetch(seats_[in_order_[1].seat].data(), seats_[in_order_[1].seat].size());
  }
  return due;
}

bool WaitingRoom::take_due(int64_t time_ms, Record& record) {
  while (const std::optional<Due> due = dequeue(time_ms)) {
    if (seats_[due->seat].empty()) continue;
    unpack_waiting(seats_[due->seat], record);
    if (record.sequence == due->sequence) return true;
  }
  return false;
}

}  // namespace precedent
