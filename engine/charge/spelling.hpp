#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/charge/charge.hpp"

// The one spelling that a card and each field get on input, so that rules, vectors and keys need compare only that.
namespace precedent {

// A card as it is hashed: normalised, without the quotes and ".0" that spreadsheets and data frames add, and without
// the separators of a card number.
std::string standard_card(std::string_view card);

// Whether a card in that spelling is a card number, and not a token or a name.
bool is_card_number(std::string_view standard);

// The keys under which a store from before format 3, which hashed a card much as it came, may hold this one: that of
// the text as it is given first, then the standard key, and then those of common odd spellings.
std::vector<CardKey> possible_keys(std::string_view card, Hmac& keyed);

// A data frame writes the code 411111 as 411111.0.
std::string_view without_point_zero(std::string_view text);

// The standard spelling of a value of the text field `member`.
std::string standard_text(std::string Charge::* member, std::string_view text);
std::string standard_attribute(std::string_view text);

// Puts all of a charge's text in those spellings.
void standardise(Charge& charge);

}  // namespace precedent
