#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "api/input/files/bad_rows.hpp"
#include "api/input/files/row_reader.hpp"
#include "api/input/files/sorter.hpp"
#include "store/disk/record_table.hpp"

namespace precedent {

// A row's place among the files, which is also its order.
constexpr uint64_t place_of(size_t file, size_t line) { return uint64_t{file} << 40 | line; }

// Times untimed follow-ups at the label delay after their charge, and sorts them all. None arrives before its charge.
void schedule(std::vector<FollowUp>& follow_ups, int64_t charge_ms, int64_t label_delay_ms);

// The start of a generated id: a hash of the charge without its card, so that it reveals none and needs no key.
// A number follows it, to tell equal rows apart.
std::string generated_id_stem(const Charge& charge);

Charge without_attributes(Charge charge, std::span<const std::string> names);

// What to do to a row before it is replayed.
struct Patch {
  enum class Action : uint8_t { kDrop, kRenumber, kFollow, kFollowStored };

  Action action = Action::kDrop;
  std::string id{};                    // kRenumber, kFollowStored
  std::vector<FollowUp> follow_ups{};  // kFollow, kFollowStored
  int64_t charge_ms = 0;               // kFollowStored

  std::string encode() const;
  static Patch decode(std::string_view bytes);
};

// What a store already holds.
struct KnownCharges {
  std::function<RecordTable::Finding(std::string_view id)> find;
  std::function<CardKey(const CardKey&)> owner;
  // Set if it began before format 3. It is given a card's standard key and its possible ones.
  std::function<CardKey(const CardKey&, std::span<const CardKey>)> held_key{};
};

// Brings together the rows that share an id, however far apart they are: a repeated charge counts once, a different
// charge under the same id is a bad row, and follow-ups join their charge.
class IdResolver {
 public:
  // A stored charge that has none of the `descriptive` attributes, which were not read at the time, is still the same
  // as a row that has some.
  explicit IdResolver(std::span<const std::string> descriptive) : descriptive_(descriptive) {}

  // Rows belong together if they have the same `group`. That is their id or, if it has one, its masked form, because a
  // label's row cannot tell whether the long number in its id is its card's.
  void add(const RowContent& row, std::string_view group, bool generated, uint64_t place);

  // `known` may be null. Patches are keyed by time and place, as the rows are.
  void resolve(const KnownCharges* known, Sorter& patches,
               FunctionRef<void(uint64_t place, const std::string& cause)> reject);

 private:
  std::span<const std::string> descriptive_;
  Sorter by_id_;
  std::string bytes_;
  std::string spare_;
};

}  // namespace precedent
