#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include <fcntl.h>
#include <unistd.h>

#include "engine/base/random.hpp"
#include "store/disk/database.hpp"
#include "store/disk/files.hpp"
#include "store/format/keys.hpp"

namespace precedent::bench {

// Makes so many charges durable, with one sync, and scores none.
using Sink = std::function<void(size_t charges)>;

// What the disk and the machine allow.
inline Sink file_sink(const std::filesystem::path& path) {
  const auto file = std::make_shared<Descriptor>(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  return [file](size_t charges) {
    constexpr size_t kBytesPerCharge = 600;
    write_all(*file, std::string(charges * kBytesPerCharge, 'x'), "the log");
    if (::fdatasync(file->get()) != 0) throw std::runtime_error(last_error());
  };
}

// What RocksDB allows: the store's lookup of an id, and its four keys, with values of about the real sizes.
inline Sink rocksdb_sink(const std::filesystem::path& path, uint64_t cards) {
  const auto database = std::make_shared<Database>(path, Database::Mode::kCreate);
  return [database, cards, random = Random(1), sequence = uint64_t{0}](size_t charges) mutable {
    // Half of it is noise, so that it compresses about as the real one does.
    const auto value = [&](size_t bytes) {
      std::string text;
      while (text.size() < bytes / 2) text = keys::numbered(text, random.next());
      return text.append(bytes - text.size(), 'x');
    };
    for (; charges > 0; --charges, ++sequence) {
      const std::string id = keys::id(std::to_string(sequence));
      const uint64_t card = Random(random.below(cards)).next();
      const std::string space = keys::numbered(keys::numbered(keys::kCards, card), card);
      if (database->get(id)) throw std::logic_error("an id was repeated");
      database->put(id, space.substr(0, 10));
      database->put(keys::stamped(keys::kTimeline, {0, sequence}), space.substr(1));
      database->put(keys::part(space, keys::Part::kEntry, sequence), value(208));
      database->put(keys::part(space, keys::Part::kRecord, sequence), value(288));
    }
    database->commit();
  };
}

}  // namespace precedent::bench
