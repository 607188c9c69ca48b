#include "store/disk/secrets.hpp"

#include <cerrno>
#include <cstdlib>

#include <fmt/format.h>
#include <openssl/rand.h>
#include <sys/stat.h>

#include "engine/base/errors.hpp"
#include "engine/base/hash.hpp"
#include "engine/base/text.hpp"
#include "store/disk/files.hpp"

namespace precedent {

namespace fs = std::filesystem;

std::string random_secret() {
  Digest bytes{};
  if (RAND_bytes(bytes.data(), static_cast<int>(bytes.size())) != 1)
    throw std::runtime_error("no source of randomness");
  return to_hex(bytes);
}

std::optional<std::string> environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr || *value == '\0' ? std::nullopt : std::optional<std::string>(value);
}

Secrets::Secrets(const fs::path& store, const fs::path& configured) : folder_(configured) {
  if (!folder_.empty()) return;
  folder_ = fs::absolute(store).lexically_normal();
  if (!folder_.has_filename()) folder_ = folder_.parent_path();
  folder_ += ".secrets";
}

std::optional<std::string> Secrets::read(std::string_view name) const {
  constexpr size_t kMaxBytes = 1 << 16;
  std::error_code error;
  if (!fs::exists(folder_ / name, error) && !error) return std::nullopt;
  return std::string(trim(read_small_file(folder_ / name, kMaxBytes)));
}

void Secrets::keep(std::string_view name, const std::string& secret) const {
  if (::mkdir(folder_.c_str(), 0700) != 0 && errno != EEXIST) {
    throw InputError(fmt::format("cannot make {} to keep keys in: {}. Name another folder in store.secrets",
                                 folder_.string(), last_error()));
  }
  AtomicFile::save(folder_ / name, secret + "\n", AtomicFile::Readers::kOwner);
  sync_folder(fs::absolute(folder_).parent_path());
}

}  // namespace precedent
