#include "store/format/record_codec.hpp"

#include <algorithm>
#include <cmath>

namespace precedent::codec {
namespace {

constexpr uint64_t kHasHour = 1;
constexpr uint64_t kHasPlace = 2;
constexpr uint64_t kHasChannel = 4;
constexpr uint64_t kOnline = 8;
constexpr uint64_t kFirstText = 16;
constexpr uint64_t kHasAmount = 1;
constexpr uint64_t kHasId = 2;
constexpr uint64_t kHasOwnTime = 4;
constexpr uint64_t kWasReceived = 8;
constexpr uint64_t kIsCopy = 16;

constexpr int64_t kMaxTicks = Amount::kMaxMajor * Amount::kPerMajor;
constexpr int64_t kMaxOffsetMinutes = 24L * 60;
constexpr auto kMaxDegrees = static_cast<int64_t>(180 * Place::kPerDegree);
constexpr double kSignalSteps = 100;

// Half away from zero, as llround does, without the call.
int64_t in_steps(double value, double steps) {
  constexpr double kLargest = 1e12;
  const double scaled = std::clamp(value, -kLargest, kLargest) * steps;
  return static_cast<int64_t>(scaled + std::copysign(0.5, scaled));
}

void write_rounded(Writer& out, double value, double steps) { out.integer(in_steps(value, steps)); }

double read_rounded(Reader& in, double steps) { return static_cast<double>(in.integer()) / steps; }

// A cited charge is earlier than the one that cites it, so differences are short.
void write_citations(Writer& out, const std::vector<Citation>& citations, const Record& from) {
  out.count(citations.size());
  for (const Citation& citation : citations) {
    out.count(from.sequence - citation.sequence);
    out.integer(from.charge.time.unix_ms - citation.time_ms);
    write_rounded(out, citation.similarity, kSimilaritySteps);
  }
}

void read_citations(Reader& in, std::vector<Citation>& citations, const Record& from) {
  citations.resize(in.length());
  for (Citation& citation : citations) {
    citation.sequence = from.sequence - in.count();
    citation.time_ms = from.charge.time.unix_ms - in.integer(2 * kMaxTimeMs);
    citation.similarity = static_cast<float>(read_rounded(in, kSimilaritySteps));
  }
}

void write_answer(Writer& out, const Record& record) {
  const Answer& answer = record.answer;
  out.text(answer.model);
  out.text(answer.rule);
  out.count(static_cast<uint64_t>(answer.decision));
  out.count(static_cast<uint64_t>(answer.baseline));
  out.texts(answer.reasons);
  write_rounded(out, answer.score, kScoreSteps);
  if (answer.baseline != Baseline::kNone) write_rounded(out, answer.similarity, kSimilaritySteps);
  write_citations(out, answer.precedents, record);
  write_citations(out, answer.similar_frauds, record);
  static_assert(kSignalCount <= 64);
  uint64_t present = 0;
  for (size_t i = 0; i < kSignalCount; ++i) present |= uint64_t{!std::isnan(answer.signals.values[i])} << i;
  out.count(present);
  out.counts(kSignalCount, [&](auto add) {
    for (const float value : answer.signals.values) {
      if (!std::isnan(value)) add(zigzag(in_steps(value, kSignalSteps)));
    }
  });
  out.count(answer.shadow ? 1 : 0);
  if (!answer.shadow) return;
  out.text(answer.shadow->model);
  write_rounded(out, answer.shadow->score, kScoreSteps);
  out.count(static_cast<uint64_t>(answer.shadow->decision));
}

void read_answer(Reader& in, Record& record) {
  Answer& answer = record.answer;
  answer.model = in.text();
  answer.rule = in.text();
  answer.decision = static_cast<Decision>(in.count(kDecisionNames.size() - 1));
  answer.baseline = static_cast<Baseline>(in.count(kBaselineNames.size() - 1));
  answer.reasons = in.texts();
  answer.score = read_rounded(in, kScoreSteps);
  if (answer.baseline != Baseline::kNone) answer.similarity = static_cast<float>(read_rounded(in, kSimilaritySteps));
  read_citations(in, answer.precedents, record);
  read_citations(in, answer.similar_frauds, record);
  const uint64_t present = in.count((uint64_t{1} << kSignalCount) - 1);
  for (size_t i = 0; i < kSignalCount; ++i) {
    if ((present >> i & 1) != 0) answer.signals.values[i] = static_cast<float>(read_rounded(in, kSignalSteps));
  }
  if (in.count(1) == 0) return;
  ShadowAnswer& shadow = answer.shadow.emplace();
  shadow.model = in.text();
  shadow.score = read_rounded(in, kScoreSteps);
  shadow.decision = static_cast<Decision>(in.count(kDecisionNames.size() - 1));
}

}  // namespace

void write(Writer& out, const Charge& charge) {
  uint64_t flags = (charge.time.has_hour ? kHasHour : 0) | (charge.place ? kHasPlace : 0) |
                   (charge.online ? kHasChannel : 0) | (charge.online.value_or(false) ? kOnline : 0);
  for (size_t i = 0; i < kTextFields.size(); ++i)
    flags |= (charge.*kTextFields[i].second).empty() ? 0 : kFirstText << i;
  out.text(charge.id);
  out.count(flags);
  for (const auto& [name, member] : kTextFields) {
    if (!(charge.*member).empty()) out.text(charge.*member);
  }
  out.count(charge.attributes.size());
  for (const auto& [name, value] : charge.attributes) {
    out.text(name);
    out.text(value);
  }
  out.integer(charge.time.offset_minutes);
  out.integer(charge.time.unix_ms);
  out.integer(charge.amount.ticks);
  if (!charge.place) return;
  out.integer(charge.place->lat);
  out.integer(charge.place->lon);
}

void read(Reader& in, Charge& charge) {
  charge.id = in.text();
  const uint64_t flags = in.count((kFirstText << kTextFields.size()) - 1);
  for (size_t i = 0; i < kTextFields.size(); ++i) {
    charge.*kTextFields[i].second = (flags & kFirstText << i) != 0 ? in.text() : std::string_view();
  }
  charge.attributes.resize(in.length());
  for (auto& [name, value] : charge.attributes) {
    name = in.text();
    value = in.text();
  }
  charge.time.has_hour = (flags & kHasHour) != 0;
  charge.time.offset_minutes = static_cast<int16_t>(in.integer(kMaxOffsetMinutes));
  charge.time.unix_ms = in.integer(kMaxTimeMs);
  charge.amount.ticks = in.integer(kMaxTicks);
  charge.online = (flags & kHasChannel) != 0 ? std::optional((flags & kOnline) != 0) : std::nullopt;
  charge.place.reset();
  if ((flags & kHasPlace) == 0) return;
  Place& place = charge.place.emplace();
  place.lat = static_cast<int32_t>(in.integer(kMaxDegrees / 2));
  place.lon = static_cast<int32_t>(in.integer(kMaxDegrees));
}

void write(Writer& out, const std::vector<FollowUp>& follow_ups) {
  out.count(follow_ups.size());
  for (const FollowUp& follow_up : follow_ups) {
    out.count(static_cast<uint64_t>(follow_up.kind));
    out.text(follow_up.by);
    out.text(follow_up.note);
    out.count((follow_up.amount ? kHasAmount : 0) | (follow_up.id.empty() ? 0 : kHasId) |
              (follow_up.has_own_time ? kHasOwnTime : 0) | (follow_up.received_ms ? kWasReceived : 0) |
              (follow_up.is_copy ? kIsCopy : 0));
    if (!follow_up.id.empty()) out.text(follow_up.id);
    if (follow_up.amount) out.integer(follow_up.amount->ticks);
    out.integer(follow_up.arrived_ms);
    if (follow_up.received_ms) out.integer(*follow_up.received_ms);
  }
}

void read(Reader& in, std::vector<FollowUp>& follow_ups) {
  follow_ups.resize(in.count(Record::kMaxFollowUps));
  for (FollowUp& follow_up : follow_ups) {
    follow_up.kind = static_cast<FollowUp::Kind>(in.count(FollowUp::kNames.size() - 1));
    follow_up.untimed = false;
    follow_up.by = in.text();
    follow_up.note = in.text();
    const uint64_t flags = in.count(2 * kIsCopy - 1);
    follow_up.is_copy = (flags & kIsCopy) != 0;
    follow_up.has_own_time = (flags & kHasOwnTime) != 0;
    follow_up.id = (flags & kHasId) != 0 ? in.text() : std::string_view();
    follow_up.amount = (flags & kHasAmount) != 0 ? std::optional(Amount{in.integer(kMaxTicks)}) : std::nullopt;
    follow_up.arrived_ms = in.integer(kMaxTimeMs);
    follow_up.received_ms = (flags & kWasReceived) != 0 ? std::optional(in.integer(kMaxTimeMs)) : std::nullopt;
  }
}

std::string encode_record(const Record& record) {
  std::string bytes;
  bytes.reserve(1024);
  Writer out(bytes);
  write(out, record.charge);
  out.integer(record.arrived_ms - record.charge.time.unix_ms);
  write_answer(out, record);
  write(out, record.follow_ups);
  write(out, record.awaited);
  // Most records end here, as all did before format 3.
  const Answer& answer = record.answer;
  if (record.superseded.empty() && !record.is_increment && record.replacement == 0 && answer.matched.empty() &&
      answer.counters.empty())
    return bytes;
  write(out, record.superseded);
  out.count(record.is_increment ? 1 : 0);
  out.count(record.replacement);
  out.texts(answer.matched);
  out.count(answer.counters.size());
  for (const auto& [name, value] : answer.counters) {
    out.text(name);
    out.fixed(value);
  }
  return bytes;
}

Record decode_record(std::string_view bytes, const CardKey& card, uint64_t sequence) {
  Record record;
  record.charge.card = card;
  record.sequence = sequence;
  Reader in(bytes);
  read(in, record.charge);
  record.arrived_ms = record.charge.time.unix_ms + in.integer(2 * kMaxTimeMs);
  read_answer(in, record);
  read(in, record.follow_ups);
  read(in, record.awaited);
  if (in.at_end()) return record;
  read(in, record.superseded);
  record.is_increment = in.count(1) == 1;
  record.replacement = in.count();
  record.answer.matched = in.texts();
  for (size_t left = in.length(); left > 0; --left) {
    const std::string_view name = in.text();
    record.answer.counters.emplace_back(name, in.fixed<double>());
  }
  in.expect_end();
  return record;
}

}  // namespace precedent::codec
