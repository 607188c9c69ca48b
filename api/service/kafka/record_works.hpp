#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "api/service/kafka/cipher.hpp"
#include "api/service/kafka/log_format.hpp"
#include "api/service/kafka/node.hpp"

namespace precedent {

// Who is told what came of a partition's records, on the loop's thread.
struct ResultListeners {
  Session own;
  std::function<void(uint64_t serial, Work&)> on_own;  // For each command in the records that `own` wrote.
  std::function<void(const Asker&, const std::string& results)> on_other;  // For a node that does not hold it.
  std::function<void(const Asker&, const std::string& query)> on_query;
};

// Turns one partition's records into work for its store, which must then do all of it, in order.
class RecordWorks {
 public:
  // It goes on from where `store` stands. The first two must outlive the work.
  RecordWorks(const Node& node, const ResultListeners& listeners, size_t partition, const Database& store);

  // `body` follows the head. Throws whatever shows that this program cannot use it.
  std::vector<Work> of(const Decrypter::Decrypted& record, const RecordHead& head, Reader& body);

  // Whether commands can be judged here. The first partition has had a rulebook before any node sends it a charge.
  bool has_rulebook() const { return has_rulebook_; }

 private:
  Work of_heartbeat(Reader& body) const;
  Work of_command(Reader& in, bool is_forwarded);
  std::vector<Work> of_shared(Reader& body);
  void tell_writer(const Decrypter::Decrypted& record, const RecordHead& head, std::vector<Work>& works) const;

  const Node& node_;
  const ResultListeners& listeners_;
  bool has_rulebook_;
  std::vector<uint64_t> received_;  // As `ReplicaState::received` will be.
};

}  // namespace precedent
