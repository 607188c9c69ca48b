#include "api/offline/tables/kinds.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "api/offline/tables/screening.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

constexpr size_t kMostCategories = 16;

std::optional<double> period_of(const SheetColumn& column, double least, double most) {
  constexpr std::array<std::pair<std::string_view, double>, 4> kCycles{
      {{"hour hr", 24}, {"weekday dow", 7}, {"month mo", 12}, {"angle bearing heading direction", 360}}};
  for (const auto& [words, period] : kCycles) {
    if (has_word(column.name, words) && least >= 0 && most <= period && most > period / 2) return period;
  }
  return std::nullopt;
}

void propose_number(const SheetColumn& column, const RowSet& rows, size_t distinct, ColumnSpec& spec) {
  constexpr std::array kShares{0.1, 0.25, 0.4, 0.6, 0.75, 0.9, 0.98};
  const std::vector<double> values = column.sorted(rows);
  if (const std::optional<double> period = period_of(column, values.front(), values.back())) {
    spec.kind = &kinds::kCycle;
    spec.period = *period;
    return;
  }
  if (!column.is_whole || distinct > 12 || values.back() - values.front() > 20)
    spec.edges = round_quantiles(values, kShares);
  spec.kind = spec.edges.empty() ? &kinds::kOrdinal : &kinds::kMagnitude;
  spec.min = values.front();
  spec.max = values.back();
}

std::vector<std::string> known_levels(const std::vector<std::pair<std::string, size_t>>& values) {
  for (const std::string_view scale : {"very low,low,medium,high,very high", "xs,s,m,l,xl,xxl", "small,medium,large",
                                       "poor,fair,good,very good,excellent", "bronze,silver,gold,platinum"}) {
    const std::vector<std::string_view> levels = split(scale, ",");
    if (std::ranges::all_of(values, [&](const auto& value) { return std::ranges::count(levels, value.first) > 0; }))
      return {levels.begin(), levels.end()};
  }
  return {};
}

// Lists drawn from a few members, so that there are fewer members than lists.
bool is_list(const std::vector<std::pair<std::string, size_t>>& values, std::string_view separators) {
  std::set<std::string_view> members;
  size_t lists = 0;
  for (const auto& [value, count] : values) {
    const std::vector<std::string_view> parts = split(value, separators);
    lists += static_cast<size_t>(parts.size() > 1);
    for (const std::string_view part : parts) members.insert(trim(part));
  }
  return lists * 3 >= values.size() && members.size() <= values.size();
}

}  // namespace

double two_digits(double value) { return plain_number(fmt::format("{:.1e}", value)).value_or(value); }

std::vector<double> round_quantiles(std::span<const double> sorted, std::span<const double> shares) {
  std::vector<double> edges;
  if (sorted.empty()) return edges;
  // Rounded to two digits of the spread, not of the size, or every year would be 2000.
  const double spread = sorted[sorted.size() * 9 / 10] - sorted[sorted.size() / 10];
  const double digits = spread > 0 ? std::max(0.0, 2 - std::floor(std::log10(spread))) : 0;
  for (const double share : shares) {
    const double value = sorted[static_cast<size_t>(share * static_cast<double>(sorted.size() - 1))];
    const bool far_from_zero = spread > 0 && std::abs(value) > 4 * spread;
    const double edge = far_from_zero
                            ? plain_number(fmt::format("{:.{}f}", value, static_cast<int>(digits))).value_or(value)
                            : two_digits(value);
    if (edge > (edges.empty() ? sorted.front() : edges.back())) edges.push_back(edge);
  }
  return edges;
}

std::optional<ColumnSpec> propose_encoding(const SheetColumn& column, const RowSet& rows) {
  const std::vector<std::pair<std::string, size_t>> values = column.commonest(rows);
  if (values.empty() || (values.size() == 1 && values.front().second == rows.size()) || column.is_time)
    return std::nullopt;
  ColumnSpec spec{.name = name_key(column.name)};
  const bool names_things =
      column.is_code || (column.is_whole && has_word(column.name, "id code zip postcode mcc sku terminal"));
  const auto with_spaces = static_cast<size_t>(
      std::ranges::count_if(values, [](const auto& value) { return value.first.find(' ') != std::string::npos; }));
  if (column.is_boolean) {
    spec.kind = &kinds::kBoolean;
  } else if (column.is_numeric() && !names_things && values.size() > 1) {
    propose_number(column, rows, values.size(), spec);
  } else if (spec.values = known_levels(values); !spec.values.empty()) {
    spec.kind = &kinds::kOrdinal;
  } else if (is_list(values, spec.separators)) {
    spec.kind = &kinds::kSet;
  } else if (values.size() <= kMostCategories) {
    spec.kind = &kinds::kCategory;
    for (const auto& [value, count] : values) spec.values.push_back(value);
  } else if (2 * with_spaces > values.size()) {
    spec.kind = &kinds::kText;
    spec.size = 32;
  }
  return spec;
}

}  // namespace precedent
