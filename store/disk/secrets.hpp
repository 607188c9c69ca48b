#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace precedent {

// 256 random bits, in hexadecimal.
std::string random_secret();

// An environment variable, unless it is unset or empty.
std::optional<std::string> environment(const std::string& name);

// A folder of keys that only its owner can read. By default it lies beside the store, never inside it, so that a copy
// of the data does not carry the key against which card numbers could be tested.
class Secrets {
 public:
  // `configured` may be empty.
  Secrets(const std::filesystem::path& store, const std::filesystem::path& configured);

  const std::filesystem::path& folder() const { return folder_; }

  std::optional<std::string> read(std::string_view name) const;
  void keep(std::string_view name, const std::string& secret) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace precedent
