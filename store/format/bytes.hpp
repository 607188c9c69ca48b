#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "engine/base/errors.hpp"

namespace precedent {

static_assert(std::endian::native == std::endian::little, "the store's fixed-width numbers are little-endian");

constexpr uint64_t zigzag(int64_t value) {
  return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
}

// Appends the primitives of docs/store-format.md to a string.
class Writer {
 public:
  explicit Writer(std::string& out) : out_(out) {}

  void count(uint64_t value) {
    for (; value >= 0x80; value >>= 7) out_ += static_cast<char>(value | 0x80);
    out_ += static_cast<char>(value);
  }
  // Up to `most` counts, several times quicker than one by one. `each` is given the function that takes them.
  template <class Each>
  void counts(size_t most, Each each) {
    constexpr size_t kLongestCount = 10;
    const size_t start = out_.size();
    out_.resize(start + most * kLongestCount);
    char* end = out_.data() + start;
    each([&](uint64_t value) {
      for (; value >= 0x80; value >>= 7) *end++ = static_cast<char>(value | 0x80);
      *end++ = static_cast<char>(value);
    });
    out_.resize(static_cast<size_t>(end - out_.data()));
  }
  void integer(int64_t value) { count(zigzag(value)); }
  void raw(const void* data, size_t size) { out_.append(static_cast<const char*>(data), size); }
  void text(std::string_view value) {
    count(value.size());
    out_ += value;
  }
  void texts(const std::vector<std::string>& values) {
    count(values.size());
    for (const std::string& value : values) text(value);
  }
  void flag(bool value) { count(value ? 1 : 0); }
  template <class T>
  void array(const std::vector<T>& values) {
    count(values.size());
    for (const T& value : values) fixed(value);
  }
  template <class T>
  void fixed(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    raw(&value, sizeof value);
  }

 private:
  std::string& out_;
};

// Reads them back. Throws DamageError for bytes that end early or are out of range.
class Reader {
 public:
  explicit Reader(std::string_view in) : in_(in) {}

  uint64_t count(uint64_t most = std::numeric_limits<uint64_t>::max()) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(raw(1).front());
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte >= 0x80) continue;
      if (value <= most) return value;
      break;
    }
    throw DamageError("a stored number is out of range");
  }
  int64_t integer() { return unfold(count()); }
  int64_t integer(int64_t most_either_way) { return unfold(count(2 * static_cast<uint64_t>(most_either_way))); }
  std::string_view raw(size_t size) {
    if (size > in_.size()) throw DamageError("a stored value ends early");
    const std::string_view taken = in_.substr(0, size);
    in_.remove_prefix(size);
    return taken;
  }
  std::string_view text() { return raw(count()); }
  std::vector<std::string> texts() {
    std::vector<std::string> values(length());
    for (std::string& value : values) value = text();
    return values;
  }
  template <class T>
  T fixed() {
    T value;
    std::memcpy(&value, raw(sizeof value).data(), sizeof value);
    return value;
  }

  bool flag() { return count(1) == 1; }
  template <class T>
  std::vector<T> array() {
    std::vector<T> values(count(in_.size() / sizeof(T)));
    for (T& value : values) value = fixed<T>();
    return values;
  }

  // The length of a list, which cannot exceed the bytes that are left.
  size_t length() { return count(in_.size()); }

  std::string_view rest() const { return in_; }
  bool at_end() const { return in_.empty(); }
  void expect_end() const {
    if (!in_.empty()) throw DamageError("a stored value is longer than it should be");
  }

 private:
  static int64_t unfold(uint64_t folded) {
    return static_cast<int64_t>(folded >> 1) ^ -static_cast<int64_t>(folded & 1);
  }

  std::string_view in_;
};

}  // namespace precedent
