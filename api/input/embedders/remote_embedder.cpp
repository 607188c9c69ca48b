#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <curl/curl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/input/embedders/embedder.hpp"
#include "api/input/embedders/embedding_cache.hpp"
#include "api/input/fields/json.hpp"
#include "api/input/fields/names.hpp"
#include "engine/base/errors.hpp"
#include "engine/encode/blocks.hpp"
#include "store/disk/secrets.hpp"

namespace precedent {
namespace {

struct Attempt {
  long status = 0;  // Zero if no reply came.
  std::string body;
  std::string failure;
  int64_t retry_after_ms = 0;

  bool may_pass() const { return status == 0 || status == 408 || status == 429 || status >= 500; }
};

size_t collect_reply(const char* bytes, size_t /*one*/, size_t count, void* body) {
  constexpr size_t kMaxReplyBytes = size_t{256} << 20;
  return static_cast<std::string*>(body)->append(bytes, count).size() <= kMaxReplyBytes ? count : 0;
}

class RemoteEmbedder final : public Embedder {
 public:
  explicit RemoteEmbedder(const EmbedderOptions& options)
      : options_(options), cache_(options.cache, options.model), dimension_(options.dimension) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
  }

  std::string name() const override { return options_.model; }

  Matrix embed(std::span<const std::string> texts, RetryPolicy retry) override {
    std::map<std::string_view, std::vector<float>> found;
    std::vector<std::string_view> missing;
    for (const std::string& text : texts) {
      if (text.empty() || found.contains(text)) continue;
      const std::vector<float>& cached = found[text] = cache_.find(text);
      cached.empty() ? missing.push_back(text) : check_dimension(cached.size());
    }
    for (size_t start = 0; start < missing.size(); start += options_.batch) {
      const auto batch = std::span(missing).subspan(start, std::min(options_.batch, missing.size() - start));
      std::vector<std::vector<float>> embeddings = read_reply(ask(batch, retry), batch.size());
      for (size_t i = 0; i < batch.size(); ++i) cache_.keep(batch[i], found[batch[i]] = std::move(embeddings[i]));
    }
    Matrix rows{std::max<size_t>(dimension_, 1)};
    rows.cells.resize(texts.size() * rows.columns);
    for (size_t i = 0; i < texts.size(); ++i) std::ranges::copy(found[texts[i]], rows.row(i).begin());
    return rows;
  }

 private:
  // The URL is left out, because some carry a key.
  [[noreturn]] void fail(std::string_view cause) const {
    throw std::runtime_error(fmt::format("the embedder for {} {}", options_.model, cause));
  }

  void check_dimension(size_t size) {
    size_t expected = 0;
    if (size == 0 || size > EncoderSpec::kMaxDimension)
      fail(fmt::format("gave {} components, and the limit is 1 to {}", size, EncoderSpec::kMaxDimension));
    if (!dimension_.compare_exchange_strong(expected, size) && expected != size)
      fail(fmt::format("gave {} components where {} were expected", size, expected));
  }

  Attempt post(const std::string& body) const {
    // A handle keeps its connection open, and serves one thread.
    thread_local const std::unique_ptr<CURL, void (*)(CURL*)> kept(curl_easy_init(), curl_easy_cleanup);
    CURL* curl = kept.get();
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
        curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
    Attempt attempt;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, options_.url.c_str());
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, curl_slist_append(headers.get(), "Expect:"));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(options_.timeout_ms));
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &attempt.body);
    // A proxy from the environment must not be sent what was meant to stay on this machine.
    curl_easy_setopt(
        curl, CURLOPT_NOPROXY,
        ("localhost,127.0.0.1,::1," + environment("no_proxy").value_or(environment("NO_PROXY").value_or(""))).c_str());
    if (const std::optional<std::string> key = environment(options_.key_variable)) {
      curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, key->c_str());
    }
    if (const CURLcode result = curl_easy_perform(curl); result != CURLE_OK) {
      attempt.failure = fmt::format("did not answer: {}", curl_easy_strerror(result));
      return attempt;
    }
    curl_off_t seconds = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &attempt.status);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
    attempt.retry_after_ms = std::clamp<int64_t>(seconds, 0, kDayMs / kSecondMs) * kSecondMs;
    if (attempt.status != 200)
      attempt.failure = fmt::format("answered {}: {}", attempt.status, printable(attempt.body, 200));
    return attempt;
  }

  std::string ask(std::span<const std::string_view> texts, RetryPolicy retry) {
    constexpr int64_t kFirstPauseMs = 250;
    constexpr int64_t kLongestPauseMs = 5 * kMinuteMs;
    if (retry == RetryPolicy::kOneTry && now_ms() < resting_until_ms_) fail("asked to be left alone for now");
    const std::string body = Json{{"model", options_.model}, {"input", std::vector(texts.begin(), texts.end())}}.dump();
    for (size_t tries = 0;; ++tries) {
      Attempt attempt = post(body);
      if (attempt.failure.empty()) return std::move(attempt.body);
      resting_until_ms_ = now_ms() + std::min(attempt.retry_after_ms, kLongestPauseMs);
      if (retry == RetryPolicy::kOneTry || tries == options_.retries || !attempt.may_pass() ||
          attempt.retry_after_ms > kLongestPauseMs)
        fail(attempt.failure);
      std::this_thread::sleep_for(
          std::chrono::milliseconds(std::max(attempt.retry_after_ms, std::min(kFirstPauseMs << tries, kMinuteMs))));
    }
  }

  std::vector<std::vector<float>> read_reply(const std::string& body, size_t count) {
    std::vector<std::vector<float>> embeddings(count);
    try {
      const Json reply = parse_json(body);
      for (const Json& item : reply.at("data")) {
        // A server that writes protocol buffers as JSON leaves out a zero.
        const size_t index = item.value("index", size_t{0});
        if (index >= count || !embeddings[index].empty()) fail("gave an index twice, or one that was not asked for");
        item.at("embedding").get_to(embeddings[index]);
        check_dimension(embeddings[index].size());
        if (!std::ranges::all_of(embeddings[index], [](float x) { return std::isfinite(x); }))
          fail("gave a number that is not finite");
        normalise(embeddings[index]);
      }
    } catch (const InputError& error) {
      fail(fmt::format("gave a reply that cannot be read: {}", error.what()));
    } catch (const Json::exception&) {
      fail("gave a reply that is not a list of embeddings. Does the URL end in /v1/embeddings?");
    }
    if (std::ranges::any_of(embeddings, &std::vector<float>::empty)) fail("left a text out of its reply");
    return embeddings;
  }

  EmbedderOptions options_;
  EmbeddingCache cache_;
  std::atomic<size_t> dimension_;
  std::atomic<int64_t> resting_until_ms_ = 0;
};

}  // namespace

std::unique_ptr<Embedder> remote_embedder(const EmbedderOptions& options) {
  return std::make_unique<RemoteEmbedder>(options);
}

}  // namespace precedent
