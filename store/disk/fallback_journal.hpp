#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/charge/charge.hpp"
#include "store/disk/database.hpp"

// The journal of charges that webhooks answered while the database could not take them.
namespace precedent {

// All that it takes to learn a processor's charge, now or later.
struct WebhookCharge {
  std::string retry_key;  // The same for a request and its retries.
  std::string processor;
  Charge charge{};                        // Redacted, with its card hashed.
  std::vector<CardKey> possible_cards{};  // In a store that began before format 3.
  Moment incremental_time{};              // The charge's time, if its id turns out to be an earlier request's.
  int64_t arrived_ms = 0;
  bool approve_review = true;
  std::optional<bool> approved{};  // The reply, once that is fixed.
  std::string
      erased_id{};  // Once its card is erased: a hash of its id. Of the charge, only the card and time are left.

  std::string encode() const;
  static WebhookCharge decode(std::string_view bytes);
};

std::filesystem::path fallback_journal_in(const std::filesystem::path& store);

// Leaves these records as the journal of `store`, scrubbing those whose cards `database` has erased since.
void save_fallbacks(const std::filesystem::path& store, std::vector<std::string> records, const Database& database);

// How many of a store's fallbacks its database does not have.
size_t count_unlearned(const std::filesystem::path& store, Database& database);

}  // namespace precedent
