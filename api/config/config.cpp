#include "api/config/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <set>
#include <sstream>
#include "api/config/parts.hpp"
#include "api/fields/names.hpp"
#include "engine/base/errors.hpp"
#include "store/disk/files.hpp"

namespace precedent {
namespace {

void read_memory(Section section, Settings& settings) {
  section.read("neighbours", settings.neighbours, 1, 1000);
  section.read("sharpness", settings.sharpness, 0, 1000);
  section.read_duration("maturity", settings.maturity_ms);
  section.read("warm_up", settings.warm_up, 1, 1000);
  size_t max_charges = 0;
  section.read("max_charges", max_charges, 8, 1'000'000);
  if (section.has("max_charges")) settings.limits.max_charges = max_charges;
  section.read("cohort", settings.cohort);
  section.finish();
}

void read_score(Section section, Config& config) {
  section.read("similarity_only", config.settings.similarity_only);
  std::vector<std::string> muted;
  section.read("mute", muted);
  const auto mutable_groups = std::span(kGroupNames).first(static_cast<size_t>(Group::kContext));
  for (const std::string& group : muted) config.settings.muted.set(section.index_of("mute", group, mutable_groups));
  section.read("decline_without_labels", config.policy.allow_unproven_declines);
  section.finish();
}

void read_calibration(Section section, Budgets& budgets) {
  section.read("review_budget", budgets.review, 1e-7, 0.5);
  section.read("decline_budget", budgets.decline, 1e-7, 0.5);
  section.read("fraud_share", budgets.fraud_share, 0, 0.1);
  section.finish();
  if (budgets.decline > budgets.review) section.fail("decline_budget", "must not be above review_budget");
}

void read_currency(Section section, Currencies& currencies) {
  const auto is_code = [](const std::string& code) {
    return code.size() == 3 && std::ranges::all_of(code, [](char letter) { return letter >= 'A' && letter <= 'Z'; });
  };
  constexpr std::string_view kNotACode = "must be an ISO 4217 code in capitals, such as USD";
  section.read("base", currencies.base);
  Section rates = section.section("rates");
  section.finish();
  if ((section.has("base") || rates.exists()) && !is_code(currencies.base)) section.fail("base", kNotACode);
  for (const std::string& code : rates.keys()) {
    if (!is_code(code)) rates.fail(code, kNotACode);
    if (code == currencies.base) rates.fail(code, "is the base, and needs no rate");
    rates.read(code, currencies.rates[code], 1e-9, 1e9);
  }
}

void read_store(Section section, Config& config, const std::filesystem::path& folder) {
  size_t cache_mb = config.store.cache_bytes >> 20;
  std::string secrets;
  section.read("graph_from", config.store.graph_from, 0, 1'000'000'000);
  section.read("cache_mb", cache_mb, 0, 1'000'000);
  size_t scratch_mb = 0;
  section.read("scratch_mb", scratch_mb, 0, 100'000'000);
  if (section.has("scratch_mb")) config.store.scratch_bytes = scratch_mb << 20;
  int64_t retention_ms = 0;
  section.read_duration("retention", retention_ms, kDayMs);
  if (section.has("retention")) config.settings.limits.retention_ms = retention_ms;
  section.read("secrets", secrets);
  section.finish();
  config.store.cache_bytes = cache_mb << 20;
  if (!secrets.empty()) config.secrets = folder / secrets;
}

void read_embedder(Section section, EmbedderOptions& embedder, const std::filesystem::path& folder) {
  std::string cache;
  section.read("url", embedder.url);
  section.read("model", embedder.model);
  section.read("key_variable", embedder.key_variable);
  section.read("dimension", embedder.dimension, 1, EncoderSpec::kMaxDimension);
  section.read("batch", embedder.batch, 1, 2048);
  section.read("retries", embedder.retries, 0, 20);
  section.read_duration("timeout", embedder.timeout_ms, 1);
  section.read_duration("deadline", embedder.deadline_ms, 1);
  section.read("cache", cache);
  section.finish();
  if (!section.exists()) return;
  if (!embedder.url.starts_with("http://") && !embedder.url.starts_with("https://"))
    section.fail("url", R"(is needed, such as "http://127.0.0.1:8081/v1/embeddings")");
  if (embedder.model.empty()) section.fail("model", "is needed: the name that the server knows the model by");
  if (!cache.empty()) embedder.cache = folder / cache;
}

void read_input(Section section, InputOptions& input) {
  constexpr std::array<std::string_view, 4> kSeparators{",", ";", "\t", "|"};
  constexpr std::array<std::string_view, 2> kMarks{".", ","};
  constexpr std::array<std::string_view, 3> kOrders{"day-first", "month-first", "year-first"};
  constexpr std::array<std::string_view, 4> kUnits{"seconds", "milliseconds", "digits", "spreadsheet"};
  section.read("encoding", input.encoding);
  if (const auto chosen = section.choice("separator", kSeparators)) input.separator = kSeparators.at(*chosen).front();
  // In each of these enumerations the choices follow kUnsettled.
  if (const auto chosen = section.choice("decimal_mark", kMarks))
    input.decimal_mark = static_cast<DecimalMark>(*chosen + 1);
  if (const auto chosen = section.choice("date_order", kOrders)) input.time.order = static_cast<DateOrder>(*chosen + 1);
  if (const auto chosen = section.choice("time_unit", kUnits)) input.time.unit = static_cast<TimeUnit>(*chosen + 1);
  constexpr std::array<std::string_view, 2> kSigns{"positive", "negative"};
  if (const auto chosen = section.choice("spending", kSigns)) input.spending_is_negative = *chosen == 1;
  size_t minor_digits = 0;
  section.read("minor_digits", minor_digits, 0, 4);
  input.minor_digits = static_cast<int>(minor_digits);
  std::string zone_name = "UTC";
  section.read("timezone", zone_name);
  const std::optional<Zone> zone = Zone::named(zone_name);
  if (!zone) section.fail("timezone", R"(must be an IANA zone, such as "Europe/London")");
  input.time.zone = *zone;
  int64_t delay_ms = 0;
  section.read_duration("label_delay", delay_ms);
  if (section.has("label_delay")) input.label_delay_ms = delay_ms;
  Section columns = section.section("columns");
  for (const std::string& field : columns.keys()) {
    std::vector<std::string>& names = input.columns[name_key(field)];
    columns.read(field, names);
    const bool required = name_key(field) == "card" || name_key(field) == "time" || name_key(field) == "amount";
    if (names.empty() && required) columns.fail(field, "must name a column");
  }
  section.finish();
}

}  // namespace

Config parse_config(std::string_view text, const std::filesystem::path& path) {
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}:{}: {}", path.string(), error.source().begin.line, error.description()));
  }
  Section root(&table, path.string(), "");
  Config config;
  config.text = text;
  read_embedder(root.section("embedder"), config.embedder, path.parent_path());
  config.settings.encoder = read_encoder(root.section("encoder"), config.embedder);
  read_memory(root.section("memory"), config.settings);
  read_score(root.section("score"), config);
  read_calibration(root.section("calibration"), config.budgets);
  read_currency(root.section("currency"), config.settings.currencies);
  read_store(root.section("store"), config, path.parent_path());
  read_input(root.section("input"), config.input);
  config.policy.rules = read_rules(root);
  config.server = read_server(root, path.parent_path());
  root.finish();
  return config;
}

std::vector<std::string> changed_settings(std::string_view one, std::string_view other) {
  const std::array<toml::table, 2> tables{toml::parse(one), toml::parse(other)};
  std::set<std::string> changed;
  for (const toml::table& table : tables) {
    for (const auto& [section, node] : table) {
      if (!node.is_table()) continue;  // The rules.
      for (const auto& [key, value] : *node.as_table()) {
        const auto text_in = [&, section = section.str(), key = key.str()](const toml::table& root) {
          std::ostringstream text;
          text << root[section][key];
          return text.str();
        };
        if (text_in(tables[0]) != text_in(tables[1])) changed.insert(fmt::format("{}.{}", section.str(), key.str()));
      }
    }
  }
  return {changed.begin(), changed.end()};
}

Config load_config(const std::filesystem::path& path) {
  constexpr size_t kMaxBytes = size_t{4} << 20;
  return path.empty() ? Config() : parse_config(read_small_file(path, kMaxBytes), path);
}

}  // namespace precedent
