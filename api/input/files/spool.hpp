#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <string>

#include "engine/base/hash.hpp"
#include "store/disk/files.hpp"

namespace precedent {

// Lets bytes that come only once, as through a pipe, be read again. It takes no more of them than has been asked for,
// and keeps them in TMPDIR. They hold card numbers, so there they are encrypted, under a key that is only in memory.
// Any number of threads may read.
class Spool {
 public:
  // Fills some of a buffer and says how much: zero at the end. It may throw InputError.
  using Source = std::function<size_t(std::span<char>)>;

  explicit Spool(Source source);

  // Reads as a Source does, from an offset no further than an earlier read went.
  size_t read(uint64_t offset, std::span<char> out);

 private:
  void apply_cipher(uint64_t offset, std::span<char> bytes) const;

  const Digest key_;
  const Descriptor file_;
  std::mutex mutex_;  // Guards the rest.
  Source source_;
  uint64_t size_ = 0;
  std::string failure_;  // The source's, which every later reader gets too.
};

}  // namespace precedent
