#include "api/service/kafka/cipher.hpp"

#include <cstring>
#include <stdexcept>

#include <openssl/evp.h>
#include <openssl/rand.h>

#include "store/format/bytes.hpp"

namespace precedent {
namespace {

constexpr size_t kHeadBytes = sizeof(Session) + sizeof(uint64_t);
constexpr size_t kTagBytes = 16;

void require_cipher(int result) {
  if (result != 1) throw std::runtime_error("OpenSSL could not run AES-256-GCM");
}

CipherContext context_for(Hmac& keyed, const Session& session, bool encrypts) {
  // No card starts with this byte, which is not UTF-8.
  const Digest key = keyed(
      "\xff"
      "log" +
      std::string(session.begin(), session.end()));
  CipherContext context(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  require_cipher(EVP_CipherInit_ex(context.get(), EVP_aes_256_gcm(), nullptr, key.data(), nullptr, encrypts ? 1 : 0));
  return context;
}

void transform(EVP_CIPHER_CTX* context, uint64_t serial, std::string_view from, char* to) {
  std::array<uint8_t, 12> nonce{};
  std::memcpy(nonce.data(), &serial, sizeof serial);
  int written = 0;
  require_cipher(EVP_CipherInit_ex(context, nullptr, nullptr, nullptr, nonce.data(), -1));
  require_cipher(EVP_CipherUpdate(context, reinterpret_cast<uint8_t*>(to), &written,
                                  reinterpret_cast<const uint8_t*>(from.data()), static_cast<int>(from.size())));
}

// GCM has no bytes left over.
int finish_cipher(EVP_CIPHER_CTX* context) {
  uint8_t none = 0;
  int written = 0;
  return EVP_CipherFinal_ex(context, &none, &written);
}

}  // namespace

Encrypter::Encrypter(std::string_view hashing_key) : context_(nullptr, nullptr) {
  require_cipher(RAND_bytes(session_.data(), static_cast<int>(session_.size())));
  Hmac keyed(hashing_key);
  context_ = context_for(keyed, session_, true);
}

uint64_t node_of(const Session& session) {
  uint64_t node = 0;
  std::memcpy(&node, session.data(), sizeof node);
  return node;
}

std::string_view Encrypter::encrypt(std::string_view plain) {
  const uint64_t serial = next_serial_++;
  bytes_.clear();
  Writer out(bytes_);
  out.fixed(session_);
  out.fixed(serial);
  bytes_.resize(kHeadBytes + plain.size() + kTagBytes);
  transform(context_.get(), serial, plain, &bytes_[kHeadBytes]);
  require_cipher(finish_cipher(context_.get()));
  require_cipher(
      EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_GET_TAG, kTagBytes, &bytes_[kHeadBytes + plain.size()]));
  return bytes_;
}

std::optional<Decrypter::Decrypted> Decrypter::decrypt(std::string_view record) {
  constexpr size_t kMostSessions = 256;
  if (record.size() <= kHeadBytes + kTagBytes) return std::nullopt;
  Reader in(record);
  const auto session = in.fixed<Session>();
  const auto serial = in.fixed<uint64_t>();
  const std::string_view text = in.raw(record.size() - kHeadBytes - kTagBytes);
  auto tag = in.fixed<std::array<uint8_t, kTagBytes>>();
  if (contexts_.size() == kMostSessions) contexts_.clear();
  auto known = contexts_.find(session);
  if (known == contexts_.end()) known = contexts_.emplace(session, context_for(keyed_, session, false)).first;
  EVP_CIPHER_CTX* context = known->second.get();
  bytes_.resize(text.size());
  transform(context, serial, text, bytes_.data());
  require_cipher(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, kTagBytes, tag.data()));
  return finish_cipher(context) == 1 ? std::optional(Decrypted{session, serial, bytes_}) : std::nullopt;
}

}  // namespace precedent
