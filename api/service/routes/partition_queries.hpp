#pragma once

#include <functional>
#include <vector>

#include "api/service/routes/call.hpp"

namespace precedent {

// Puts a request's queries to the partitions. If one that is needed fails, or a callback throws, that is the reply.
// Only the loop's thread uses it.
class PartitionQueries {
 public:
  explicit PartitionQueries(const Call& call) : service_(call.service), reply_(call.reply) {}

  void reply(Response response) const { reply_(std::move(response)); }

  // `then` gets each partition's answer.
  void ask_all(const Json& query, std::function<void(std::vector<Json>&)> then) const;
  // For what every partition knows.
  void ask_any(const Json& query, std::function<void(Json&)> then) const;
  // `then` gets the first answer that is not null, without waiting for the rest, or else null.
  void find(const Json& query, std::function<void(Json&)> then) const;

 private:
  void guarded(FunctionRef<void()> step) const;

  Service& service_;
  Reply reply_;
};

}  // namespace precedent
