// Produces records of a charge's size to an empty topic, consumes them, and prints the latency of the round trip.
//
//   bare_round_trip BROKERS TOPIC SECONDS RATE
#include <algorithm>
#include <chrono>
#include <iostream>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <librdkafka/rdkafka.h>

namespace {

using Clock = std::chrono::steady_clock;
using Client = std::unique_ptr<rd_kafka_t, decltype(&rd_kafka_destroy)>;
using Topic = std::unique_ptr<rd_kafka_topic_t, decltype(&rd_kafka_topic_destroy)>;
using Message = std::unique_ptr<rd_kafka_message_t, decltype(&rd_kafka_message_destroy)>;

constexpr size_t kRecordBytes = 256;
constexpr int kPatienceMs = 30'000;

Client client_of(rd_kafka_type_t type, const char* brokers, std::vector<std::pair<const char*, const char*>> settings) {
  settings.insert(settings.end(), {{"bootstrap.servers", brokers}, {"socket.nagle.disable", "true"}});
  std::string error(512, '\0');
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  for (const auto& [name, value] : settings) {
    if (rd_kafka_conf_set(conf, name, value, error.data(), error.size()) != RD_KAFKA_CONF_OK)
      throw std::runtime_error(error);
  }
  Client client(rd_kafka_new(type, conf, error.data(), error.size()), rd_kafka_destroy);
  if (!client) throw std::runtime_error(error);
  return client;
}

Topic topic_of(const Client& client, const char* name) {
  Topic topic(rd_kafka_topic_new(client.get(), name, nullptr), rd_kafka_topic_destroy);
  if (!topic) throw std::runtime_error(rd_kafka_err2str(rd_kafka_last_error()));
  return topic;
}

void send_record(const Topic& topic) {
  std::string record(kRecordBytes, 'x');
  const std::string now = std::to_string(Clock::now().time_since_epoch().count());
  record.replace(0, now.size(), now);
  if (rd_kafka_produce(topic.get(), 0, RD_KAFKA_MSG_F_COPY, record.data(), record.size(), nullptr, 0, nullptr) != 0)
    throw std::runtime_error(rd_kafka_err2str(rd_kafka_last_error()));
}

// The milliseconds since the next record was sent.
double receive_record(const Topic& topic) {
  const Message message(rd_kafka_consume(topic.get(), 0, kPatienceMs), rd_kafka_message_destroy);
  if (!message) throw std::runtime_error("a record never came back");
  if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) throw std::runtime_error(rd_kafka_message_errstr(message.get()));
  const Clock::duration sent(std::stoll(std::string(static_cast<const char*>(message->payload), message->len)));
  return std::chrono::duration<double, std::milli>(Clock::now().time_since_epoch() - sent).count();
}

}  // namespace

int main(int count, char** words) {
  if (count != 5) return 2;
  const double rate = std::stod(words[4]);
  std::vector<double> latencies(static_cast<size_t>(std::stod(words[3]) * rate));
  const Client producer =
      client_of(RD_KAFKA_PRODUCER, words[1], {{"acks", "all"}, {"enable.idempotence", "true"}, {"linger.ms", "0"}});
  const Client consumer = client_of(RD_KAFKA_CONSUMER, words[1], {});
  const Topic out = topic_of(producer, words[2]);
  const Topic in = topic_of(consumer, words[2]);
  rd_kafka_consume_start(in.get(), 0, RD_KAFKA_OFFSET_BEGINNING);
  // The first waits for connections and a producer id.
  send_record(out);
  receive_record(in);

  // They arrive at random, as those of load do.
  std::thread sender([&] {
    std::mt19937_64 random(1);
    std::exponential_distribution<double> gap(rate);
    Clock::time_point due = Clock::now();
    for (size_t i = 0; i < latencies.size(); ++i) {
      due += std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(gap(random)));
      std::this_thread::sleep_until(due);
      send_record(out);
    }
  });
  for (double& latency : latencies) latency = receive_record(in);
  sender.join();
  rd_kafka_consume_stop(in.get(), 0);
  rd_kafka_flush(producer.get(), kPatienceMs);

  std::ranges::sort(latencies);
  std::cout << R"({"p50_ms": )" << latencies.at(latencies.size() / 2) << R"(, "p99_ms": )"
            << latencies.at(latencies.size() * 99 / 100) << "}\n";
}
