#include "store/care/copy.hpp"

#include "engine/base/errors.hpp"

namespace precedent {

StoreReading::StoreReading(const std::filesystem::path& path) : marker(Marker::read(path)) {
  if (marker.data.empty()) throw InputError("the store " + path.string() + " has never been written to");
  database = std::make_unique<Database>(path / marker.data, Database::Mode::kRead);
}

void DatabaseBuilder::put(std::string_view key, std::string_view value) {
  constexpr size_t kBatchBytes = size_t{1} << 20;
  database_.put(key, value);
  if (database_.staged_bytes() >= kBatchBytes) database_.commit();
}

void DatabaseBuilder::finish() {
  database_.commit();
  database_.flush();
}

}  // namespace precedent
