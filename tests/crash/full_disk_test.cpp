#include <algorithm>
#include <array>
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

#include "api/input/fields/clock.hpp"
#include "api/service/routes/router.hpp"
#include "engine/base/hash.hpp"
#include "store/maintenance/verify.hpp"
#include "tests/support/catch.hpp"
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
  void fail(std::exception_ptr error) override {
    post([error] { std::rethrow_exception(error); });
  }
  void after(int64_t delay_ms, std::function<void()> job) override {
    if (delay_ms < kSecondMs) soon_.push_back(std::move(job));
  }

  // Lets a second go by.
  void fire_timers() {
    for (const std::function<void()>& job : std::exchange(soon_, {})) job();
  }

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
  std::vector<std::function<void()>> soon_;
};

ServiceConfig with_stripe() {
  ::setenv("PRECEDENT_TEST_SECRET", "whsec_test", 1);
  ServiceConfig config;
  config.webhooks["stripe"] = {.secret_variables = {"PRECEDENT_TEST_SECRET"}, .approve_on_failure = false};
  return config;
}

struct ServiceRig {
  void start(Request request, Reply reply) {
    request.headers.emplace_back("authorization",
                                 "Bearer " + Secrets(scratch / "store", {}).read("admin.key").value_or(""));
    route(service, std::move(request), std::move(reply));
  }
  Response send(Request request) {
    std::optional<Response> response;
    start(std::move(request), [&](Response given) { response = std::move(given); });
    while (!response) loop.turn();
    return response.value_or(Response());
  }

  static Request scoring(size_t number) {
    return {"POST",
            "/v1/score",
            {},
            Json{{"id", number},
                 {"card", number % 3},
                 {"time", 1'735'689'600 + number * 40'000},
                 {"amount", 10 + number * 7 % 50}}
                .dump()};
  }
  Response score(size_t number) { return send(scoring(number)); }

  Response authorise(const std::string& id = "a") {
    const std::string now = std::to_string(now_ms() / kSecondMs);
    const std::string body =
        R"({"type": "issuing_authorization.request", "created": 1735689600, "data": {"object": {"id": ")" + id +
        R"(", "card": "c", "pending_request": {"amount": 1}}}})";
    return send({"POST",
                 "/v1/webhooks/stripe",
                 {{"stripe-signature", "t=" + now + ",v1=" + to_hex(hmac_sha256("whsec_test", now + "." + body))}},
                 body});
  }

  int readiness() { return send({"GET", "/readyz", {}, ""}).status; }

  const Scratch& scratch;
  FaultyDisk& disk;
  HandLoop loop{};
  Service service{with_stripe(), {scratch / "store"}, loop, disk.options()};
};

}  // namespace

TEST_CASE("A full or failing disk gets a 503 or the configured decision, and service resumes by itself",
          "[concurrent]") {
  const FaultyDisk::Fault fault = GENERATE(FaultyDisk::Fault::kNoSpace, FaultyDisk::Fault::kIoError);
  const std::array<Scratch, 2> folders;
  std::array<FaultyDisk, 2> disks;
  ServiceRig sound{folders[0], disks[0]};
  ServiceRig failing{folders[1], disks[1]};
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
  // The charge that fell back gets the same reply again, and is learned with it.
  CHECK(failing.authorise().body == R"({"approved":false})");
  CHECK(failing.service.authorisations().fallbacks().size() == 1);
  failing.loop.fire_timers();
  while (failing.service.authorisations().fallbacks().size() > 0) failing.loop.turn();
  CHECK_THAT(failing.send({"GET", "/v1/charges/a", {}, ""}).body, contains(R"("outcome":"declined")"));
  CHECK(failing.authorise("b").body == R"({"approved":true})");
  CHECK(failing.service.stores().figures().failures == 3);
}

TEST_CASE("A charge that fell back outlasts the process, unless its card is erased", "[concurrent]") {
  const bool erased = GENERATE(false, true);
  const Scratch scratch;
  FaultyDisk disk;
  {
    ServiceRig rig{scratch, disk};
    disk.fail_after(0, FaultyDisk::Fault::kNoSpace);
    CHECK(rig.authorise().body == R"({"approved":false})");
    CHECK(Journal::read(fallback_journal_in(scratch / "store")).size() == 1);
  }
  disk.mend();
  if (erased) {
    StoreFolder folder(scratch / "store");
    DiskStore store(folder, {});
    store.erase({WebhookCharge::decode(Journal::read(fallback_journal_in(folder.path())).at(0)).charge.card},
                {"test", now_ms()});
    store.commit();
  }
  ServiceRig rig{scratch, disk};
  CHECK(rig.authorise().body == R"({"approved":false})");
  while (rig.service.authorisations().fallbacks().size() > 0) rig.loop.turn();
  const Response stored = rig.send({"GET", "/v1/charges/a", {}, ""});
  CHECK((stored.status == 200) == !erased);
  CHECK((stored.body.find(R"("outcome":"declined")") != std::string::npos) == !erased);
}

TEST_CASE("A power cut takes no answered charge, though others were being judged during the commit", "[concurrent]") {
  constexpr size_t kAtOnce = 40;
  for (uint64_t seed = 0; seed < rounds(6); ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Scratch scratch;
    FaultyDisk disk;
    std::vector<size_t> answered;
    size_t refused = 0;
    {
      ServiceRig rig{scratch, disk};
      disk.fail_after(random.between(4, 30));
      for (size_t sent = 0; refused == 0 || answered.size() + refused < sent;) {
        if (refused > 0 || sent - answered.size() == kAtOnce) {
          rig.loop.turn();
          continue;
        }
        rig.start(ServiceRig::scoring(sent), [&, sent](const Response& response) {
          response.status == 200 ? answered.push_back(sent) : static_cast<void>(++refused);
        });
        ++sent;
      }
    }
    disk.lose_power(random);
    StoreFolder folder(scratch / "store");
    DiskStore store(folder, {});
    REQUIRE_FALSE(answered.empty());
    CHECK(std::ranges::all_of(answered, [&](size_t number) { return store.find(std::to_string(number)).has_value(); }));
    CHECK(verify(scratch / "store").faults.empty());
  }
}

}  // namespace precedent::test
