#include "api/service/kafka/options.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/input/config/section.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/recall/partition.hpp"

namespace precedent {
namespace {

void check_topic_name(const std::string& name, std::string_view setting) {
  constexpr size_t kLongestName = 249;
  const auto is_allowed = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '_' || c == '-';
  };
  if (!name.empty() && name.size() <= kLongestName && name != "." && name != ".." &&
      std::ranges::all_of(name, is_allowed))
    return;
  throw InputError(fmt::format("{}: a topic's name has 1 to {} letters, digits, dots, hyphens and underscores", setting,
                               kLongestName));
}

}  // namespace

std::vector<size_t> KafkaOptions::held() const {
  if (hold.empty()) return std::views::iota(size_t{0}, partitions) | std::ranges::to<std::vector>();
  const auto number = [&](std::string_view text) {
    const double value = all_digits(trim(text)) ? plain_number(trim(text)).value_or(-1) : -1;
    if (value >= 0 && value < static_cast<double>(partitions)) return static_cast<size_t>(value);
    throw InputError(
        fmt::format("--hold: with --partitions {}, give numbers from 0 to {}, or ranges of them, with commas between",
                    partitions, partitions - 1));
  };
  std::set<size_t> numbers;
  for (const std::string_view range : split(hold, ",")) {
    const size_t dash = range.find('-');
    const size_t first = number(range.substr(0, dash));
    const size_t last = dash == std::string_view::npos ? first : number(range.substr(dash + 1));
    numbers.insert_range(std::views::iota(std::min(first, last), std::max(first, last) + 1));
  }
  if (numbers.empty()) throw InputError("--hold: names no partition");
  return {std::from_range, numbers};
}

void KafkaOptions::check() const {
  if (!is_on()) {
    if (answers_topic.empty() && charges_topic.empty() && snapshots.empty() && topic == KafkaOptions().topic &&
        partitions == 1 && hold.empty())
      return;
    throw InputError(
        "topics, partitions and snapshots are a cluster's. Name its brokers with --kafka, or in kafka.brokers");
  }
  for (const std::string_view broker : split(brokers, ",")) {
    const size_t colon = broker.rfind(':');
    if (colon == 0 || colon == std::string_view::npos || !all_digits(trim(broker.substr(colon + 1))))
      throw InputError("--kafka: write each broker as HOST:PORT, with commas between them");
  }
  check_topic_name(topic, "--topic");
  static_cast<void>(held());
  if (partitions > 1) {
    check_topic_name(replies_topic(), "--topic, with .replies after it");
    if (answers_topic == replies_topic() || charges_topic == replies_topic())
      throw InputError(fmt::format("the nodes need the topic {} for themselves", replies_topic()));
  }
  if (!answers_topic.empty()) check_topic_name(answers_topic, "kafka.answers_topic");
  if (!charges_topic.empty()) check_topic_name(charges_topic, "kafka.charges_topic");
  if (answers_topic == topic || charges_topic == topic || (!answers_topic.empty() && answers_topic == charges_topic))
    throw InputError("the log, kafka.answers_topic and kafka.charges_topic must each have a topic of its own");
  if (!snapshots.empty() && 2 * snapshot_ms > retention_ms)
    throw InputError("kafka.snapshot_interval must be at most half of kafka.retention, or the log would expire first");
}

KafkaOptions read_kafka(Section section) {
  constexpr std::array<std::string_view, 3> kMechanisms{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"};
  KafkaOptions kafka;
  section.read("brokers", kafka.brokers);
  section.read("topic", kafka.topic);
  section.read("partitions", kafka.partitions, 1, Partition::kMost);
  section.read("hold", kafka.hold);
  section.read_duration("timeout", kafka.timeout_ms, 100);
  section.read_duration("retention", kafka.retention_ms, kMinuteMs);
  kafka.snapshots = section.path("snapshots");
  kafka.snapshot_ms = std::min(kafka.snapshot_ms, kafka.retention_ms / 2);
  section.read_duration("snapshot_interval", kafka.snapshot_ms, kSecondMs);
  section.read("answers_topic", kafka.answers_topic);
  section.read("charges_topic", kafka.charges_topic);
  kafka.tls_ca = section.path("tls_ca");
  kafka.tls_certificate = section.path("tls_certificate");
  kafka.tls_key = section.path("tls_key");
  const bool has_tls_files = !kafka.tls_ca.empty() || !kafka.tls_certificate.empty();
  kafka.tls = has_tls_files;
  section.read("tls", kafka.tls);
  if (const std::optional<size_t> mechanism = section.choice("sasl_mechanism", kMechanisms))
    kafka.sasl_mechanism = kMechanisms.at(*mechanism);
  section.read("sasl_username", kafka.sasl_username);
  section.finish();
  if (kafka.timeout_ms > kMinuteMs) section.fail("timeout", "must be at most a minute");
  if (has_tls_files && !kafka.tls) section.fail("tls", "is false, so the certificates would not be used");
  if (kafka.tls_certificate.empty() != kafka.tls_key.empty())
    section.fail(kafka.tls_key.empty() ? "tls_key" : "tls_certificate", "is needed too");
  if (kafka.sasl_mechanism.empty() != kafka.sasl_username.empty())
    section.fail(kafka.sasl_username.empty() ? "sasl_username" : "sasl_mechanism", "is needed too");
  return kafka;
}

SharedSettings shared_settings(const Config& config, const KafkaOptions& kafka) {
  const Settings& settings = config.settings;
  std::string attributes;
  for (const AttributeSpec& spec : settings.attributes) {
    attributes += fmt::format("{} {} {} {} {} {} {} {}\n", spec.name, static_cast<int>(spec.kind), spec.hashed,
                              spec.personal, spec.higher_is_riskier, fmt::join(spec.risky, "\t"),
                              fmt::join(spec.safe, "\t"), fmt::join(spec.card_present, "\t"));
  }
  std::string currencies = settings.currencies.base;
  for (const auto& [code, rate] : settings.currencies.rates) currencies += fmt::format(" {} {}", code, rate);
  Settings apart_from_encoder = settings;
  apart_from_encoder.encoder = {};
  return {{"[encoder]", settings.encoder.fingerprint()},
          {"[memory] or [score]", apart_from_encoder.fingerprint()},
          {"[[attribute]]", fingerprint_of(attributes)},
          {"[currency]", fingerprint_of(currencies)},
          {"input.label_delay", std::to_string(settings.label_delay_ms)},
          {"input.timezone", config.input.time.zone.name()},
          {"store.retention", std::to_string(settings.limits.retention_ms.value_or(0))},
          {"memory.max_charges", std::to_string(settings.limits.max_charges.value_or(0))},
          {"--partitions", std::to_string(kafka.partitions)},
          {"store.graph_from", std::to_string(config.store.graph_from)}};
}

void check_shared_settings(const SharedSettings& own, const SharedSettings& clusters) {
  std::vector<std::string> differing;
  for (const auto& [name, fingerprint] : clusters) {
    if (!own.contains(name) || own.at(name) != fingerprint) differing.push_back(name);
  }
  if (differing.empty()) return;
  throw InputError(
      fmt::format("this node's settings differ from its cluster's in {}, so it would give other answers. Give it the "
                  "configuration that the others have",
                  fmt::join(differing, ", ")));
}

}  // namespace precedent
