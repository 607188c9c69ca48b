#include "api/service/http/log.hpp"

#include <array>
#include <atomic>
#include <climits>
#include <memory>

#include <nlohmann/json.hpp>
#include <poll.h>
#include <spdlog/async.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "api/input/fields/clock.hpp"

namespace precedent {
namespace {

// spdlog's own sink would block on a full pipe, and its thread could then never be joined.
class StandardErrorSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  void give_up_at(int64_t time_ms) { give_up_ms_ = time_ms; }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {  // NOLINT(readability-identifier-naming)
    constexpr int kLookMs = 50;
    for (std::string_view rest(message.payload.data(), message.payload.size());
         !rest.empty() && now_ms() < give_up_ms_;) {
      if (pollfd errors{STDERR_FILENO, POLLOUT, 0}; ::poll(&errors, 1, kLookMs) <= 0) continue;
      // A pipe that has any room takes this much whole.
      const ssize_t written = ::write(STDERR_FILENO, rest.data(), std::min<size_t>(rest.size(), PIPE_BUF));
      if (written < 0 && errno != EINTR && errno != EAGAIN) return;
      rest.remove_prefix(static_cast<size_t>(std::max<ssize_t>(written, 0)));
    }
  }

  void flush_() override {}  // NOLINT(readability-identifier-naming)

  std::atomic<int64_t> give_up_ms_ = kDistantFutureMs;
};

// Changed only while no other thread logs.
struct Log {
  std::shared_ptr<StandardErrorSink> sink = std::make_shared<StandardErrorSink>();

  std::shared_ptr<spdlog::logger> logger = std::make_shared<spdlog::logger>("precedent", sink);
};

Log& the_log() {
  static Log log;
  return log;
}

}  // namespace

Logging::Logging() {
  constexpr size_t kMostWaitingLines = 8192;
  Log& log = the_log();
  spdlog::init_thread_pool(kMostWaitingLines, 1);

  log.logger = std::make_shared<spdlog::async_logger>("precedent", log.sink, spdlog::thread_pool(),
                                                      spdlog::async_overflow_policy::overrun_oldest);
}

Logging::~Logging() {
  the_log().sink->give_up_at(now_ms() + kSecondMs);
  the_log() = {};
  spdlog::shutdown();
}

uint64_t dropped_log_lines() {
  const auto writer = spdlog::thread_pool();
  return writer ? writer->overrun_counter() : 0;
}

void log_event(Level level, std::string_view event, const Json& fields) {
  constexpr std::array<std::string_view, 3> kLevels{"info", "warning", "error"};
  Json line{{"time", to_iso(now_ms())}, {"level", kLevels.at(static_cast<size_t>(level))}, {"event", event}};
  line.update(fields);
  the_log().logger->log(spdlog::level::info, to_text(line) + "\n");
}

}  // namespace precedent
