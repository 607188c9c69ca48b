#include "api/offline/tables/roles.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "api/input/fields/values.hpp"
#include "api/offline/tables/screening.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

using Test = bool (*)(const SheetColumn&);

// Words are separated by spaces.
struct Clue {
  std::string_view field;
  std::string_view words;  // The name needs one of these. The earlier, the likelier.
  std::string_view better;
  std::string_view never;
  Test fits;
};

template <class Passes>
bool all_values(const SheetColumn& column, Passes passes) {
  const auto count =
      std::ranges::count_if(column.cells, [&](const std::string& cell) { return !cell.empty() && !passes(cell); });
  return static_cast<size_t>(count) * 50 <= column.filled;
}

bool anything(const SheetColumn& /*column*/) { return true; }
bool is_number(const SheetColumn& column) { return column.is_numeric(); }
bool is_key(const SheetColumn& column) { return !column.is_time && (!column.is_numeric() || column.is_whole); }
bool is_label(const SheetColumn& column) {
  return all_values(column, [](const std::string& cell) { return read_label(cell).has_value(); });
}
bool is_channel(const SheetColumn& column) {
  return all_values(column, [](const std::string& cell) { return read_channel(cell).has_value(); });
}
bool is_currency(const SheetColumn& column) {
  return !column.is_numeric() && all_values(column, [](const std::string& cell) { return cell.size() == 3; });
}
bool is_words(const SheetColumn& column) { return !column.is_numeric() && !column.is_time; }
bool is_moment(const SheetColumn& column) {
  constexpr double kUnixSecondsFrom = 1e8;
  return column.is_time ||
         (column.is_numeric() && std::ranges::none_of(column.numbers, [](double x) { return x < kUnixSecondsFrom; }));
}

constexpr std::string_view kPlaceWords =
    "city state country zip postcode lat long lon latitude longitude address street";

// In the order in which they get to choose.
constexpr std::array kClues{
    Clue{"label_time", "label", "time", "", is_moment},
    Clue{"label", "label fraud isfraud fraudulent chargeback class target", "is",
         "scenario type score flagged predicted", is_label},
    Clue{"time", "time timestamp datetime date ts created at when", "trans transaction tx txn auth order",
         "birth dob expiry expires label outcome", is_moment},
    Clue{"amount", "amount amt total price value cost sum spend reading", "billing bill billed gross",
         "cleared limit balance fee tax vat unit", is_number},
    Clue{"card",
         "card pan cc ccnum account acct customer cust user client member cardholder sensor device machine meter",
         "number num no id token hash",
         "type brand present name expiry expires network level age city state country zip lat long email", is_key},
    Clue{"id", "id uuid ref reference num number", "trans transaction tx txn auth charge order", "", is_row_id},
    Clue{"lat", "lat latitude", "merchant merch", "home customer cust", is_number},
    Clue{"lon", "lon long lng longitude", "merchant merch", "home customer cust", is_number},
    Clue{"country", "country", "merchant merch", "home customer cust issuer billing", anything},
    Clue{"city", "city town", "merchant merch", "home customer cust billing pop population", is_words},
    Clue{"currency", "currency cur ccy curr", "billing bill billed", "", is_currency},
    Clue{"category", "mcc category cat", "merchant code", "", is_key},
    Clue{"online", "online ecommerce channel chip entry", "", "", is_channel},
    Clue{"merchant_name", "descriptor merchant vendor supplier payee description narrative", "name", "id code",
         is_words},
    Clue{"merchant", "merchant terminal merch acceptor mid vendor supplier shop store", "id", "type", is_key},
};

class Guesser {
 public:
  explicit Guesser(const Sheet& sheet) : sheet_(sheet) {}

  Roles run(const InputOptions& options) {
    for (const auto& [field, names] : options.columns) {
      std::vector<size_t>& columns = roles_.columns[field];
      for (const std::string& name : names) columns.push_back(sheet_.index_of(name));
    }
    for (const std::string field :
         {"label_by", "label_note", "issuer_outcome", "issuer_outcome_time", "cleared_amount", "kind"}) {
      if (const std::optional<size_t> column = named(field)) roles_.columns.insert({field, {*column}});
    }
    if (!has("time")) assemble_time();
    for (const Clue& clue : kClues) {
      if (!has(clue.field)) follow(clue);
    }
    if (!options.columns.contains("card")) add_owner();
    fall_back(
        "time", [](const SheetColumn& c) { return c.is_time && !is_personal(c); },
        "the only kind of column with dates");
    fall_back(
        "amount",
        [](const SheetColumn& c) {
          return c.is_numeric() && !c.is_whole && std::ranges::none_of(c.numbers, [](double x) { return x < 0; });
        },
        "a column of positive numbers with decimals");
    fall_back(
        "card", [](const SheetColumn& c) { return is_key(c) && c.distinct > 1 && c.distinct * 2 <= c.filled; },
        "a column whose values repeat");
    return std::move(roles_);
  }

 private:
  bool has(std::string_view field) const { return roles_.columns.contains(std::string(field)); }
  const SheetColumn& at(size_t column) const { return sheet_.columns[column]; }

  std::optional<size_t> named(std::string_view key) const {
    for (size_t i = 0; i < sheet_.columns.size(); ++i) {
      if (name_key(at(i).name) == key && roles_.field_of(i).empty()) return i;
    }
    return std::nullopt;
  }

  // A date in three columns, or a date with its time of day beside it.
  void assemble_time() {
    std::vector<size_t> parts;
    for (const char* part : {"year", "month", "day"}) {
      if (const std::optional<size_t> column = named(part)) parts.push_back(*column);
    }
    const bool in_three = parts.size() == 3;
    if (!in_three) parts.clear();
    for (size_t i = 0; i < sheet_.columns.size() && parts.empty(); ++i) {
      if (at(i).is_time && !at(i).has_clock && has_word(at(i).name, "date datum fecha data day") && !is_personal(at(i)))
        parts = {i};
    }
    const size_t date_parts = parts.size();
    for (size_t i = 0; i < sheet_.columns.size() && !parts.empty() && parts.size() == date_parts; ++i) {
      const auto is_clock = [](const std::string& cell) { return time_evidence("2025-03-04 " + cell).is_time; };
      if (!at(i).is_numeric() && at(i).filled > 0 && all_values(at(i), is_clock)) parts.push_back(i);
    }
    for (const char* part : {"hour", "minute", "second"}) {
      const std::optional<size_t> column = named(part);
      if (column && !parts.empty() && (parts.size() == date_parts || at(parts.back()).is_numeric()))
        parts.push_back(*column);
    }
    if (parts.size() > 1) roles_.columns["time"] = parts;
  }

  int merit(const Clue& clue, const SheetColumn& column) const {
    const std::vector<std::string_view> words = split(clue.words, " ");
    const auto word = std::ranges::find_if(words, [&](std::string_view one) { return has_word(column.name, one); });
    const bool is_merchant = clue.field.starts_with("merchant");
    if (word == words.end() || has_word(column.name, clue.never) ||
        (is_merchant && has_word(column.name, kPlaceWords)) || column.filled == 0 || !clue.fits(column))
      return 0;
    // A plain "merchant" is the id, even if it is written in words.
    if (clue.field == "merchant_name" && name_key(column.name) == "merchant") return 0;
    int merit = 100 - 3 * static_cast<int>(word - words.begin()) + (has_word(column.name, clue.better) ? 20 : 0) +
                (name_key(column.name) == clue.field ? 10 : 0);
    // A column that a file lacks cannot be one that every charge needs, and a currency belongs to its own amount.
    if (clue.field == "card" || clue.field == "time" || clue.field == "amount")
      merit += 100 * static_cast<int>(column.files) + (column.has_clock ? 30 : 0);
    if (clue.field == "currency" && has("amount") &&
        has_word(column.name, words_of(at(roles_.columns.at("amount").front()).name + " none").front()))
      merit += 100;
    return merit;
  }

  void follow(const Clue& clue) {
    std::vector<std::pair<int, size_t>> ranked;
    for (size_t i = 0; i < sheet_.columns.size(); ++i) {
      const int found = roles_.field_of(i).empty() ? merit(clue, at(i)) : 0;
      if (found > 0) ranked.emplace_back(-found, i);
    }
    if (ranked.empty()) return;
    std::ranges::sort(ranked);
    roles_.columns[std::string(clue.field)] = {ranked[0].second};
    if (ranked.size() > 1 && ranked[1].first == ranked[0].first) {
      roles_.doubts.push_back(fmt::format(R"(The {} could be "{}" or "{}". The first is used.)", clue.field,
                                          at(ranked[0].second).name, at(ranked[1].second).name));
    }
  }

  // A card that is numbered 0, 1, 2 is numbered within its owner's.
  void add_owner() {
    if (!has("card")) return;
    std::vector<size_t>& card = roles_.columns["card"];
    const SheetColumn& own = at(card.front());
    if (!own.is_numeric() || !has_word(own.name, "card") ||
        std::ranges::any_of(own.numbers, [](double x) { return x > 20; }))
      return;
    for (size_t i = 0; i < sheet_.columns.size() && card.size() == 1; ++i) {
      if (roles_.field_of(i).empty() && has_word(at(i).name, "user customer account client owner") && is_key(at(i)))
        card.insert(card.begin(), i);
    }
  }

  void fall_back(const std::string& field, Test fits, std::string_view why) {
    for (size_t i = 0; i < sheet_.columns.size() && !has(field); ++i) {
      if (!roles_.field_of(i).empty() || !fits(at(i))) continue;
      roles_.columns[field] = {i};
      roles_.doubts.push_back(
          fmt::format(R"(No column is named like the {}. "{}" is used, as {}.)", field, at(i).name, why));
    }
    if (!has(field))
      roles_.doubts.push_back(
          fmt::format("No column looks like the {0}, which scoring needs. Name it with --map {0}=COLUMN.", field));
  }

  const Sheet& sheet_;
  Roles roles_;
};

}  // namespace

std::string Roles::field_of(size_t column) const {
  for (const auto& [field, own] : columns) {
    if (std::ranges::count(own, column) > 0) return field;
  }
  return "";
}

Roles guess_roles(const Sheet& sheet, const InputOptions& options) { return Guesser(sheet).run(options); }

}  // namespace precedent
