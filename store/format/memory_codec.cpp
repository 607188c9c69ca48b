#include "store/format/memory_codec.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "engine/base/errors.hpp"
#include "engine/encode/column_spec.hpp"
#include "store/format/record_codec.hpp"

namespace precedent::codec {
namespace {

float read_figure(Reader& in) {
  const auto figure = in.fixed<float>();
  if (!std::isfinite(figure) || figure < 0) throw DamageError("a stored figure is out of range");
  return figure;
}

void write_vector(Writer& out, Vector vector) {
  while (!vector.empty() && vector.back() == 0) vector = vector.first(vector.size() - 1);
  out.count(vector.size());
  out.raw(vector.data(), vector.size_bytes());
}

void read_vector(Reader& in, std::vector<int16_t>& vector) {
  const size_t used = in.count(EncoderSpec::kMaxDimension);
  vector.assign((used + kVectorChunk - 1) / kVectorChunk * kVectorChunk, 0);
  if (used == 0) return;
  std::memcpy(vector.data(), in.raw(used * sizeof(int16_t)).data(), used * sizeof(int16_t));
  // The kernels' sums fit in 32 bits only for unit vectors.
  std::array<float, kVectorChunk> squares{};
  for (size_t start = 0; start < vector.size(); start += kVectorChunk) {
    for (size_t i = 0; i < kVectorChunk; ++i)
      squares[i] += static_cast<float>(vector[start + i]) * static_cast<float>(vector[start + i]);
  }
  if (std::abs(std::reduce(squares.begin(), squares.end()) / (kVectorScale * kVectorScale) - 1) > 0.01F) {
    throw DamageError("a stored vector is not of unit length");
  }
}

void write_periods(Writer& out, std::span<const Merchant::Period> periods) {
  out.count(periods.size());
  out.counts(4 * periods.size(), [&](auto add) {
    int64_t previous = 0;
    for (const Merchant::Period& period : periods) {
      add(zigzag(period.number - std::exchange(previous, period.number)));
      add(period.charges);
      add(period.frauds);
      if (period.frauds > 0) add(period.quiet_frauds);
    }
  });
}

std::vector<Merchant::Period> read_periods(Reader& in) {
  std::vector<Merchant::Period> periods(in.length());
  int64_t number = 0;
  for (Merchant::Period& period : periods) {
    number += in.integer(kMaxTimeMs / Merchant::kPeriodMs);
    period.number = static_cast<int32_t>(number);
    period.charges = static_cast<uint32_t>(in.count(std::numeric_limits<uint32_t>::max()));
    period.frauds = static_cast<uint32_t>(in.count(period.charges));
    if (period.frauds > 0) period.quiet_frauds = static_cast<uint32_t>(in.count(period.frauds));
  }
  return periods;
}

}  // namespace

std::string encode_entry(const Entry& entry, Vector vector, std::string_view summary) {
  std::string bytes;
  bytes.reserve(64 + vector.size_bytes() + summary.size());
  Writer out(bytes);
  uint64_t flags = 0;
  const bool converted = entry.given != entry.amount;
  for (const bool flag : {entry.confirmed, entry.stale, entry.over_daily_limit, entry.no_rate, converted, true,
                          entry.reversed, entry.declined, entry.refund, entry.habitual, entry.new_merchant,
                          entry.online, entry.has_channel, entry.has_place, entry.has_hour}) {
    flags = flags << 1 | uint64_t{flag};
  }
  out.count(flags);
  out.count(static_cast<uint64_t>(entry.label));
  out.integer(static_cast<int64_t>(entry.position - entry.sequence));
  out.fixed(entry.currency);

  out.fixed(entry.country);
  out.fixed(entry.category);
  out.fixed(entry.merchant);
  out.integer(entry.time_ms);
  out.fixed(entry.amount);
  if (converted) out.fixed(entry.given);
  out.fixed(entry.evidence);
  out.fixed(entry.score);
  if (entry.has_place) out.fixed(entry.place);
  write_vector(out, vector);
  out.text(summary);
  return bytes;
}

Entry decode_entry(std::string_view bytes, uint64_t position, std::vector<int16_t>& vector, std::string_view* summary) {
  Reader in(bytes);
  Entry entry;
  uint64_t flags = in.count(0x7fff);
  const auto next_flag = [&] { return (std::exchange(flags, flags >> 1) & 1) != 0; };
  entry.has_hour = next_flag();
  entry.has_place = next_flag();
  entry.has_channel = next_flag();
  entry.online = next_flag();
  entry.new_merchant = next_flag();
  entry.habitual = next_flag();
  entry.refund = next_flag();
  entry.declined = next_flag();
  entry.reversed = next_flag();
  const bool is_format_3 = next_flag();
  const bool converted = next_flag();
  entry.no_rate = next_flag();
  entry.over_daily_limit = next_flag();
  entry.stale = next_flag();
  entry.confirmed = next_flag();
  entry.label = static_cast<Label>(in.count(static_cast<uint64_t>(Label::kFraud)));
  entry.position = position;
  entry.sequence = position - static_cast<uint64_t>(in.integer());
  entry.currency = in.fixed<uint16_t>();
  // Earlier formats have only the converted amount, and here the currency that it is in.
  if (!is_format_3) entry.currency = in.fixed<uint16_t>();
  entry.country = in.fixed<uint32_t>();
  entry.category = in.fixed<uint32_t>();
  entry.merchant = in.fixed<uint32_t>();
  entry.time_ms = in.integer(kMaxTimeMs);
  entry.amount = read_figure(in);
  entry.given = converted ? read_figure(in) : entry.amount;
  entry.evidence = read_figure(in);
  entry.score = read_figure(in);
  if (entry.has_place) entry.place = in.fixed<Place>();
  read_vector(in, vector);
  const std::string_view carried = in.text();
  if (summary != nullptr) *summary = carried;
  in.expect_end();
  return entry;
}

std::string encode_merchant(const Merchant& merchant) {
  std::string bytes;
  Writer out(bytes);
  write_periods(out, merchant.periods());
  return bytes;
}

Merchant decode_merchant(std::string_view bytes) {
  Reader in(bytes);
  Merchant merchant(read_periods(in));
  in.expect_end();
  return merchant;
}

void append_merchant_change(std::string& note, uint64_t tag, bool dropped, std::span<const Merchant::Period> periods) {
  Writer out(note);
  out.fixed(tag);
  out.count(dropped ? 1 : 0);
  write_periods(out, periods);
}

std::vector<MerchantChange> decode_merchant_note(std::string_view note) {
  std::vector<MerchantChange> changes;
  for (Reader in(note); !in.at_end();) changes.push_back({in.fixed<uint64_t>(), in.count(1) == 1, read_periods(in)});
  return changes;
}

std::vector<CardKey> decode_cards(std::string_view bytes) {
  std::vector<CardKey> cards;
  for (Reader in(bytes); !in.at_end();) cards.push_back(in.fixed<CardKey>());
  return cards;
}

std::string encode_head(size_t covered) {
  std::string bytes;
  Writer(bytes).count(covered);
  return bytes;
}

std::string encode_attempt(const Attempt& attempt) {
  std::string bytes;
  Writer out(bytes);
  out.fixed(attempt.card);
  out.counts(attempt.cells.size(), [&](auto add) {
    for (const uint32_t cell : attempt.cells) add(cell);
  });
  while (bytes.size() > sizeof attempt.card && bytes.back() == 0) bytes.pop_back();
  return bytes;
}

void decode_attempt(std::string_view bytes, Attempt& attempt) {
  constexpr size_t kMostCells = 1 << 15;
  Reader in(bytes);
  attempt.card = in.fixed<uint64_t>();
  attempt.cells.clear();
  while (!in.at_end() && attempt.cells.size() < kMostCells)
    attempt.cells.push_back(static_cast<uint32_t>(in.count(UINT32_MAX)));
  in.expect_end();
}

namespace {

void write_breaches(Writer& out, const SuspectedBreaches& suspects) {
  out.count(suspects.visits.size());
  int64_t previous = 0;
  for (const auto& [day, visits] : suspects.visits) {
    out.integer(day - std::exchange(previous, day));
    out.count(visits.all);
    out.count(visits.before_fraud);
  }
  out.count(suspects.likeliest.size());
  for (const Breach& breach : suspects.likeliest) {
    out.fixed(breach.merchant);
    out.integer(breach.from_day);
    out.integer(breach.until_day);
    out.count(breach.cards);
    out.count(breach.victims);
    out.fixed(breach.expected);
    out.fixed(breach.evidence);
  }
}

SuspectedBreaches read_breaches(Reader& in) {
  constexpr int64_t kMaxDays = kMaxTimeMs / kDayMs;
  SuspectedBreaches suspects;
  int64_t day = 0;
  for (size_t left = in.length(); left > 0; --left) {
    day += in.integer(kMaxDays);
    suspects.visits[day] = {in.count(), in.count()};
  }
  for (size_t left = in.length(); left > 0; --left) {
    suspects.likeliest.push_back({in.fixed<uint64_t>(), in.integer(kMaxDays), in.integer(kMaxDays),
                                  static_cast<uint32_t>(in.count(UINT32_MAX)),
                                  static_cast<uint32_t>(in.count(UINT32_MAX)), in.fixed<float>(), in.fixed<float>()});
  }
  return suspects;
}

}  // namespace

std::string encode_progress(const Progress& progress) {
  std::string bytes;
  Writer out(bytes);
  out.count(progress.next_sequence);
  out.integer(progress.newest_ms);
  out.count(progress.cohort_stride - 1);
  out.count(progress.arrivals_spent);
  out.integer(progress.limits.retention_ms);
  out.count(progress.limits.max_charges);
  out.count(progress.limits.retention_is_estimate ? 1 : 0);
  out.count(progress.limits.max_charges_is_estimate ? 1 : 0);
  out.fixed(progress.currency.code);
  out.count(progress.currency.named);
  out.count(progress.currency.unnamed);
  out.fixed(progress.currency.unnamed_log_sum);
  out.fixed(progress.currency.rival);
  out.count(progress.currency.rival_lead);
  out.count(progress.currency.was_configured ? 1 : 0);
  out.text(progress.columns);
  out.texts(progress.keys);
  out.count(progress.column_states.size());
  for (const ColumnState& column : progress.column_states) {
    out.count(column.absent);
    out.count(column.first_ms ? 1 : 0);
    if (column.first_ms) out.integer(*column.first_ms);
    out.count(column.arrivals);
    out.count(column.turns);
    out.fixed(column.latest);
  }

  write_breaches(out, progress.breaches);
  out.count(progress.counters.size());
  for (const CounterState& counter : progress.counters) {
    out.fixed(counter.id);
    out.texts(counter.by);
    out.count(static_cast<uint64_t>(counter.phase));
    out.integer(counter.from_ms);
    out.fixed(counter.next);
    out.integer(counter.until_ms);
    out.fixed(counter.currency);
    out.integer(counter.mixed_until_ms);
  }
  out.count(progress.list_sizes.size());
  for (const auto& [list, size] : progress.list_sizes) {
    out.fixed(list);
    out.count(size);
  }
  out.count(progress.waiting);
  if (progress.partition.is_whole() && progress.charges_elsewhere == 0) return bytes;
  out.count(progress.partition.count - 1);
  for (const uint64_t number : {progress.partition.index, progress.charges_elsewhere, progress.reloads, progress.shared,
                                progress.shared_digest})
    out.count(number);
  out.fixed(progress.first_currency);
  out.count(progress.filled.size());
  for (const auto& [partition, reloads] : progress.filled) {
    out.count(partition);
    out.count(reloads);
  }
  return bytes;
}

Progress decode_progress(std::string_view bytes) {
  Reader in(bytes);
  Progress progress;
  progress.next_sequence = in.count();
  progress.newest_ms = in.integer(-kDistantPastMs);
  progress.cohort_stride = in.count(uint64_t{1} << 62) + 1;
  if (in.at_end()) return progress;  // Before format 3.
  progress.arrivals_spent = in.count(Progress::kMostArrivalsAtOnce);
  progress.limits = {in.integer(kMaxTimeMs), in.count(UINT32_MAX), in.count(1) == 1, in.count(1) == 1};
  progress.currency = {in.fixed<uint16_t>(), in.count(), in.count(),      in.fixed<double>(),
                       in.fixed<uint16_t>(), in.count(), in.count(1) == 1};
  progress.columns = in.text();
  progress.keys = in.texts();
  progress.column_states.resize(in.length());
  for (ColumnState& column : progress.column_states)
    column = {in.count(), in.count(1) == 1 ? std::optional(in.integer(kMaxTimeMs)) : std::nullopt, in.count(),
              in.count(), in.fixed<uint32_t>()};

  progress.breaches = read_breaches(in);
  for (size_t left = in.length(); left > 0; --left) {
    progress.counters.push_back(
        {in.fixed<uint64_t>(), in.texts(),
         static_cast<CounterState::Phase>(in.count(static_cast<uint64_t>(CounterState::Phase::kRetired))),
         in.integer(-kDistantPastMs), in.fixed<Stamp>(), in.integer(-kDistantPastMs), in.fixed<uint16_t>(),
         in.integer(-kDistantPastMs)});
  }
  for (size_t left = in.length(); left > 0; --left) progress.list_sizes.insert({in.fixed<uint64_t>(), in.count()});
  progress.waiting = in.count();
  if (in.at_end()) return progress;
  progress.partition.count = in.count(Partition::kMost - 1) + 1;
  progress.partition.index = in.count(progress.partition.count - 1);
  for (uint64_t* number : {&progress.charges_elsewhere, &progress.reloads, &progress.shared, &progress.shared_digest})
    *number = in.count();
  progress.first_currency = in.fixed<uint16_t>();
  for (size_t left = in.length(); left > 0; --left) progress.filled.insert({in.count(), in.count()});
  in.expect_end();
  return progress;
}

}  // namespace precedent::codec
