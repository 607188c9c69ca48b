#pragma once

#include <map>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/base/function_ref.hpp"

namespace precedent {

// Puts and deletions that have not reached the disk, in key order. Only the last change to a key is kept.
class Changes {
 public:
  using Value = std::optional<std::string_view>;  // Absent for a deletion.
  using Map = std::pmr::map<std::string_view, Value>;
  using Visitor = FunctionRef<bool(std::string_view key, std::string_view value)>;

  // The keys from `from` up to but without `until`, which is empty if there is no end.
  struct Range {
    std::string_view from;
    std::string_view until;
    bool backwards = false;
  };

  void set(std::string_view key, Value value);
  void clear();
  const Map& by_key() const { return by_key_; }
  size_t bytes() const { return bytes_; }

  // Visits a range as it is once these changes are laid over what `below` visits, until told to stop.
  void overlay(const Range& range, FunctionRef<void(Visitor)> below, Visitor visit) const;

 private:
  static constexpr size_t kUsualBytes = 128 << 10;

  std::string_view keep(std::string_view bytes);

  std::vector<std::byte> first_block_{kUsualBytes};
  std::pmr::monotonic_buffer_resource arena_{first_block_.data(), first_block_.size()};
  Map by_key_{&arena_};
  size_t bytes_ = 0;
};

}  // namespace precedent
