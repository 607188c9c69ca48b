#include "engine/base/hash.hpp"

#include <stdexcept>

#include <openssl/evp.h>
#include <xxhash.h>

namespace precedent {

Digest sha256(std::string_view bytes) {
  // Looking the algorithm up costs more than a short text's digest.
  static const EVP_MD* const kSha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  Digest digest{};
  if (kSha256 == nullptr || EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, kSha256, nullptr) != 1) {
    throw std::runtime_error("OpenSSL could not compute SHA-256");
  }
  return digest;
}

Hmac::Hmac(std::string_view key) : context_(nullptr, EVP_MAC_CTX_free) {
  static EVP_MAC* const kHmac = EVP_MAC_fetch(nullptr, "HMAC", nullptr);
  std::string digest = "SHA256";
  const std::array parameters{OSSL_PARAM_construct_utf8_string("digest", digest.data(), 0), OSSL_PARAM_construct_end()};
  if (kHmac != nullptr) context_.reset(EVP_MAC_CTX_new(kHmac));
  const auto* bytes = reinterpret_cast<const uint8_t*>(key.empty() ? "" : key.data());  // Null would mean no key.
  if (!context_ || EVP_MAC_init(context_.get(), bytes, key.size(), parameters.data()) != 1) {
    throw std::runtime_error("OpenSSL could not prepare HMAC-SHA-256");
  }
}

Digest Hmac::operator()(std::string_view bytes) {
  Digest digest{};
  size_t size = 0;
  if (EVP_MAC_init(context_.get(), nullptr, 0, nullptr) != 1 ||
      EVP_MAC_update(context_.get(), reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()) != 1 ||
      EVP_MAC_final(context_.get(), digest.data(), &size, digest.size()) != 1) {
    throw std::runtime_error("OpenSSL could not compute HMAC-SHA-256");
  }
  return digest;
}

Digest hmac_sha256(std::string_view key, std::string_view bytes) { return Hmac(key)(bytes); }

uint64_t quick_hash(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string to_hex(std::span<const uint8_t> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  text.reserve(bytes.size() * 2);
  for (const uint8_t byte : bytes) {
    text += kDigits[byte >> 4];
    text += kDigits[byte & 15];
  }
  return text;
}

std::optional<std::string> from_hex(std::string_view text) {
  if (text.size() % 2 != 0 || text.find_first_not_of("0123456789abcdef") != std::string_view::npos) return std::nullopt;
  const auto value_of = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; };
  std::string bytes;
  for (size_t i = 0; i < text.size(); i += 2)
    bytes += static_cast<char>(16 * value_of(text[i]) + value_of(text[i + 1]));
  return bytes;
}

std::string fingerprint_of(std::string_view content) {
  const Digest digest = sha256(content);
  return to_hex(std::span(digest).first(6));
}

}  // namespace precedent
