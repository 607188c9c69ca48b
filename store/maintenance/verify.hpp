#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace precedent {

struct VerifyResult {
  static constexpr size_t kMaxFaults = 20;

  size_t charges = 0;
  size_t cards = 0;
  size_t damaged_graphs = 0;  // These are no fault: a graph is rebuilt from its charges when it is next loaded.
  std::vector<std::string> faults;
};

// Checks every checksum of a store or backup, decodes every value, and follows every index both ways. Changes nothing.
// A failure that is not damage, such as too few file descriptors, is thrown.
VerifyResult verify(const std::filesystem::path& store);

}  // namespace precedent
