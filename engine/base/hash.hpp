#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

struct evp_mac_ctx_st;

namespace precedent {

using Digest = std::array<uint8_t, 32>;

Digest sha256(std::string_view bytes);
Digest hmac_sha256(std::string_view key, std::string_view bytes);

// The same for many texts under one key, which is prepared once. Each thread needs its own.
class Hmac {
 public:
  explicit Hmac(std::string_view key);

  Digest operator()(std::string_view bytes);

 private:
  std::unique_ptr<evp_mac_ctx_st, void (*)(evp_mac_ctx_st*)> context_;
};

// XXH3: quick, not secret, and the same on every machine, so it may be stored.
uint64_t quick_hash(std::string_view bytes, uint64_t seed = 0);

std::string to_hex(std::span<const uint8_t> bytes);

// Absent unless the text is what `to_hex` writes.
std::optional<std::string> from_hex(std::string_view text);

// Twelve hexadecimal digits that name a content: an encoder, or a model.
std::string fingerprint_of(std::string_view content);

}  // namespace precedent
