#include "api/offline/tables/attribute_proposal.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/offline/tables/kinds.hpp"
#include "api/offline/tables/screening.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/column.hpp"
#include "engine/encode/column_kind.hpp"

namespace precedent {

namespace {

using Kind = AttributeSpec::Kind;

constexpr size_t kMostResults = 12;
constexpr size_t kFewestKeys = 100;

// Whether most of the values that come again do so on one card.
bool stays_with_one_card(const SheetColumn& column, std::span<const std::string> cards) {
  std::map<std::string_view, std::pair<size_t, std::set<std::string_view>>> uses;
  for (size_t row = 0; row < cards.size(); ++row) {
    if (column.cells[row].empty()) continue;
    auto& [count, holders] = uses[column.cells[row]];
    ++count;
    holders.insert(cards[row]);
  }
  size_t repeated = 0;
  size_t on_one_card = 0;
  for (const auto& [value, use] : uses) {
    repeated += static_cast<size_t>(use.first > 1);
    on_one_card += static_cast<size_t>(use.first > 1 && use.second.size() == 1);
  }
  return repeated >= kMostResults && 10 * on_one_card >= 7 * repeated;
}

// Processors' usual words for the well-known attributes' values.
void mark_values(const SheetColumn& column, const RowSet& rows, AttributeSpec& spec) {
  const auto is_among = [](const std::string& value, std::string_view words) {
    return std::ranges::count(split(words, " "), name_key(value)) > 0;
  };
  for (const auto& [value, count] : column.commonest(rows)) {
    if (is_among(value, "mismatch no_match not_matched nomatch failed fail failure incorrect invalid"))
      spec.risky.push_back(value);
    if (is_among(value, "chip emv icc on_file card_on_file credential_on_file recurring authenticated"))
      spec.safe.push_back(value);
    if (is_among(value, "chip emv icc contactless magstripe swipe swiped")) spec.card_present.push_back(value);
  }
}

std::string toml_list(const std::vector<std::string>& values) {
  std::vector<std::string> quoted(values.size());
  std::ranges::transform(values, quoted.begin(), toml_string);
  return fmt::format("[{}]", fmt::join(quoted, ", "));
}

}  // namespace

bool holds_results(const SheetColumn& column) {
  return has_word(column.name, "cvv cvv2 cvc cvc2 address addr expiry email phone cardholder") &&
         column.distinct <= kMostResults && 2 * column.distinct <= column.filled &&
         std::ranges::none_of(column.cells,
                              [](const std::string& cell) {
                                return std::ranges::count_if(cell, is_digit) > 1 || cell.find('@') != std::string::npos;
                              }) &&
         (has_word(column.name, "cvv cvv2 cvc cvc2 check result match response status verification"));
}

bool holds_risk_scores(const SheetColumn& column) {
  return column.is_numeric() && column.distinct > 2 && has_word(column.name, "score risk") &&
         words_of(column.name).size() > 1 &&
         !has_word(column.name, "label chargeback dispute verdict outcome expected precedent");
}

std::optional<AttributeSpec> well_known_attribute(const SheetColumn& column) {
  const std::vector<AttributeSpec> known = AttributeSpec::defaults();
  const auto found = std::ranges::find(known, name_key(column.name), &AttributeSpec::name);
  if (found == known.end() || !Column(found->name).is_attribute() ||
      (found->kind == Kind::kNumber && !column.is_numeric()))
    return std::nullopt;
  const bool names_kinds = found->personal && column.distinct < kMostResults && column.filled >= kFewestKeys;
  return names_kinds ? std::nullopt : std::optional(*found);
}

std::optional<AttributeSpec> propose_attribute(const SheetColumn& column, std::span<const std::string> cards) {
  RowSet rows(cards.size());
  std::iota(rows.begin(), rows.end(), 0);
  const std::optional<ColumnSpec> encoding = propose_encoding(column, rows);
  if (!encoding || encoding->kind == &kinds::kText || encoding->kind == &kinds::kSet) return std::nullopt;
  AttributeSpec spec{encoding->name};
  const bool is_own = column.distinct >= kMostResults && (!column.is_numeric() || column.is_whole) &&
                      stays_with_one_card(column, cards);
  if (encoding->kind->reads_numbers(*encoding) && !is_own) {
    spec.kind = Kind::kNumber;
    spec.higher_is_riskier = holds_risk_scores(column) && !has_word(column.name, "credit fico trust confidence");
  } else if (is_own || column.distinct >= kFewestKeys) {
    spec.kind = Kind::kKey;
    spec.personal = is_own;
    spec.hashed = has_word(column.name, "ip");
  } else {
    mark_values(column, rows, spec);
  }
  return spec;
}

std::string attribute_toml(const AttributeSpec& spec) {
  std::string text = fmt::format("\n[[attribute]]\nname = {}\nkind = \"{}\"\n", toml_string(spec.name),
                                 AttributeSpec::kKindNames.at(static_cast<size_t>(spec.kind)));
  if (spec.personal) text += "personal = true  # Each value stays with one card.\n";
  if (spec.hashed) text += "hashed = true\n";
  if (spec.higher_is_riskier) text += "higher_is_riskier = true\n";
  if (!spec.risky.empty()) text += "risky = " + toml_list(spec.risky) + "\n";
  if (!spec.safe.empty()) text += "safe = " + toml_list(spec.safe) + "\n";
  if (!spec.card_present.empty()) text += "card_present = " + toml_list(spec.card_present) + "\n";
  return text;
}

}  // namespace precedent
