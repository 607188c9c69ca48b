#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <fmt/format.h>

#include "bench/traffic.hpp"

namespace precedent::bench {
namespace {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;
using Error = boost::system::error_code;

struct Plan {
  uint16_t port;
  double seconds;
  uint64_t cards;
  double rate;        // Zero sends on each connection as soon as it is answered.
  uint64_t sent;      // By earlier runs, whose charges' times this one's follow.
  double busy_share;  // Of the charges, which go to card 0.
};

// In an open loop a request's latency runs from when it was due, so a stall counts against all that it held up.
class Load {
 public:
  explicit Load(const Plan& plan) : plan_(plan), random_(std::random_device()()) {
    for (size_t i = 0; i < kConnections; ++i) {
      Client& client = clients_.emplace_back(asio::ip::tcp::socket(context_));
      client.socket.connect({asio::ip::address_v4::loopback(), plan.port});
      client.socket.set_option(asio::ip::tcp::no_delay(true));
      idle_.push_back(&client);
    }
  }

  void run() {
    due_ = Clock::now();
    end_ = due_ + span_of(plan_.seconds);
    dispatch();
    context_.run();
    std::ranges::sort(latencies_);
    const auto at = [&](double share) {
      return latencies_.at(static_cast<size_t>(share * static_cast<double>(latencies_.size())));
    };
    fmt::print(R"({{"rate": {}, "p50_ms": {}, "p99_ms": {}, "answers": {}, "failures": {}}})",
               static_cast<double>(latencies_.size()) / plan_.seconds, at(0.5), at(0.99), latencies_.size(), failures_);
  }

 private:
  static constexpr size_t kConnections = 64;

  struct Client {
    explicit Client(asio::ip::tcp::socket connected) : socket(std::move(connected)) {}

    asio::ip::tcp::socket socket;
    Clock::time_point since;
    std::array<char, 8192> reply{};
    size_t received = 0;
  };

  static Clock::duration span_of(double seconds) {
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  }

  void dispatch() {
    for (Clock::time_point now = Clock::now(); !idle_.empty() && due_ <= now && now < end_; idle_.pop_back()) {
      send(*idle_.back(),
           plan_.rate > 0 ? std::exchange(due_, due_ + span_of(random_.exponential(1 / plan_.rate))) : now);
    }
    if (plan_.rate == 0 || idle_.empty() || Clock::now() >= end_ || std::exchange(waiting_, true)) return;
    timer_.expires_at(due_);
    timer_.async_wait([this](Error /*error*/) {
      waiting_ = false;
      dispatch();
    });
  }

  // Each card is charged about twice a day, from the day after those of scale_fill.
  void send(Client& client, Clock::time_point since) {
    const uint64_t card = random_.chance(plan_.busy_share) ? 0 : random_.below(plan_.cards);
    const Charge charge = sparkov_like(
        random_, card, kStartMs + 50 * kDayMs + static_cast<int64_t>(plan_.sent++ * kDayMs / (2 * plan_.cards)));
    const Place place = charge.place.value_or(Place());
    const std::string body = fmt::format(
        R"({{"id":"{}","card":"{}","time":{},"amount":{},"merchant":"{}","category":"{}","lat":{},"lon":{}}})",
        charge.id, card, charge.time.unix_ms / kSecondMs, charge.amount.text(), charge.merchant, charge.category,
        place.lat / Place::kPerDegree, place.lon / Place::kPerDegree);
    asio::write(
        client.socket,
        asio::buffer(fmt::format(
            "POST /v1/score HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer bench\r\nContent-Length: {}\r\n\r\n{}",
            body.size(), body)));
    client.since = since;
    client.received = 0;
    receive(client);
  }

  void receive(Client& client) {
    client.socket.async_read_some(
        asio::buffer(client.reply) + client.received, [this, &client](Error error, size_t bytes) {
          if (error) throw boost::system::system_error(error);
          const std::string_view reply(client.reply.data(), client.received += bytes);
          constexpr std::string_view kLength = "Content-Length: ";
          const size_t head = reply.find("\r\n\r\n");
          if (head == std::string_view::npos ||
              reply.size() < head + 4 + std::strtoul(reply.data() + reply.find(kLength) + kLength.size(), nullptr, 10))
            return receive(client);
          failures_ += static_cast<size_t>(!reply.starts_with("HTTP/1.1 200"));
          latencies_.push_back(std::chrono::duration<double, std::milli>(Clock::now() - client.since).count());
          idle_.push_back(&client);
          dispatch();
        });
  }

  Plan plan_;
  Random random_;
  asio::io_context context_{1};
  asio::steady_timer timer_{context_};
  std::deque<Client> clients_;
  std::vector<Client*> idle_;
  Clock::time_point due_;
  Clock::time_point end_;
  bool waiting_ = false;

  size_t failures_ = 0;
  std::vector<double> latencies_;
};

}  // namespace

}  // namespace precedent::bench

// load PORT SECONDS CARDS RATE SENT BUSY_SHARE: sends charges to a server on loopback, and prints its rate and latency.
int main(int count, char** words) {
  if (count != 7) return 2;
  precedent::bench::Load({static_cast<uint16_t>(std::stoi(words[1])), std::stod(words[2]), std::stoull(words[3]),
                          std::stod(words[4]), std::stoull(words[5]), std::stod(words[6])})
      .run();
}
