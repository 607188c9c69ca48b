#include "api/service/commands/result_codec.hpp"

#include <optional>
#include <utility>
#include <vector>

#include "store/format/record_codec.hpp"

namespace precedent {

namespace {

using Summaries = std::vector<std::optional<ChargeSummary>>;

void write_summaries(Writer& out, const Summaries& summaries) {
  out.count(summaries.size());
  for (const std::optional<ChargeSummary>& summary : summaries) {
    out.flag(summary.has_value());
    if (!summary) continue;
    out.text(summary->id);
    out.integer(summary->amount.ticks);
  }
}

Summaries read_summaries(Reader& in) {
  Summaries summaries(in.length());
  for (std::optional<ChargeSummary>& summary : summaries) {
    if (in.flag()) summary = ChargeSummary{std::string(in.text()), Amount{in.integer()}};
  }
  return summaries;
}

void write_outcome(Writer& out, const Event& event) {
  out.fixed(event.kind);
  out.fixed(event.status);
  out.count(event.partition);
  out.flag(event.is_erased_elsewhere);
  out.count(event.erased_charges);
  out.count(event.changed_entries);
  if (event.is_operation() || event.status == Event::Status::kElsewhere) return;
  out.text(event.masked_id);
  out.count(event.record.sequence);
  out.text(codec::encode_record(event.record));
  if (!event.is_scored()) codec::write(out, std::vector{event.follow_up});
}

void read_outcome(Reader& in, Event& event) {
  event.kind = in.fixed<Event::Kind>();
  event.status = in.fixed<Event::Status>();
  event.partition = in.count();
  event.is_erased_elsewhere = in.flag();
  event.erased_charges = in.count();
  event.changed_entries = in.count();
  if (event.is_operation() || event.status == Event::Status::kElsewhere) return;
  event.masked_id = in.text();
  const uint64_t sequence = in.count();
  event.record = codec::decode_record(in.text(), {}, sequence);
  if (event.is_scored()) return;
  std::vector<FollowUp> one;
  codec::read(in, one);
  event.follow_up = std::move(one.at(0));
}

}  // namespace

void write_result(Writer& out, const Work& work) {
  out.flag(work.damaged);
  out.count(work.shared);
  out.array(work.received);
  out.text(work.answer);
  out.count(work.events.size());
  for (size_t i = 0; i < work.events.size(); ++i) {
    write_outcome(out, work.events[i]);
    write_summaries(out, work.cited[i].precedents);
    write_summaries(out, work.cited[i].similar_frauds);
  }
}

Work read_result(Reader& in) {
  Work work;
  work.stored = true;
  work.damaged = in.flag();
  work.shared = in.count();
  work.received = in.array<uint64_t>();
  work.answer = in.text();
  work.events.resize(in.length());
  for (Event& event : work.events) {
    read_outcome(in, event);
    work.cited.push_back({read_summaries(in), read_summaries(in)});
  }
  return work;
}

}  // namespace precedent
