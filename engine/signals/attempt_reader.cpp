#include "engine/signals/attempt_reader.hpp"

#include "engine/base/text.hpp"
#include "engine/charge/placeholder.hpp"
#include "engine/signals/attempts.hpp"

namespace precedent {

std::string_view AttemptReader::Source::text(const Charge& charge, std::string& spare) const {
  const std::string_view value = column.text(charge, spare);
  return may_have_placeholders && is_placeholder(value) ? std::string_view() : value;
}

AttemptReader::AttemptReader(const SignalList& list) {
  for (const AttributeSpec& spec : list.columns())
    columns_.push_back({Column(spec.name), tag_of(spec.name), spec.kind == AttributeSpec::Kind::kNumber,
                        spec.kind == AttributeSpec::Kind::kKey && Column(spec.name).is_attribute()});
}

uint64_t AttemptReader::key_of(const Charge& charge, size_t column) const {
  std::string spare;
  const std::string_view text = columns_[column].text(charge, spare);
  return text.empty() ? 0 : key_of(tag_of(text), column);
}

void AttemptReader::read(const Charge& charge, double rate, Attempt& attempt) const {
  constexpr double kLargest = 1e15;
  attempt.time_ms = charge.time.unix_ms;
  attempt.card = card_id(charge.card);
  attempt.cells.assign(Attempt::kFirstColumn + columns_.size(), 0);
  attempt.cells[Attempt::kAmount] = 1 + in_steps(log_of(1 + std::abs(charge.amount.major()) * rate));
  std::string spare;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const std::string_view text = columns_[i].text(charge, spare);
    if (text.empty()) continue;
    uint32_t& cell = attempt.cells[Attempt::kFirstColumn + i];
    if (!columns_[i].is_number) {
      const uint64_t tag = tag_of(text);
      cell = cell_of_tag(tag);
      if (columns_[i].column.name() == "merchant")
        attempt.cells[Attempt::kMerchantHigh] = static_cast<uint32_t>(tag >> 32);
    } else if (const std::optional<double> number = plain_number(text)) {
      cell = cell_of_number(static_cast<float>(std::clamp(*number, -kLargest, kLargest)));
    }
  }
}

}  // namespace precedent
