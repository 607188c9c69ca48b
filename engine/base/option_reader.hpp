#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace precedent {

// Named settings, read key by key. A key that is absent leaves its default. Every failure is an InputError that says
// where the key is.
class OptionReader {
 public:
  virtual ~OptionReader() = default;

  virtual bool has(std::string_view key) const = 0;

  virtual void read(std::string_view key, bool& value) = 0;
  virtual void read(std::string_view key, std::string& value) = 0;
  virtual void read(std::string_view key, double& value, double least, double most) = 0;
  virtual void read(std::string_view key, size_t& value, size_t least, size_t most) = 0;
  virtual void read(std::string_view key, std::vector<std::string>& values) = 0;  // One value will do for a list.
  virtual void read(std::string_view key, std::vector<double>& values) = 0;
  virtual void read_duration(std::string_view key, int64_t& value_ms, int64_t least_ms) = 0;
  // The index of the key's value in `choices`.
  virtual std::optional<size_t> choice(std::string_view key, std::span<const std::string_view> choices) = 0;

  // Refuses the keys that were never asked for.
  virtual void finish() const = 0;
  [[noreturn]] virtual void fail(std::string_view key, std::string_view cause) const = 0;
};

}  // namespace precedent
