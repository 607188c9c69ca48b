#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "api/input/config/config.hpp"
#include "engine/base/units.hpp"
#include "store/disk/replica_state.hpp"

namespace precedent {

// docs/cluster.md describes each setting.
struct KafkaOptions {
  static constexpr size_t kMaxRecordBytes = size_t{32} << 20;  // Room for two large models.

  std::string brokers;  // Empty outside a cluster.
  std::string topic = "precedent";
  size_t partitions = 1;
  std::string hold;  // Such as "0,4-7". Empty for all.
  int64_t timeout_ms = 2 * kSecondMs;
  int64_t retention_ms = 7 * kDayMs;
  std::filesystem::path snapshots;
  int64_t snapshot_ms = kDayMs;
  std::string answers_topic;
  std::string charges_topic;

  bool tls = false;
  std::filesystem::path tls_ca;
  std::filesystem::path tls_certificate;
  std::filesystem::path tls_key;
  std::string sasl_mechanism;
  std::string sasl_username;

  bool is_on() const { return !brokers.empty(); }
  std::string replies_topic() const { return topic + ".replies"; }
  // The partitions that this node holds, in order. Throws InputError.
  std::vector<size_t> held() const;
  // Once the command line has had its say. Throws InputError.
  void check() const;
};

KafkaOptions read_kafka(Section section);

// The configuration's text must have been centred on its model's means.
SharedSettings shared_settings(const Config& config, const KafkaOptions& kafka);
// Throws InputError, naming those that differ.
void check_shared_settings(const SharedSettings& own, const SharedSettings& clusters);

}  // namespace precedent
