#include "api/input/files/survey.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "api/input/fields/names.hpp"
#include "engine/base/errors.hpp"

namespace precedent {
namespace {

constexpr size_t kSureVotes = 1000;

// Votes for the first choice, which is "unknown", do not count.
template <class Choice, size_t Count>
Choice winner(const std::array<size_t, Count>& votes) {
  const auto best = std::max_element(votes.begin() + 1, votes.end());
  return static_cast<Choice>(*best == 0 ? 0 : best - votes.begin());
}

template <class Choice, size_t Count>
Choice infer(Choice configured, const std::array<size_t, Count>& own, const std::array<size_t, Count>& elsewhere) {
  if (configured != Choice::kUnknown) return configured;
  if (winner<Choice>(own) != Choice::kUnknown) return winner<Choice>(own);
  return elsewhere[1] > 0 && elsewhere[2] > 0 ? Choice::kUnknown : winner<Choice>(elsewhere);
}

}  // namespace

void Survey::doubt(std::string_view text, size_t line) {
  if (!doubtful_.empty()) return;
  doubtful_ = text;
  doubtful_line_ = line;
}

void Survey::see_number(std::string_view text, size_t line) {
  const MarkEvidence evidence = mark_evidence(text);
  ++marks_.at(static_cast<size_t>(evidence.mark));
  if (evidence.ambiguous) doubt(text, line);
}

void Survey::see_time(std::string_view text, size_t line) {
  const TimeEvidence evidence = time_evidence(text);
  if (!evidence.is_time) return;
  ++times_;
  ++orders_.at(static_cast<size_t>(evidence.order));
  ++units_.at(static_cast<size_t>(evidence.unit));
  has_clock_ = has_clock_ || evidence.has_clock;
  if (evidence.ambiguous || evidence.unit == TimeUnit::kSpreadsheetDays) doubt(text, line);
  one_way_times_ += static_cast<size_t>(evidence.order != DateOrder::kUnknown || !evidence.needs_order);
}

bool Survey::is_sure() const {
  const bool may_be_serials = units_[static_cast<size_t>(TimeUnit::kSpreadsheetDays)] == times_;
  return marks_[1] + marks_[2] >= kSureVotes || (has_clock_ && one_way_times_ >= kSureVotes && !may_be_serials);
}

void Survey::merge(const Survey& other) {
  std::ranges::transform(marks_, other.marks_, marks_.begin(), std::plus<>());
  std::ranges::transform(orders_, other.orders_, orders_.begin(), std::plus<>());
  has_clock_ = has_clock_ || other.has_clock_;
}

void Survey::refuse(const std::string& file, const std::string& column, std::string_view question) const {
  const std::string place = doubtful_line_ > 0 ? fmt::format("{}:{}", file, doubtful_line_) : file;
  throw InputError(fmt::format("{}: column \"{}\": nothing in the file shows whether \"{}\" {}", place,
                               printable(column), printable(doubtful_), question));
}

DecimalMark Survey::mark(DecimalMark configured, const Survey& elsewhere, const std::string& file,
                         const std::string& column) const {
  const DecimalMark mark = infer(configured, marks_, elsewhere.marks_);
  if (mark == DecimalMark::kUnknown && !doubtful_.empty()) {
    refuse(file, column,
           R"(has a decimal mark or a thousands separator. Set input.decimal_mark to "." or "," in the configuration)");
  }
  return mark == DecimalMark::kUnknown ? DecimalMark::kPoint : mark;
}

TimeStyle Survey::time_style(TimeStyle configured, const Survey& elsewhere, const std::string& file,
                             const std::string& column) const {
  TimeStyle style = configured;
  style.order = infer(configured.order, orders_, elsewhere.orders_);
  style.dates_only = !has_clock_ && !elsewhere.has_clock_;
  const size_t serials = units_[static_cast<size_t>(TimeUnit::kSpreadsheetDays)];
  if (style.unit == TimeUnit::kUnknown) {
    if (serials > 0 && serials == times_) {
      refuse(
          file, column,
          R"(counts a spreadsheet's days or Unix seconds. Set input.time_unit to "spreadsheet" or "seconds" in the configuration)");
    }
    style.unit = winner<TimeUnit>(units_);
    if (style.unit == TimeUnit::kSpreadsheetDays) style.unit = TimeUnit::kSeconds;
  }
  if (style.order == DateOrder::kUnknown && !doubtful_.empty() && serials == 0) {
    refuse(
        file, column,
        R"(has its day or its month first. Set input.date_order to "day-first" or "month-first" in the configuration)");
  }
  return style;
}

}  // namespace precedent
