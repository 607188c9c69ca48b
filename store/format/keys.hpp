#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "engine/charge/charge.hpp"
#include "engine/recall/grouping.hpp"
#include "engine/recall/shared_change.hpp"
#include "engine/recall/stamp.hpp"

// Every key in the store. docs/store-format.md gives the layout and the values.
namespace precedent::keys {

inline constexpr std::string_view kAudit = "a";
inline constexpr std::string_view kRulebook = "b";
inline constexpr std::string_view kCards = "c";
inline constexpr std::string_view kDue = "d";
inline constexpr std::string_view kErasures = "e";
inline constexpr std::string_view kFraudsElsewhere = "f";
inline constexpr std::string_view kSharedChanges = "g";
inline constexpr std::string_view kHistograms = "h";
inline constexpr std::string_view kIds = "i";
inline constexpr std::string_view kNamesElsewhere = "j";
inline constexpr std::string_view kAttempts = "k";
inline constexpr std::string_view kLists = "l";
inline constexpr std::string_view kMerchants = "m";
inline constexpr std::string_view kMerchantNotes = "n";
inline constexpr std::string_view kClearings = "o";
inline constexpr std::string_view kProgress = "p";
inline constexpr std::string_view kQueue = "q";
inline constexpr std::string_view kReplica = "r";
inline constexpr std::string_view kShared = "s";
inline constexpr std::string_view kTimeline = "t";
inline constexpr std::string_view kUnpurged = "u";
inline constexpr std::string_view kRuleVersions = "v";
inline constexpr std::string_view kWaiting = "w";
inline constexpr std::string_view kSweeps = "x";
inline constexpr std::string_view kOutbox = "y";
inline constexpr std::string_view kSerials = "z";

// A memory's keys start with its space: a card's, or one of these.
inline constexpr std::string_view kCohort = "sc";
inline constexpr std::string_view kKnownFrauds = "sf";
std::string space(const CardKey& card);
inline constexpr size_t kCardSpaceBytes = kCards.size() + sizeof(CardKey);
// Whether a key or a prefix lies within a single card's space.
inline bool is_of_one_card(std::string_view key) { return key.size() >= kCardSpaceBytes && key.starts_with(kCards); }

// A key's memory is its attempts, under its `key_id` or `card_id`.
std::string attempts(uint64_t id);
inline constexpr size_t kAttemptsBytes = kAttempts.size() + sizeof(uint64_t);

inline constexpr size_t kAttemptRangeBytes = kAttempts.size() + 2;  // What an erasure notes of one, for its purge.

// How much of a key or a prefix names one card's space or one key's memory, which a filter can then look for. Zero if
// none does.
inline size_t filtered_bytes(std::string_view key) {
  return is_of_one_card(key)                                          ? kCardSpaceBytes
         : key.size() >= kAttemptsBytes && key.starts_with(kAttempts) ? kAttemptsBytes
                                                                      : 0;
}

// The parts of a space.
enum class Part : char { kAlias = 'a', kEntry = 'e', kFollowed = 'f', kGraph = 'g', kHead = 'h', kRecord = 'r' };
std::string part(std::string_view space, Part part);
std::string numbered(std::string_view prefix, uint64_t number);

// The key of an entry or a record.
std::string part(std::string_view space, Part part, uint64_t number);
std::string record(const CardKey& card, uint64_t sequence);

std::string id(std::string_view id);
std::string clearing(const Name& name);
std::string waiting(const Name& name);
std::string elsewhere(const Name& name);
// Of a key in the id index.
Name name_in(std::string_view key);
// Where the sweep of the keys with this prefix goes on.
inline std::string sweep(std::string_view prefix) { return std::string(kSweeps).append(prefix); }

// A list's entries, those of them that have one card, and one entry.
std::string list(uint64_t id);
std::string list(uint64_t id, uint64_t card);
std::string list(uint64_t id, Grouping::Group group);
std::pair<uint64_t, Grouping::Group> list_entry_in(std::string_view key);
std::string stamped(std::string_view prefix, Stamp stamp);
std::string of_card(std::string_view prefix, const CardKey& card);

// These read the end of a key.
uint64_t number_in(std::string_view key);
Stamp stamp_in(std::string_view key);

// The card that follows a key's first byte.
CardKey card_in(std::string_view key);

// The lowest key above all that start with `prefix`, or empty if there is none.
std::string after(std::string_view prefix);

}  // namespace precedent::keys
