#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "engine/recall/merchant.hpp"
#include "store/disk/database.hpp"

namespace precedent {

// The merchants, with a bounded cache. A busy one is too large to write at every charge, so a commit writes one note of
// the periods that changed, and a merchant is written whole only when its oldest note is retired.
class MerchantTable {
 public:
  static constexpr size_t kNotedChanges = 16'384;
  static constexpr size_t kCachedMerchants = 2 * kNotedChanges;

  explicit MerchantTable(const Database& database);

  // Valid until `save`.
  Merchant& get(const Database& database, uint64_t tag);
  // Forgets a merchant that `get` has handed out.
  void drop(uint64_t tag);
  void save(Database& database);

 private:
  struct Page {
    uint64_t tag = 0;
    Merchant merchant;
    bool dropped = false;           // Since the last note.
    bool needs_full_write = false;  // It has changed since it was last written whole.
  };
  struct Note {
    uint64_t number = 0;
    size_t changes = 0;
    size_t newly_needing_full_write = 0;
  };

  Page& page(const Database& database, uint64_t tag);
  void count_change(Note& note, Page& changed);
  void add_note(Database& database);
  void retire_note(Database& database);
  void evict();

  std::unordered_map<uint64_t, Page> pages_;
  std::deque<Page*> by_age_;
  std::vector<Page*> handed_out_;
  std::deque<Note> notes_;
  std::deque<Page*> needing_full_write_;  // In the order of their first notes.
  size_t noted_changes_ = 0;
};

}  // namespace precedent
