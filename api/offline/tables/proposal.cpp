#include "api/offline/tables/proposal.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/input/fields/names.hpp"
#include "api/input/fields/values.hpp"
#include "api/offline/report/text_table.hpp"
#include "api/offline/tables/attribute_proposal.hpp"
#include "api/offline/tables/kinds.hpp"
#include "api/offline/tables/roles.hpp"
#include "api/offline/tables/screening.hpp"
#include "engine/encode/column_kind.hpp"

namespace precedent {
namespace {

// Beside a merchant or a category, which the default weights were measured with, other columns only add a little.
constexpr double kMinorWeight = 0.25;
constexpr double kMajorWeight = 0.7;
constexpr size_t kFewValues = 4;

// Whether every row of a card has the same value, so that it cannot tell the card's charges apart.
bool follows_card(const SheetColumn& column, std::span<const std::string> cards) {
  std::map<std::string_view, std::string_view> by_card;
  for (size_t row = 0; row < cards.size(); ++row) {
    if (by_card.try_emplace(cards[row], column.cells[row]).first->second != column.cells[row]) return false;
  }
  return by_card.size() * 2 <= cards.size();
}

class Proposer {
 public:
  Proposer(const Sheet& sheet, const InputOptions& given)
      : sheet_(sheet), given_(given), roles_(guess_roles(sheet, given)), rows_(sheet.all_rows()) {
    if (!has("card")) return;
    cards_.resize(sheet.rows);
    for (const size_t part : roles_.columns.at("card")) {
      for (size_t row = 0; row < sheet.rows; ++row) cards_[row] += sheet.columns[part].cells[row] + "\n";
    }
  }

  Proposal run() {
    std::erase_if(encoder_.columns, [&](const ColumnSpec& column) {
      return !has(column.name) && !(column.name == "merchant" && has("merchant_name"));
    });
    for (ColumnSpec& column : encoder_.columns) {
      if (column.name == "amount" && !is_charges()) column = amount_encoding(column);
    }
    Cells table{{"column", "becomes", "sample values"}};
    for (size_t i = 0; i < sheet_.columns.size(); ++i) table.push_back(decide(i));
    encoder_.dimension = std::max(encoder_.dimension, (encoder_.width() + 31) / 32 * 32);
    if (sheet_.bad_rows > 0)
      roles_.doubts.push_back(fmt::format("{} rows cannot be read. `replay` lists them, and --rejects sets them aside.",
                                          with_commas(sheet_.bad_rows)));

    std::string report = fmt::format("Looked at {} of {} rows.\n\n{}", with_commas(sheet_.rows),
                                     with_commas(sheet_.rows_in_files), text_table(table, "lll"));
    std::string toml = "# Proposed by `precedent init`. docs/configuration.md describes every setting.\n";
    for (const std::string& doubt : roles_.doubts) {
      report += (&doubt == roles_.doubts.data() ? "\nNot decided:\n  " : "  ") + on_one_line(doubt, 400) + "\n";
      toml += "# CHECK: " + on_one_line(doubt, 400) + "\n";
    }
    return {toml + input_toml() + currency_toml() + left_out_ + attributes_ +
                "\n# A column's weight w adds w² to the similarity of two rows that agree in it.\n" +
                encoder_toml(encoder_),
            report};
  }

 private:
  bool has(const std::string& field) const {
    return roles_.columns.contains(field) && !roles_.columns.at(field).empty();
  }
  bool is_charges() const { return has("merchant") || has("merchant_name"); }
  const SheetColumn& column_of(const std::string& field) const {
    return sheet_.columns[roles_.columns.at(field).front()];
  }

  // Readings vary by a few percent where prices vary by multiples, so the scale follows the values.
  ColumnSpec amount_encoding(ColumnSpec spec) const {
    if (!column_of("amount").is_numeric()) return spec;
    std::vector<double> values = column_of("amount").sorted(rows_);
    std::erase_if(values, [](double value) { return value <= 0; });
    if (values.size() < 2) return spec;

    spec.unit = std::min(1.0, two_digits(values[values.size() / 10] / 10));
    spec.bandwidth =
        std::clamp(two_digits(std::log(values[values.size() * 9 / 10] / values[values.size() / 10]) / 2), 0.05, 1.0);
    return spec;
  }

  std::string why_left_out(const SheetColumn& column) const {
    const std::string key = name_key(column.name);
    const bool leaks = has("label") && !how_it_leaks(column, column_of("label"), false, {}).empty();
    if (has("card") && well_known_attribute(column) && !leaks) return "";
    if (is_personal(column) && !holds_results(column)) return "it identifies a person";
    if (is_row_id(column)) return "it is a row id";
    if (!(has("card") && holds_risk_scores(column)) &&
        has_word(column.name,
                 "fraud isfraud label chargeback dispute disputed scenario incident verdict outcome score expected"))
      return "its name says that it is an answer, or known only later";
    if (leaks) return "it gives the label away";
    if (column.is_time) return "it is another time";
    if (column.distinct < 2 && column.filled % sheet_.rows == 0) return "it has one value";
    if (has("card") && follows_card(column, cards_)) return "it never changes within a card";
    if (has_word(column.name, "card pan cc account acct customer user") && column.distinct > kFewValues)
      return "it may identify the card";
    if (is_charge_field(key) || key.empty()) return "it has the name of a field, and does not look like one";
    if (is_charges() && has_word(column.name, "amount amt currency cur ccy time unix"))
      return "it repeats the amount, currency or time";
    return column.doubt.empty() ? "" : "its numbers can be read two ways";
  }

  std::string samples(const SheetColumn& column, bool hidden) const {
    if (hidden) return fmt::format("({} distinct, not shown)", with_commas(column.distinct));
    std::vector<std::string> shown;
    for (const std::string& cell : column.cells) {
      if (!cell.empty() && std::ranges::count(shown, printable(cell, 22)) == 0) shown.push_back(printable(cell, 22));
      if (shown.size() == 3) break;
    }
    return fmt::format("{}", fmt::join(shown, ", "));
  }

  std::vector<std::string> decide(size_t index) {
    const SheetColumn& column = sheet_.columns[index];
    const std::string name = printable(column.name);
    const std::string field = roles_.field_of(index);
    const std::string shown = samples(column, field == "card" || (is_personal(column) && !holds_results(column)) ||
                                                  (field.empty() && has_word(column.name, "card pan cc account ip")));
    if (!field.empty()) {
      if (!column.doubt.empty() && field != "lat" && field != "lon") roles_.doubts.push_back(column.doubt + ".");
      return {name, "the " + field, shown};
    }
    const auto is_credit = [](const std::string& cell) { return folded(cell) == "cr" || folded(cell) == "credit"; };
    if (column.distinct <= kFewValues && std::ranges::any_of(column.cells, is_credit)) {
      roles_.doubts.push_back(fmt::format(
          R"("{}" seems to mark credits. They count as spending unless their amounts are negative.)", name));
    }
    std::string why = why_left_out(column);
    if (why.empty() && has("card")) {
      const std::optional<AttributeSpec> known = well_known_attribute(column);
      const std::optional<AttributeSpec> own = known || !is_charges() ? known : propose_attribute(column, cards_);
      if (own && !known) attributes_ += attribute_toml(*own);
      if (own)
        return {name,
                fmt::format("{}{}", AttributeSpec::kKindNames.at(static_cast<size_t>(own->kind)),
                            known ? ", well known" : ""),
                shown};
    }
    std::optional<ColumnSpec> spec = why.empty() ? propose_encoding(column, rows_) : std::nullopt;
    if (spec && encoder_.width() + spec->width() <= EncoderSpec::kMaxDimension) {
      spec->weight = is_charges() ? kMinorWeight : kMajorWeight;
      encoder_.columns.push_back(*spec);
      return {name, std::string(spec->kind->name), shown};
    }
    if (why.empty()) why = spec ? "the vector is full" : "it says nothing";
    // The reader would take it for the field by its name alone.
    if (const std::string key = name_key(column.name);
        is_charge_field(key) || key == "label" ||
        std::ranges::count(AttributeSpec::defaults(), key, &AttributeSpec::name) > 0)
      roles_.columns.try_emplace(key);
    left_out_ += fmt::format("{}# Left out: {}, because {}.\n", left_out_.empty() ? "\n" : "", name, why);
    return {name, "left out: " + why, shown};
  }

  // Without a base, a charge that names no currency is compared with every currency.
  std::string currency_toml() const {
    const auto values =
        has("currency") ? column_of("currency").commonest(rows_) : std::vector<std::pair<std::string, size_t>>();
    if (values.empty() || values.front().first.size() != 3 ||
        values.front().first.find_first_not_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos)
      return "";
    return fmt::format(
        "\n# The commonest currency, which is also that of charges that name none.\n[currency]\nbase = \"{}\"\n",
        unpack_currency(pack_currency(values.front().first)));
  }

  std::string input_toml() const {
    std::string text = fmt::format("\n[input]\nencoding = {}\n", toml_string(given_.encoding));
    if (has("amount")) {
      const SheetColumn& amount = column_of("amount");
      const int digits = given_.minor_digits == 0 && amount.is_whole && has_word(amount.name, "cents pence minor")
                             ? 2
                             : given_.minor_digits;
      const auto negative = static_cast<size_t>(std::ranges::count_if(amount.numbers, [](double x) { return x < 0; }));
      if (digits > 0) text += fmt::format("minor_digits = {}  # The amounts are in the minor unit.\n", digits);
      if (given_.spending_is_negative.value_or(is_mostly_negative(negative, amount.filled)))
        text += "spending = \"negative\"  # As on a statement.\n";
    }
    if (given_.separator) text += fmt::format("separator = {}\n", toml_string(std::string(1, *given_.separator)));
    if (given_.decimal_mark != DecimalMark::kUnknown)
      text += fmt::format("decimal_mark = \"{}\"\n", given_.decimal_mark == DecimalMark::kPoint ? '.' : ',');
    if (given_.time.order == DateOrder::kDayFirst || given_.time.order == DateOrder::kMonthFirst) {
      text += fmt::format("date_order = \"{}-first\"\n", given_.time.order == DateOrder::kDayFirst ? "day" : "month");
    }
    text +=
        "# timezone = \"UTC\"  # For times that have no offset.\n\n# Where each field is. An empty list ignores a "
        "column of the field's name.\n[input.columns]\n";
    for (const auto& [field, columns] : roles_.columns) {
      std::vector<std::string> names;
      for (const size_t column : columns) names.push_back(toml_string(sheet_.columns[column].name));
      if (columns.empty() && (field == "card" || field == "time" || field == "amount")) continue;
      text +=
          fmt::format("{} = {}\n", is_charge_field(field) || field.starts_with("label") ? field : toml_string(field),
                      names.size() == 1 ? names.front() : fmt::format("[{}]", fmt::join(names, ", ")));
    }
    return text;
  }

  const Sheet& sheet_;
  const InputOptions& given_;
  Roles roles_;
  RowSet rows_;
  std::vector<std::string> cards_;  // Of each row, if there is a card.
  std::string attributes_;
  EncoderSpec encoder_;
  std::string left_out_;
};

}  // namespace

Proposal propose_configuration(const Sheet& sheet, const InputOptions& given) { return Proposer(sheet, given).run(); }

}  // namespace precedent
