#pragma once

#include <atomic>
#include <stop_token>
#include <string>

#include "api/service/kafka/periodic.hpp"
#include "api/service/kafka/sender.hpp"

namespace precedent {

// Gives a node's sender the replies of the nodes that hold what it does not. It reads them on a thread of its own.
class ReplyReader {
 public:
  ReplyReader(const Node& node, Sender& sender);

  // Any thread may ask these. A reply that is written while it is not reading is missed.
  bool is_reading() const { return is_reading_; }
  std::string trouble() const { return trouble_.get(); }

 private:
  int64_t try_reading(const std::stop_token& stop);
  void read(const std::stop_token& stop);
  void take(std::string_view record);

  const Node node_;
  Sender& sender_;
  const uint64_t own_id_;
  Decrypter decrypter_;
  std::atomic<bool> is_reading_ = false;
  Trouble trouble_;
  Periodic thread_;
};

}  // namespace precedent
