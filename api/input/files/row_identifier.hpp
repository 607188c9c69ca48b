#pragma once

#include <string>

#include <boost/unordered/unordered_flat_map.hpp>

#include "api/input/files/id_resolver.hpp"
#include "engine/base/hash.hpp"

namespace precedent {

// Gives a row the key of its card and the id that it is stored under, and takes its card's number out of all the rest.
class RowIdentifier {
 public:
  // `known` may be null.
  RowIdentifier(const std::string& hashing_key, const KnownCharges* known, const Wanted& wanted)
      : keyed_(hashing_key), known_(known), wanted_(wanted) {}

  // Returns the row's group, as IdResolver wants it. A row without an id gets its `generated_id_stem`.
  std::string identify(RowContent& row, bool is_export);

 private:
  struct Card {
    CardKey key;
    std::string standard;
  };

  const Card& card_written(const std::string& text);
  bool is_known(const std::string& id) const;
  std::string stem_for(RowContent& row) const;

  Hmac keyed_;
  const KnownCharges* known_;
  const Wanted& wanted_;
  // A keyed hash costs more than reading the rest of a row, and cards repeat.
  boost::unordered_flat_map<std::string, Card> cards_;
};

}  // namespace precedent
