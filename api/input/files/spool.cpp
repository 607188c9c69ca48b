#include "api/input/files/spool.hpp"

#include <array>
#include <memory>

#include <openssl/evp.h>
#include <unistd.h>

#include "engine/base/errors.hpp"
#include "store/disk/secrets.hpp"

namespace precedent {

Spool::Spool(Source source) : key_(sha256(random_secret())), file_(nameless_file()), source_(std::move(source)) {}

// AES in counter mode, which can start anywhere and is its own inverse.
void Spool::apply_cipher(uint64_t offset, std::span<char> bytes) const {
  std::array<uint8_t, 16> block{};
  for (size_t i = 0; i < sizeof offset; ++i)
    block[block.size() - 1 - i] = static_cast<uint8_t>(offset / block.size() >> 8 * i);
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  auto* data = reinterpret_cast<uint8_t*>(bytes.data());
  int written = 0;
  if (!cipher || EVP_EncryptInit_ex(cipher.get(), EVP_aes_256_ctr(), nullptr, key_.data(), block.data()) != 1 ||
      EVP_EncryptUpdate(cipher.get(), block.data(), &written, block.data(), static_cast<int>(offset % block.size())) !=
          1 ||
      EVP_EncryptUpdate(cipher.get(), data, &written, data, static_cast<int>(bytes.size())) != 1) {
    throw std::runtime_error("OpenSSL could not encrypt a temporary file");
  }
}

size_t Spool::read(uint64_t offset, std::span<char> out) {
  const std::lock_guard lock(mutex_);
  if (offset < size_) {
    const ssize_t size = ::pread(file_.get(), out.data(), out.size(), static_cast<off_t>(offset));
    if (size <= 0) throw std::runtime_error("cannot read a temporary file back: " + last_error());
    apply_cipher(offset, out.first(static_cast<size_t>(size)));
    return static_cast<size_t>(size);
  }
  if (!failure_.empty()) throw InputError(failure_);
  try {
    std::string encrypted(out.data(), source_(out));
    apply_cipher(size_, encrypted);
    write_all(file_, encrypted, "a temporary file in TMPDIR");
    size_ += encrypted.size();
    return encrypted.size();
  } catch (const InputError& error) {
    failure_ = error.what();
    throw;
  }
}

}  // namespace precedent
