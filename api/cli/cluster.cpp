#include <fmt/format.h>

#include "api/cli/common.hpp"
#include "api/input/config/model_file.hpp"
#include "api/service/kafka/membership.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {

void run_seed(const Arguments& arguments) {
  ServiceConfig config = configure(arguments);
  config.kafka.check();
  if (!config.kafka.is_on()) throw InputError("name the brokers with --kafka, or in kafka.brokers");
  load_model(arguments.model, config.settings);
  const std::optional<std::filesystem::path> snapshot = seed_cluster(arguments.store, config, config.kafka);
  print_result(fmt::format("{} is the first replica of the cluster in {}. ", arguments.store, config.kafka.topic));
  print_result(snapshot ? fmt::format("Other nodes start from {}, given the same --snapshots.\n", snapshot->string())
                        : "Give each other node a copy, with `precedent backup` and `precedent restore`.\n");
  print_result("Every node needs its hashing key, in PRECEDENT_HASH_KEY.\n");
}

void run_detach(const Arguments& arguments) {
  const ReplicaState state = detach_store(arguments.store, configure(arguments));
  print_result(fmt::format("{} is an ordinary store now. It has the first {} of its log, and none after them.\n",
                           arguments.store, counted(state.position, "record")));
  if (state.outbox_next > state.outbox_published) {
    print_note(
        fmt::format("No heartbeat had yet confirmed that its last {} reached their topic. They did if it was stopped "
                    "with SIGTERM while it was ready.\n",
                    counted(state.outbox_next - state.outbox_published, "answer")));
  }
}

}  // namespace precedent
