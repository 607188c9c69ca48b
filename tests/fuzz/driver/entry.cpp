#include "engine/base/errors.hpp"
#include "tests/fuzz/target.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    precedent::fuzz::run({reinterpret_cast<const char*>(data), size});
  } catch (const precedent::InputError&) {
    return 0;
  } catch (const precedent::StoreError&) {
    return 0;
  }
  return 0;
}
