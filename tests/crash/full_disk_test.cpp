#include <catch2/catch.hpp>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>
#include "api/fields/clock.hpp"
#include "api/routes/router.hpp"
#include "engine/base/hash.hpp"
#include "tests/support/faulty_disk.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {
namespace {

// A loop that the test turns by hand.
class HandLoop final : public Loop {
 public:
  void post(std::function<void()> job) override {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    wake_.notify_one();
  }
  void after(int64_t /*delay_ms*/, std::function<void()> /*job*/) override {}

  void turn() {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return !jobs_.empty(); });
    const std::vector<std::function<void()>> jobs = std::exchange(jobs_, {});
    lock.unlock();
    for (const std::function<void()>& job : jobs) job();
  }

 private:
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::function<void()>> jobs_;
};

Config with_stripe() {
  ::setenv("PRECEDENT_TEST_SECRET", "whsec_test", 1);
  Config config;
  config.server.stripe = {.secret_variables = {"PRECEDENT_TEST_SECRET"}, .approve_on_failure = false};
  return config;
}

struct ServiceRig {
  Response send(Request request) {
    request.headers.emplace_back("authorization",
                                 "Bearer " + Secrets(scratch / "store", {}).read("admin.key").value_or(""));
    std::optional<Response> response;
    route(service, std::move(request), [&](Response given) { response = std::move(given); });
    while (!response) loop.turn();
    return response.value_or(Response());
  }

  Response score(size_t number) {
    return send({"POST",
                 "/v1/score",
                 {},
                 Json{{"id", number},
                      {"card", number % 3},
                      {"time", 1'735'689'600 + number * 40'000},
                      {"amount", 10 + number * 7 % 50}}
                     .dump()});
  }

  Response authorise() {
    const std::string now = std::to_string(now_ms() / kSecondMs);
    const std::string body =
        R"({"type": "issuing_authorization.request", "created": 1735689600, "data": {"object": {"id": "a", "card": "c", "pending_request": {"amount": 1}}}})";
    return send({"POST",
                 "/v1/webhooks/stripe",
                 {{"stripe-signature", "t=" + now + ",v1=" + to_hex(hmac_sha256("whsec_test", now + "." + body))}},
                 body});
  }

  int readiness() { return send({"GET", "/readyz", {}, ""}).status; }

  Scratch scratch;
  FaultyDisk disk;
  HandLoop loop;
  Service service{with_stripe(), {scratch / "store"}, loop, disk.options()};
};

}  // namespace

TEST_CASE("A full or failing disk gets a 503 or the configured decision, and service resumes by itself",
          "[concurrent]") {
  const FaultyDisk::Fault fault = GENERATE(FaultyDisk::Fault::kNoSpace, FaultyDisk::Fault::kIoError);
  ServiceRig sound;
  ServiceRig failing;
  for (size_t number = 0; number < 90; ++number) {
    if (number % 30 == 10) {
      // First the write fails, and then only its sync.
      failing.disk.fail_after(number == 40 ? 1 : 0, fault);
      CHECK(failing.score(number).status == 503);
      CHECK(failing.readiness() == 503);
      CHECK(failing.authorise().body == R"({"approved":false})");
      failing.disk.mend();
      for (int wait = 0; wait < 1000 && failing.readiness() != 200; ++wait)
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    const Response response = failing.score(number);
    REQUIRE(response.status == 200);
    CHECK(response.body == sound.score(number).body);
  }
  CHECK(failing.authorise().body == R"({"approved":true})");
  CHECK(failing.service.writer().figures().failures == 3);
}

}  // namespace precedent::test
