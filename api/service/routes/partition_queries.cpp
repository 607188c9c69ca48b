#include "api/service/routes/partition_queries.hpp"

#include <memory>
#include <optional>
#include <utility>

#include <nlohmann/json.hpp>

#include "api/service/forms/queries.hpp"

namespace precedent {

void PartitionQueries::guarded(FunctionRef<void()> step) const {
  try {
    step();
  } catch (...) {
    reply(Problem::from_current_exception().response());
  }
}

void PartitionQueries::ask_all(const Json& query, std::function<void(std::vector<Json>&)> then) const {
  struct State {
    std::vector<Json> answers;
    size_t awaited;  // Zero once the request has its reply.
    std::function<void(std::vector<Json>&)> then;
  };
  const size_t count = service_.config().kafka.partitions;
  const auto state = std::make_shared<State>(std::vector<Json>(count), count, std::move(then));
  for (size_t partition = 0; partition < count; ++partition) {
    service_.ask(partition, query, [*this, state, partition](Json answer) {
      if (state->awaited == 0) return;
      if (const std::optional<Response> failure = failure_of(answer)) {
        state->awaited = 0;
        return reply(*failure);
      }
      state->answers[partition] = std::move(answer);
      if (--state->awaited == 0) guarded([&] { state->then(state->answers); });
    });
  }
}

void PartitionQueries::ask_any(const Json& query, std::function<void(Json&)> then) const {
  service_.ask(service_.stores().first().partition, query, [*this, then = std::move(then)](Json answer) {
    const std::optional<Response> failure = failure_of(answer);
    failure ? reply(*failure) : guarded([&] { then(answer); });
  });
}

void PartitionQueries::find(const Json& query, std::function<void(Json&)> then) const {
  struct State {
    size_t awaited;  // Zero once the request has its reply.
    std::function<void(Json&)> then;
    std::optional<Response> failure{};
  };
  const size_t count = service_.config().kafka.partitions;
  const auto state = std::make_shared<State>(count, std::move(then));
  for (size_t partition = 0; partition < count; ++partition) {
    service_.ask(partition, query, [*this, state](Json answer) {
      if (state->awaited == 0) return;
      const std::optional<Response> failure = failure_of(answer);
      if (failure) state->failure = failure;
      const bool is_found = !failure && !answer.is_null();
      state->awaited = is_found ? 0 : state->awaited - 1;
      if (state->awaited > 0) return;
      !is_found && state->failure ? reply(*state->failure) : guarded([&] { state->then(answer); });
    });
  }
}

}  // namespace precedent
