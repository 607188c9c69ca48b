#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <toml++/toml.h>

#include "engine/base/option_reader.hpp"

namespace precedent {

// One TOML table, read key by key. Every error names file, line and key.
class Section final : public OptionReader {
 public:
  // `table` may be null, for a section that was left out.
  Section(const toml::table* table, std::string file, std::string path)
      : table_(table), file_(std::move(file)), path_(std::move(path)) {}

  bool exists() const { return table_ != nullptr; }
  bool has(std::string_view key) const override { return table_ != nullptr && table_->contains(key); }
  bool has(std::string_view section, std::string_view key) const { return has(section) && (*table_)[section][key]; }
  std::vector<std::string> keys() const;

  // The key's value as it is, or null.
  const toml::node* node(std::string_view key);

  void read(std::string_view key, bool& value) override;
  void read(std::string_view key, std::string& value) override;
  void read(std::string_view key, double& value, double least, double most) override;
  void read(std::string_view key, size_t& value, size_t least, size_t most) override;
  void read(std::string_view key, std::vector<std::string>& values) override;
  void read(std::string_view key, std::vector<double>& values) override;
  void read_duration(std::string_view key, int64_t& value_ms, int64_t least_ms) override;

  std::optional<size_t> choice(std::string_view key, std::span<const std::string_view> choices) override;
  size_t index_of(std::string_view key, const std::string& value, std::span<const std::string_view> choices) const;

  // Relative to the configuration's folder. Empty if the key is absent.
  std::filesystem::path path(std::string_view key);

  Section section(std::string_view key);
  std::vector<Section> sections(std::string_view key);

  void finish() const override;

  [[noreturn]] void fail(std::string_view key, std::string_view cause) const override;

 private:
  std::string full(std::string_view key) const;

  const toml::table* table_;
  std::string file_;
  std::string path_;
  std::vector<std::string> asked_;
};

}  // namespace precedent
