#include "store/format/shared_codec.hpp"

#include <utility>

#include "store/format/memory_codec.hpp"
#include "store/format/record_codec.hpp"

namespace precedent::codec {
namespace {

void put(Writer& out, Stamp stamp) {
  out.integer(stamp.time_ms);
  out.count(stamp.sequence);
}
void get(Reader& in, Stamp& stamp) { stamp = {in.integer(kMaxTimeMs), in.count()}; }

void put(Writer& out, const Name& name) {
  out.fixed(name.hash);
  out.flag(name.is_clearing);
}
void get(Reader& in, Name& name) { name = {in.fixed<decltype(Name::hash)>(), in.flag()}; }

// The rows are one charge's, so they have one stamp.
void put(Writer& out, const SharedRows& shared) {
  out.count(shared.rows.size());
  if (shared.rows.empty()) return;
  put(out, Stamp{shared.rows.front().attempt.time_ms, shared.rows.front().attempt.sequence});
  for (const SharedRows::Row& row : shared.rows) {
    out.fixed(row.memory);
    out.flag(row.is_counted);
    out.text(encode_attempt(row.attempt));
  }
}
void get(Reader& in, SharedRows& shared) {
  shared.rows.resize(in.length());
  Stamp stamp;
  if (!shared.rows.empty()) get(in, stamp);
  for (SharedRows::Row& row : shared.rows) {
    row = {in.fixed<uint64_t>(), in.flag(), {stamp.time_ms, stamp.sequence}};
    decode_attempt(in.text(), row.attempt);
  }
}

void put(Writer& out, const SharedCharge& charge) {
  out.integer(charge.time_ms);
  put(out, charge.id);
  out.flag(charge.masked_id.has_value());
  if (charge.masked_id) put(out, *charge.masked_id);
  out.fixed(charge.merchant);
  out.flag(charge.is_visit);
  out.integer(charge.spent.ticks);
  out.text(charge.currency);
  put(out, charge.memories);
}
void get(Reader& in, SharedCharge& charge) {
  charge.time_ms = in.integer(kMaxTimeMs);
  get(in, charge.id);
  if (in.flag()) get(in, charge.masked_id.emplace());
  charge.merchant = in.fixed<uint64_t>();
  charge.is_visit = in.flag();
  charge.spent = {in.integer()};
  charge.currency = in.text();
  get(in, charge.memories);
}

void put(Writer& out, const SharedClearing& clearing) { put(out, clearing.id); }
void get(Reader& in, SharedClearing& clearing) { get(in, clearing.id); }

void put(Writer& out, const SharedVerdict& verdict) {
  put(out, verdict.charge);
  out.flag(verdict.is_fraud);
  out.array(verdict.keys);
  out.count(verdict.marks.size());
  for (const SharedVerdict::Mark& mark : verdict.marks) {
    out.fixed(mark.merchant);
    put(out, mark.visit);
    out.flag(mark.was_marked);
    out.fixed(mark.mark);
  }
}
void get(Reader& in, SharedVerdict& verdict) {
  get(in, verdict.charge);
  verdict.is_fraud = in.flag();
  verdict.keys = in.array<uint64_t>();
  verdict.marks.resize(in.length());
  for (SharedVerdict::Mark& mark : verdict.marks) {
    mark.merchant = in.fixed<uint64_t>();
    get(in, mark.visit);
    mark.was_marked = in.flag();
    mark.mark = in.fixed<uint32_t>();
  }
}

void put(Writer& out, const SharedFraud& fraud) {
  out.count(fraud.entry.position);
  out.text(encode_entry(fraud.entry, fraud.vector, ""));
  out.fixed(fraud.merchant);
  out.flag(fraud.is_quiet);
  out.text(fraud.id);
  out.integer(fraud.amount.ticks);
}
void get(Reader& in, SharedFraud& fraud) {
  const uint64_t position = in.count();
  fraud.entry = decode_entry(in.text(), position, fraud.vector);
  fraud.merchant = in.fixed<uint64_t>();
  fraud.is_quiet = in.flag();
  fraud.id = in.text();
  fraud.amount.ticks = in.integer();
}

void put(Writer& out, const SharedRemoval& removal) {
  put(out, removal.charge);
  out.array(removal.memories);
  out.count(removal.names.size());
  for (const Name& name : removal.names) put(out, name);
  out.flag(removal.was_fraud);
  out.fixed(removal.merchant);
  out.integer(removal.horizon_ms);
}
void get(Reader& in, SharedRemoval& removal) {
  get(in, removal.charge);
  removal.memories = in.array<uint64_t>();
  removal.names.resize(in.length());
  for (Name& name : removal.names) get(in, name);
  removal.was_fraud = in.flag();
  removal.merchant = in.fixed<uint64_t>();
  removal.horizon_ms = in.integer();
}

void put(Writer& out, const SharedErasure& erasure) {
  out.fixed(erasure.card);
  out.text(erasure.by);
  out.integer(erasure.time_ms);
  out.count(erasure.charges);
  out.texts(erasure.ranges);
}
void get(Reader& in, SharedErasure& erasure) {
  erasure = {in.fixed<CardKey>(), std::string(in.text()), in.integer(kMaxTimeMs), in.count(), in.texts()};
}

void put(Writer& out, const SharedHomeCurrency& currency) { out.fixed(currency.code); }
void get(Reader& in, SharedHomeCurrency& currency) { currency.code = in.fixed<uint16_t>(); }

void put(Writer& out, const SharedFilling& filling) { out.count(filling.reloads); }
void get(Reader& in, SharedFilling& filling) { filling.reloads = in.count(); }

void put(Writer& out, const SharedCommand& command) { out.text(command.bytes); }
void get(Reader& in, SharedCommand& command) { command.bytes = in.text(); }

template <size_t... Kinds>
SharedChange empty_change(size_t kind, std::index_sequence<Kinds...> /*all*/) {
  SharedChange change;
  ((kind == Kinds ? void(change.emplace<Kinds>()) : void()), ...);
  return change;
}

}  // namespace

std::string encode_change(const SharedChange& change) {
  std::string bytes;
  Writer out(bytes);
  out.count(change.index());
  std::visit([&](const auto& own) { put(out, own); }, change);
  return bytes;
}

SharedChange decode_change(std::string_view bytes) {
  constexpr size_t kKinds = std::variant_size_v<SharedChange>;
  Reader in(bytes);
  SharedChange change = empty_change(in.count(kKinds - 1), std::make_index_sequence<kKinds>());
  std::visit([&](auto& own) { get(in, own); }, change);
  in.expect_end();
  return change;
}

}  // namespace precedent::codec
