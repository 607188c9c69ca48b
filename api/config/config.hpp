#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/fields/number.hpp"
#include "api/fields/time.hpp"
#include "engine/calibrate/calibrate.hpp"
#include "engine/decide/policy.hpp"
#include "engine/settings.hpp"
#include "store/options.hpp"

namespace precedent {

// How files are read. Whatever is unsettled here is settled from each file.
struct InputOptions {
  std::string encoding = "utf-8";
  std::optional<char> separator;
  std::map<std::string, std::vector<std::string>> columns;  // From a field to the columns that make it up.
  DecimalMark decimal_mark = DecimalMark::kUnsettled;
  int minor_digits = 0;
  std::optional<bool> spending_is_negative;
  TimeStyle time;
  std::optional<int64_t> label_delay_ms;
};

// A server that speaks the /v1/embeddings protocol. Without a URL, no text leaves the machine.
struct EmbedderOptions {
  std::string url;
  std::string model;
  std::string key_variable = "PRECEDENT_EMBEDDER_KEY";
  size_t dimension = 0;  // Zero takes that of the first reply.
  size_t batch = 32;
  size_t retries = 4;
  int64_t timeout_ms = kMinuteMs;
  int64_t deadline_ms = 200;    // How long `serve` holds a charge for it.
  std::filesystem::path cache;  // Empty for the user's cache folder.
};

// A processor's webhook, whose reply is the authorisation itself.
struct WebhookOptions {
  std::vector<std::string> secret_variables;  // Names of environment variables. Two overlap while one is rotated.
  bool approve_review = true;
  bool approve_on_failure = true;
  int64_t deadline_ms = 1500;
  int64_t max_age_ms = 5 * kMinuteMs;
};

struct ServerOptions {
  std::filesystem::path tls_certificate;
  std::filesystem::path tls_key;
  bool behind_tls_proxy = false;
  size_t max_body_bytes = size_t{1} << 20;
  size_t max_batch = 1000;
  size_t max_connections = 1024;
  size_t max_queue = 8192;
  int64_t idle_ms = 60 * kSecondMs;
  int64_t request_ms = 10 * kSecondMs;
  int64_t purge_ms = kHourMs;
  std::optional<WebhookOptions> stripe;
  std::optional<WebhookOptions> lithic;
};

// docs/configuration.md describes every setting.
struct Config {
  Settings settings;
  Policy policy;
  Budgets budgets;
  StoreOptions store;
  std::filesystem::path secrets;
  InputOptions input;
  EmbedderOptions embedder;
  ServerOptions server;
  std::string text;  // The file, as it was read.
};

// These throw InputError, naming file, line and key. An empty path gives the defaults.
Config load_config(const std::filesystem::path& path);
Config parse_config(std::string_view text, const std::filesystem::path& path);

// The settings, other than rules, in which the texts of two good configurations differ.
std::vector<std::string> changed_settings(std::string_view one, std::string_view other);

// The encoder's and the memory's settings, as TOML that `parse_config` reads.
std::string encoder_toml(const EncoderSpec& encoder);

// A configuration's text with its encoder, neighbours and sharpness replaced by these.
std::string retuned_toml(std::string_view original, const Settings& settings);

std::string toml_string(std::string_view text);

}  // namespace precedent
