#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/base/hash.hpp"
#include "engine/recall/entry.hpp"
#include "engine/recall/key_memory.hpp"

namespace precedent {

// What one partition tells the others, so that each has all that is seen across cards. Each is applied once, and in the
// order in which it was made.

// What a charge is asked for by: its id, or that of one of its clearings.
struct Name {
  std::array<uint8_t, 12> hash{};
  bool is_clearing = false;

  static Name of(std::string_view id, bool is_clearing = false) {
    Name name{.is_clearing = is_clearing};
    std::copy_n(sha256(id).begin(), name.hash.size(), name.hash.begin());
    return name;
  }
};

// One charge's rows in the memories of keys, and of counters that are not by card.
struct SharedRows {
  struct Row {
    uint64_t memory = 0;
    bool is_counted = false;
    Attempt attempt{};
  };

  std::vector<Row> rows{};
};

struct SharedCharge {
  int64_t time_ms = 0;
  Name id{};
  std::optional<Name> masked_id{};  // If follow-ups would wait under that instead.
  uint64_t merchant = 0;            // Zero unless it counts for one.
  bool is_visit = false;
  Amount spent{};  // Zero unless it is a purchase.
  std::string currency{};
  SharedRows memories{};
};

struct SharedClearing {
  Name id{};
};

// What a fraud label, or its withdrawal, does to the keys' memories.
struct SharedVerdict {
  // On one of the card's visits to a merchant.
  struct Mark {
    uint64_t merchant = 0;
    Stamp visit{};
    bool was_marked = false;
    uint32_t mark = 0;
  };

  Stamp charge{};
  bool is_fraud = false;
  std::vector<uint64_t> keys{};
  std::vector<Mark> marks{};  // Latest first.
};

// And what it does to its merchant and to the known frauds.
struct SharedFraud {
  Entry entry{};
  std::vector<int16_t> vector{};
  uint64_t merchant = 0;
  bool is_quiet = false;
  // For answers that cite it.
  std::string id{};
  Amount amount{};
};

// A charge that has expired, or whose card is being erased.
struct SharedRemoval {
  Stamp charge{};
  std::vector<uint64_t> memories{};
  std::vector<Name> names{};
  bool was_fraud = false;
  uint64_t merchant = 0;  // Of one that expired before `horizon_ms`.
  int64_t horizon_ms = kDistantPastMs;
};

// It follows the removals of the card's charges.
struct SharedErasure {
  CardKey card{};
  std::string by{};
  int64_t time_ms = 0;
  uint64_t charges = 0;
  std::vector<std::string> ranges{};  // Where the storage had their rows.
};

// The first partition's, which the others take where no configuration or model names one.
struct SharedHomeCurrency {
  uint16_t code = 0;
};

// The partition has told all of its stored charges to the counters of this many reloads.
struct SharedFilling {
  uint64_t reloads = 0;
};

// Something that the storage's owner has every partition do. The engine does not read it.
struct SharedCommand {
  std::string bytes{};
};

// These are written to logs, so new ones go at the end.
using SharedChange = std::variant<SharedCharge, SharedRows, SharedClearing, SharedVerdict, SharedFraud, SharedRemoval,
                                  SharedErasure, SharedHomeCurrency, SharedFilling, SharedCommand>;

}  // namespace precedent
