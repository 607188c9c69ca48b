#include "api/offline/compare/wording.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "api/input/fields/names.hpp"
#include "api/input/files/table.hpp"
#include "api/input/files/text_source.hpp"
#include "api/offline/tables/kinds.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

std::string named_clause(const SheetColumn& column, std::string_view choices = "") {
  std::string label = column.name;
  std::ranges::replace_if(label, [](char c) { return c == '_' || c == '.' || c == ',' || c == ';'; }, ' ');
  return fmt::format("{}: {{{}{}}}. ", Template::escaped(label), Template::escaped(column.name), choices);
}

}  // namespace

std::string wording_for(const Study& study, const std::string& choice) {
  if (!choice.empty() && choice != "named" && choice != "list") return choice;
  std::string wording;
  for (const size_t input : study.inputs) {
    const SheetColumn& column = study.sheet.columns[input];
    wording += choice == "list" ? fmt::format("{{{}}}, ", Template::escaped(column.name)) : named_clause(column);
  }
  return std::string(trim(wording));
}

std::string banded_clause(const SheetColumn& column, const RowSet& rows) {
  constexpr std::array<std::pair<double, std::string_view>, 10> kBands{{{0.05, "extremely low"},
                                                                        {0.15, "very low"},
                                                                        {0.28, "low"},
                                                                        {0.43, "slightly low"},
                                                                        {0.57, "typical"},
                                                                        {0.72, "slightly high"},
                                                                        {0.85, "high"},
                                                                        {0.93, "very high"},
                                                                        {0.97, "extremely high"},
                                                                        {0.99, "exceptional"}}};
  if (!column.is_numeric() || column.is_code || column.commonest(rows).size() <= kBands.size() + 2)
    return named_clause(column);
  const std::vector<double> values = column.sorted(rows);
  std::string choices;
  double last = -INFINITY;
  for (const auto& [share, words] : kBands) {
    const std::vector<double> edge = round_quantiles(values, {&share, 1});
    if (edge.empty() || edge.front() <= last) continue;
    last = edge.front();
    choices += fmt::format("|<{} {}", last, words);
  }
  return named_clause(column, choices.empty() ? "" : choices + "|the highest");
}

std::vector<std::string> render_rows(const Study& study, const std::string& wording) {
  try {
    const Template words(wording);
    std::vector<const SheetColumn*> columns;
    for (const std::string& name : words.columns()) {
      const size_t index = study.sheet.index_of(name);
      columns.push_back(&study.sheet.columns[index]);
      if (study.left_out.contains(index))
        throw InputError(fmt::format("it may not name \"{}\", because {}", printable(columns.back()->name),
                                     study.left_out.at(index)));
    }
    std::vector<std::string> texts;
    texts.reserve(study.sheet.rows);
    for (size_t row = 0; row < study.sheet.rows; ++row)
      texts.push_back(words.render([&](size_t i) { return std::string_view(columns[i]->cells[row]); }));
    return texts;
  } catch (const InputError& error) {
    throw InputError(fmt::format("the template \"{}\": {}", printable(wording), error.what()));
  }
}

std::vector<std::string> read_templates(const Study& study, const std::string& path) {
  constexpr size_t kMaxTemplates = 100;
  std::string text;
  for (TextSource source(InputFile(path), "utf-8"); source.read(text) && text.size() <= kMaxRowBytes;) {
  }
  std::vector<std::string> wordings;
  size_t line = 0;
  for (const std::string_view written : split(text, "\n")) {
    ++line;
    if (trim(written).empty() || trim(written).starts_with('#')) continue;
    try {
      if (wordings.size() == kMaxTemplates || text.size() > kMaxRowBytes)
        throw InputError(fmt::format("the limit is {} templates in 1 MiB", kMaxTemplates));
      render_rows(study, wordings.emplace_back(wording_for(study, std::string(trim(written)))));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", path, line, error.what()));
    }
  }
  if (wordings.empty()) throw InputError(path + " has no templates");
  return wordings;
}

}  // namespace precedent
