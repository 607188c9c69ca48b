#include "api/input/config/config.hpp"

#include <array>
#include <set>
#include <sstream>

#include <fmt/format.h>

#include "api/input/config/parts.hpp"
#include "engine/base/errors.hpp"
#include "engine/charge/redaction.hpp"
#include "store/disk/files.hpp"

namespace precedent {
void skip_service_sections(Section& root) {
  root.node("server");
  root.node("kafka");
  for (const std::string& key : root.keys()) {
    // The section of a processor's authorisations must have this setting.
    if (root.has(key, "on_failure") || key.ends_with("_events")) root.node(key);
  }
}

toml::table parse_toml(std::string_view text, const std::string& name) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}:{}: {}", name, error.source().begin.line, without_card_numbers(error.description())));
  }
}

Config parse_config(std::string_view text, const std::filesystem::path& path, SectionsReader read_others) {
  const toml::table table = parse_toml(text, path.string());

  Section root(&table, path.string(), "");
  Config config;
  config.text = text;
  config.embedder = read_embedder(root.section("embedder"));
  config.input = read_input(root.section("input"));
  read_engine_sections(root, config);
  read_store(root.section("store"), config);
  read_others(root);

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
  std::array<std::ostringstream, 2> attributes;
  for (size_t i = 0; i < tables.size(); ++i) attributes.at(i) << tables.at(i)["attribute"];
  if (attributes[0].str() != attributes[1].str()) changed.insert("attribute");
  return {changed.begin(), changed.end()};
}

Config load_config(const std::filesystem::path& path, SectionsReader read_others) {
  constexpr size_t kMaxBytes = size_t{4} << 20;
  return path.empty() ? Config() : parse_config(read_small_file(path, kMaxBytes), path, read_others);
}

}  // namespace precedent
