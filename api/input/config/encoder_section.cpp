#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/input/config/parts.hpp"
#include "api/input/fields/names.hpp"
#include "engine/base/text.hpp"
#include "engine/encode/column_kind.hpp"

namespace precedent {
namespace {

ColumnSpec read_column(Section& section, const EmbedderOptions& embedder) {
  ColumnSpec column;
  section.read("name", column.name);
  column.name = name_key(column.name);
  section.read("weight", column.weight, 0.001, 1000);
  std::array<std::string_view, kinds::kAll.size()> names;
  std::ranges::transform(kinds::kAll, names.begin(), &ColumnKind::name);
  const std::optional<size_t> chosen = section.choice("kind", names);
  if (column.name.empty() || !chosen) {
    // A misspelling of one of these two is the likelier mistake, and the better one to report.
    for (const ColumnKind* kind : kinds::kAll) {
      for (const std::string_view key : split(kind->option_names, " ")) {
        if (section.has(key)) section.node(key);
      }
    }
    section.finish();
    section.fail(chosen ? "name" : "kind", "is needed");
  }
  if (Column::is_forbidden(column.name)) section.fail("name", "the card, the id and the label cannot be encoded");
  column.kind = kinds::kAll.at(*chosen);
  column.kind->read(section, embedder.model, column);
  section.finish();
  return column;
}

struct OptionToml {
  std::string operator()(const std::string& text) const { return toml_string(text); }
  template <class Member>
  std::string operator()(const std::vector<Member>& list) const {
    std::vector<std::string> members(list.size());
    std::ranges::transform(list, members.begin(), *this);
    return fmt::format("[{}]", fmt::join(members, ", "));
  }
  std::string operator()(auto number) const { return fmt::to_string(number); }
};

std::string column_toml(const ColumnSpec& column) {
  std::string text = fmt::format("\n[[encoder.column]]\nname = {}\nkind = \"{}\"\nweight = {}\n",
                                 toml_string(column.name), column.kind->name, column.weight);
  for (const auto& [key, value] : column.kind->write(column))
    text += fmt::format("{} = {}\n", key, std::visit(OptionToml(), value));
  return text;
}

}  // namespace

EncoderSpec read_encoder(Section section, const EmbedderOptions& embedder) {
  EncoderSpec encoder;
  section.read("dimension", encoder.dimension, 1, EncoderSpec::kMaxDimension);
  std::vector<Section> columns = section.sections("column");
  section.finish();
  if (!columns.empty()) encoder.columns.clear();
  std::optional<size_t> first_too_wide;
  for (Section& column : columns) {
    encoder.columns.push_back(read_column(column, embedder));
    if (!first_too_wide && encoder.width() > encoder.dimension) first_too_wide = encoder.columns.size() - 1;
  }
  if (encoder.width() <= encoder.dimension) return encoder;
  const std::string cause =
      fmt::format("the columns need {} components, and encoder.dimension is {}", encoder.width(), encoder.dimension);
  if (section.has("dimension") || !first_too_wide) section.fail("dimension", cause);
  Section& culprit = columns[*first_too_wide];
  culprit.fail(culprit.has("size") ? "size" : "name", cause);
}

std::string toml_string(std::string_view text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value<std::string>(std::string(text)), toml::format_flags::allow_unicode_strings);
  return out.str();
}

std::string encoder_toml(const EncoderSpec& encoder) {
  std::string text = fmt::format("[encoder]\ndimension = {}\n", encoder.dimension);
  for (const ColumnSpec& column : encoder.columns) text += column_toml(column);
  return text;
}

std::string retuned_toml(std::string_view original, const Settings& settings) {
  toml::table root = toml::parse(original);
  root.erase("encoder");
  toml::table& memory = *root.emplace<toml::table>("memory").first->second.as_table();
  memory.insert_or_assign("neighbours", static_cast<int64_t>(settings.neighbours));
  memory.insert_or_assign("sharpness", settings.sharpness);
  std::ostringstream out;
  out << toml::toml_formatter(root, toml::format_flags::allow_unicode_strings) << "\n\n"
      << encoder_toml(settings.encoder);
  return out.str();
}

}  // namespace precedent
