#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace precedent {

// One TOML table, read key by key. A key that is absent leaves its default. Every error names file, line and key.
class Section {
 public:
  // `table` may be null, for a section that was left out.
  Section(const toml::table* table, std::string file, std::string path)
      : table_(table), file_(std::move(file)), path_(std::move(path)) {}

  bool exists() const { return table_ != nullptr; }
  bool has(std::string_view key) const { return table_ != nullptr && table_->contains(key); }
  std::vector<std::string> keys() const;

  // The key's value as it is, or null.
  const toml::node* node(std::string_view key);

  void read(std::string_view key, bool& value);
  void read(std::string_view key, std::string& value);
  void read(std::string_view key, double& value, double least, double most);
  void read(std::string_view key, size_t& value, size_t least, size_t most);
  void read(std::string_view key, std::vector<std::string>& values);  // One value will do for a list.
  void read(std::string_view key, std::vector<double>& values);
  void read_duration(std::string_view key, int64_t& value_ms, int64_t least_ms = 0);

  // The index of the key's value in `choices`.
  std::optional<size_t> choice(std::string_view key, std::span<const std::string_view> choices);
  size_t index_of(std::string_view key, const std::string& value, std::span<const std::string_view> choices) const;

  Section section(std::string_view key);
  std::vector<Section> sections(std::string_view key);

  // Refuses the keys that were never asked for.
  void finish() const;

  [[noreturn]] void fail(std::string_view key, std::string_view cause) const;

 private:
  std::string full(std::string_view key) const;

  const toml::table* table_;
  std::string file_;
  std::string path_;
  std::vector<std::string> asked_;
};

}  // namespace precedent
