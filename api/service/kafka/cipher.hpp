#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/base/hash.hpp"

struct evp_cipher_ctx_st;

// The log's records are encrypted and signed with AES-256-GCM, so that whoever can read or write the topic can neither
// learn from it nor change a store. Each run of a node has a key of its own, derived from the hashing key, so its
// serial numbers can be the nonces. No later format may change this envelope: a program must be able to tell a record
// that is too new for it from one that is not its cluster's.
namespace precedent {

using Session = std::array<uint8_t, 16>;
using CipherContext = std::unique_ptr<evp_cipher_ctx_st, void (*)(evp_cipher_ctx_st*)>;

// Its first bytes, by which heartbeats and stores name it.
uint64_t node_of(const Session& session);

// One thread at a time calls each of these.
class Encrypter {
 public:
  explicit Encrypter(std::string_view hashing_key);

  const Session& session() const { return session_; }
  uint64_t node() const { return node_of(session_); }

  uint64_t next_serial() const { return next_serial_; }
  // The view lasts until the next call.
  std::string_view encrypt(std::string_view plain);

 private:
  Session session_{};
  CipherContext context_;
  uint64_t next_serial_ = 1;
  std::string bytes_;
};

class Decrypter {
 public:
  struct Decrypted {
    Session session;
    uint64_t serial;
    std::string_view plain;  // It lasts until the next call.
  };

  explicit Decrypter(std::string_view hashing_key) : keyed_(hashing_key) {}

  // Absent unless the record was written with this hashing key, and is whole.
  std::optional<Decrypted> decrypt(std::string_view record);

 private:
  Hmac keyed_;
  std::map<Session, CipherContext> contexts_;
  std::string bytes_;
};

}  // namespace precedent
