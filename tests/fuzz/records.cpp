#include <string_view>
#include <vector>

#include "api/service/commands/command_codec.hpp"
#include "store/disk/audit.hpp"
#include "store/disk/score_histograms.hpp"
#include "store/format/memory_codec.hpp"
#include "store/format/record_codec.hpp"
#include "tests/fuzz/target.hpp"

namespace precedent::fuzz {

void run(std::string_view input) {
  if (input.empty()) return;
  const std::string_view bytes = input.substr(1);
  std::vector<int16_t> vector;
  switch (input.front()) {
    case 'e': {
      const Entry entry = codec::decode_entry(bytes, 7, vector);
      return require(codec::decode_entry(codec::encode_entry(entry, vector, ""), 7, vector) == entry);
    }
    case 'm': {
      Signals signals;
      return codec::decode_merchant(bytes).describe(0, kDayMs, -100 * kDayMs, signals);
    }
    case 'n':
      return require(codec::decode_merchant_note(bytes).size() <= bytes.size());
    case 'p':
      return require(codec::decode_progress(bytes).cohort_stride > 0);
    case 'h':
      return require(!ScoreHistogram::decode(bytes).encode().empty());
    case 'r':
      return require(ReplicaState::decode(bytes).votes.size() < bytes.size());
    case 'c': {
      Reader in(bytes);
      return require(read_command(in, [](const RulebookChange& /*change*/) { return Rulebook(); }).events.size() <
                     bytes.size());
    }
    case 'a':
      return require(AuditEntry::decode(bytes).by.size() < bytes.size());
    default: {
      const Record record = codec::decode_record(bytes, {}, 7);
      require(codec::decode_record(codec::encode_record(record), {}, 7).charge == record.charge);
    }
  }
}

}  // namespace precedent::fuzz
