// A Beast server that parses each request's JSON and returns a fixed answer. It prints its address.
//
//   bare_server                      answers at once
//   bare_server file PATH            first appends to a file and syncs it, in groups
//   bare_server rocksdb PATH CARDS   first commits a charge's keys, in groups
#include <iostream>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <nlohmann/json.hpp>

#include "bench/peers/sinks.hpp"

namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using precedent::bench::Sink;
using Error = boost::system::error_code;

// All the answers that arrive during one commit wait for the next.
class GroupCommit {
 public:
  GroupCommit(asio::io_context& context, Sink sink) : context_(context), sink_(std::move(sink)) {}

  void then(std::function<void()> answer) {
    const std::lock_guard lock(mutex_);
    if (waiting_.empty()) asio::post(disk_, [this] { commit(); });
    waiting_.push_back(std::move(answer));
  }

 private:
  void commit() {
    std::unique_lock lock(mutex_);
    std::vector<std::function<void()>> group = std::exchange(waiting_, {});
    lock.unlock();
    sink_(group.size());
    asio::post(context_, [answers = std::move(group)] {
      for (const std::function<void()>& answer : answers) answer();
    });
  }

  asio::io_context& context_;
  Sink sink_;
  std::mutex mutex_;
  std::vector<std::function<void()>> waiting_;
  asio::thread_pool disk_{1};
};

struct Session : std::enable_shared_from_this<Session> {
  Session(tcp::socket accepted, GroupCommit* durably) : socket(std::move(accepted)), commits(durably) {
    socket.set_option(tcp::no_delay(true));
  }

  void read() {
    request = {};
    http::async_read(socket, buffer, request, [self = shared_from_this()](Error error, size_t /*bytes*/) {
      if (error) return;
      const bool parsed = nlohmann::json::parse(self->request.body()).contains("amount");
      if (self->commits == nullptr) return self->write(parsed);
      self->commits->then([self, parsed] { self->write(parsed); });
    });
  }

  void write(bool parsed) {
    response = {parsed ? http::status::ok : http::status::bad_request, 11, R"({"score":1.5,"decision":"approve"})"};
    response.set(http::field::content_type, "application/json");
    response.prepare_payload();
    http::async_write(socket, response, [self = shared_from_this()](Error error, size_t /*bytes*/) {
      if (!error) self->read();
    });
  }

  tcp::socket socket;
  GroupCommit* commits;  // May be null.
  boost::beast::flat_buffer buffer;
  http::request<http::string_body> request;
  http::response<http::string_body> response;
};

void accept(tcp::acceptor& acceptor, GroupCommit* commits) {
  acceptor.async_accept([&acceptor, commits](Error error, tcp::socket socket) {
    if (!error) std::make_shared<Session>(std::move(socket), commits)->read();
    accept(acceptor, commits);
  });
}

}  // namespace

int main(int count, char** words) {
  asio::io_context context(1);
  std::unique_ptr<GroupCommit> commits;
  if (count == 3) commits = std::make_unique<GroupCommit>(context, precedent::bench::file_sink(words[2]));
  if (count == 4)
    commits = std::make_unique<GroupCommit>(context, precedent::bench::rocksdb_sink(words[2], std::stoull(words[3])));
  tcp::acceptor acceptor(context, {asio::ip::address_v4::loopback(), 0});
  std::cerr << R"({"event":"listening","url":"http://)" << acceptor.local_endpoint() << "\"}\n";
  accept(acceptor, commits.get());
  context.run();
}
