#include <fmt/format.h>

#include "api/cli/common.hpp"
#include "api/input/config/model_file.hpp"
#include "api/service/kafka/held_stores.hpp"
#include "api/service/kafka/seeding.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {

void run_seed(const Arguments& arguments) {
  ServiceConfig config = configure(arguments);
  const KafkaOptions& kafka = config.kafka;
  kafka.check();
  if (!kafka.is_on()) throw InputError("name the brokers with --kafka, or in kafka.brokers");
  if ((kafka.partitions > 1) == arguments.out.empty())
    throw InputError(arguments.out.empty()
                         ? "name a new folder for the partitions with --out"
                         : "--out is for more than one partition. With one, the store itself becomes a replica");
  const std::shared_ptr<const Model> model = load_model(arguments.model, config.settings);
  if (kafka.partitions > 1) {
    seed_partitions(arguments.store, arguments.out, config, kafka, model, arguments.forget_spellings);
    print_result(
        fmt::format("{} has the {} partitions of the cluster in {}. ", arguments.out, kafka.partitions, kafka.topic));
    print_result(kafka.snapshots.empty() ? "Give each node a copy of those that it holds.\n"
                                         : "Nodes start from their snapshots, given the same --snapshots.\n");
    print_result(fmt::format("No erasure will reach {}, so delete it once the cluster runs.\n", arguments.store));
  } else {
    const std::optional<std::filesystem::path> snapshot = seed_cluster(arguments.store, config, kafka);
    print_result(fmt::format("{} is the first replica of the cluster in {}. ", arguments.store, kafka.topic));
    print_result(snapshot ? fmt::format("Other nodes start from {}, given the same --snapshots.\n", snapshot->string())
                          : "Give each other node a copy, with `precedent backup` and `precedent restore`.\n");
  }
  print_result("Every node needs its hashing key, in PRECEDENT_HASH_KEY.\n");
}

void run_detach(const Arguments& arguments) {
  const bool has_partitions = !partitions_in(arguments.store).empty();
  if (has_partitions == arguments.out.empty()) {
    throw InputError(has_partitions ? "name a new folder for the joined store with --out"
                                    : fmt::format("--out is for joining partitions, and {} has none", arguments.store));
  }
  if (has_partitions) {
    const size_t charges = join_partitions(arguments.store, arguments.out, arguments.discard_answers);
    return print_result(
        fmt::format("{} is an ordinary store, with {}. It needs the cluster's hashing key, in PRECEDENT_HASH_KEY.\n",
                    arguments.out, counted(charges, "charge")));
  }
  const uint64_t records = detach_store(arguments.store, configure(arguments), arguments.discard_answers);
  print_result(fmt::format("{} is an ordinary store now. It has the first {} of its log, and none after them.\n",
                           arguments.store, counted(records, "record")));
}

}  // namespace precedent
