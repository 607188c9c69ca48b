#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "api/config/parts.hpp"
#include "api/fields/names.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/column.hpp"

namespace precedent {
namespace {

constexpr double kHuge = 1e15;

void read_values(Section& section, ColumnSpec& column, size_t least) {
  section.read("values", column.values);
  std::set<std::string> distinct;
  for (const std::string& value : column.values) distinct.insert(folded(value));
  if (distinct.size() != column.values.size()) section.fail("values", "lists a value twice");
  if (distinct.size() < least) section.fail("values", fmt::format("must list at least {}", least));
}

void read_magnitude(Section& section, ColumnSpec& column) {
  const bool bucketed = section.has("edges");
  section.read("edges", column.edges);
  if (bucketed) {
    if (column.edges.empty() ||
        std::ranges::adjacent_find(column.edges, std::greater_equal<>()) != column.edges.end()) {
      section.fail("edges", "must be one or more numbers, each above the last");
    }
    return;
  }
  section.read("size", column.size, 4, EncoderSpec::kMaxDimension);
  if (column.size % 2 != 0) section.fail("size", "must be even");
  section.read("bandwidth", column.bandwidth, 0.001, 100);
  section.read("unit", column.unit, 1e-15, kHuge);
}

void read_cycle(Section& section, ColumnSpec& column) {
  if (column.name != "time") {
    section.read("period", column.period, 1e-9, kHuge);
    if (column.period == 0) section.fail("period", "is needed: the length of the cycle, such as 24 or 360");
    return;
  }
  int64_t period_ms = kDayMs;
  section.read_duration("period", period_ms, kSecondMs);
  column.period = static_cast<double>(period_ms) / kSecondMs;
}

void read_text(Section& section, ColumnSpec& column, const EmbedderOptions& embedder) {
  constexpr std::array<std::string_view, 2> kEmbedders{"built-in", "remote"};
  column.size = 32;
  section.read("size", column.size, 2, EncoderSpec::kMaxDimension);
  if (section.choice("embedder", kEmbedders).value_or(0) == 1) {
    if (embedder.url.empty()) section.fail("embedder", "needs an [embedder] section, with a url and a model");
    column.embedder = embedder.model;
    column.centre = true;
  }
  section.read("centre", column.centre);
  section.read("template", column.wording);
  try {
    if (std::ranges::any_of(column.sources(), Column::is_forbidden))
      throw InputError("it names the card, the id or the label, which cannot be encoded");
  } catch (const InputError& error) {
    section.fail("template", error.what());
  }
}

ColumnSpec read_column(Section& section, const EmbedderOptions& embedder) {
  ColumnSpec column;
  section.read("name", column.name);
  column.name = name_key(column.name);
  section.read("weight", column.weight, 0.001, 1000);
  const std::optional<size_t> kind = section.choice("kind", kKindNames);
  if (column.name.empty() || !kind) {
    // A misspelling of one of these two is the likelier mistake, and the better one to report.
    for (const char* key : {"size", "values", "edges", "bandwidth", "unit", "min", "max", "period", "separators",
                            "embedder", "centre", "template"}) {
      section.node(key);
    }
    section.finish();
    section.fail(kind ? "name" : "kind", "is needed");
  }
  if (Column::is_forbidden(column.name)) section.fail("name", "the card, the id and the label cannot be encoded");
  column.kind = static_cast<Kind>(*kind);
  if (column.kind == Kind::kIdentity || column.kind == Kind::kSet)
    section.read("size", column.size, 2, EncoderSpec::kMaxDimension);
  if (column.kind == Kind::kSet) section.read("separators", column.separators);
  if (column.kind == Kind::kCategory) read_values(section, column, 1);
  if (column.kind == Kind::kMagnitude) read_magnitude(section, column);
  if (column.kind == Kind::kCycle) read_cycle(section, column);
  if (column.kind == Kind::kText) read_text(section, column, embedder);
  if (column.kind == Kind::kOrdinal && section.has("values")) {
    read_values(section, column, 2);
  } else if (column.kind == Kind::kOrdinal) {
    section.read("min", column.min, -kHuge, kHuge);
    section.read("max", column.max, -kHuge, kHuge);
    section.finish();
    if (!section.has("max")) section.fail("max", "is needed, unless `values` lists the levels in order");
    if (column.max <= column.min) section.fail("max", "must be above min");
  }
  section.finish();
  return column;
}

std::string column_toml(const ColumnSpec& column) {
  std::string text =
      fmt::format("\n[[encoder.column]]\nname = {}\nkind = \"{}\"\nweight = {}\n", toml_string(column.name),
                  kKindNames.at(static_cast<size_t>(column.kind)), column.weight);
  std::vector<std::string> quoted;
  for (const std::string& value : column.values) quoted.push_back(toml_string(value));
  if (!quoted.empty()) return text + fmt::format("values = [{}]\n", fmt::join(quoted, ", "));
  switch (column.kind) {
    case Kind::kMagnitude:
      if (!column.edges.empty()) return text + fmt::format("edges = [{}]\n", fmt::join(column.edges, ", "));
      return text + fmt::format("size = {}\nbandwidth = {}\nunit = {}\n", column.size, column.bandwidth, column.unit);
    case Kind::kOrdinal:
      return text + fmt::format("min = {}\nmax = {}\n", column.min, column.max);
    case Kind::kCycle:
      if (column.name != "time") return text + fmt::format("period = {}\n", column.period);
      return text + fmt::format("period = \"{}h\"\n", column.period / 3600);
    case Kind::kSet:
      return text + fmt::format("size = {}\nseparators = {}\n", column.size, toml_string(column.separators));
    case Kind::kBoolean:
      return text;
    case Kind::kText:
      if (!column.wording.empty()) text += fmt::format("template = {}\n", toml_string(column.wording));
      if (!column.embedder.empty()) text += "embedder = \"remote\"\n";
      if (column.centre == column.embedder.empty()) text += fmt::format("centre = {}\n", column.centre);
      return text + fmt::format("size = {}\n", column.size);
    default:
      return text + fmt::format("size = {}\n", column.size);
  }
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
