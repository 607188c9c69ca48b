#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "api/http/server.hpp"
#include "engine/base/text.hpp"

namespace precedent {

class Connection;

// What the connections of one server share.
struct Hub {
  using Clock = std::chrono::steady_clock;

  ServerOptions options;
  Server::Handler handler{};
  std::unordered_set<Connection*> connections{};
  bool draining = false;
};

// One client. It has no timer of its own: the server looks over all deadlines a few times a second.
class Connection {
 public:
  explicit Connection(Hub& hub) : hub_(hub) { hub.connections.insert(this); }
  virtual ~Connection() { hub_.connections.erase(this); }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  void check(Hub::Clock::time_point now) {
    if (now >= deadline_ || (idle_ && hub_.draining)) close();
  }

 protected:
  virtual void close() = 0;
  Hub& hub() const { return hub_; }
  bool idle() const { return idle_; }
  void allow(int64_t span_ms, bool idle = false) {
    deadline_ = Hub::Clock::now() + std::chrono::milliseconds(span_ms);
    idle_ = idle;
  }

 private:
  Hub& hub_;
  Hub::Clock::time_point deadline_;
  bool idle_ = false;
};

// Reads a request, waits for its reply, writes that, and starts again.
template <class Stream>
class StreamConnection final : public Connection, public std::enable_shared_from_this<StreamConnection<Stream>> {
 public:
  template <class... Parts>
  explicit StreamConnection(Hub& hub, Parts&&... parts)
      : Connection(hub),
        stream_(std::forward<Parts>(parts)...),
        overloaded_(hub.connections.size() > hub.options.max_connections) {}

  void start() {
    if constexpr (std::is_same_v<Stream, boost::asio::ip::tcp::socket>) {
      await_request();
    } else {
      allow(hub().options.request_ms, true);
      stream_.async_handshake(Stream::server, then(&StreamConnection::await_request));
    }
  }

 private:
  using Error = boost::system::error_code;
  static constexpr size_t kReadBytes = 16 << 10;
  static constexpr uint32_t kMaxHeaderBytes = 16 << 10;

  // A handler that goes on to `next`, or lets the connection end if the operation failed.
  auto then(void (StreamConnection::*next)()) {
    return [self = this->shared_from_this(), next](Error error, auto... /*bytes*/) {
      if (!error) ((*self).*next)();
    };
  }

  void close() override {
    Error ignored;
    stream_.lowest_layer().close(ignored);
  }

  void await_request() {
    parser_.emplace();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(hub().options.max_body_bytes);
    continued_ = false;
    allow(buffer_.size() == 0 && !overloaded_ ? hub().options.idle_ms : hub().options.request_ms, buffer_.size() == 0);
    parse();
  }

  void read() {
    stream_.async_read_some(buffer_.prepare(kReadBytes), [self = this->shared_from_this()](Error error, size_t bytes) {
      if (error) return;
      // The clock starts at a request's first byte, and a trickle of further ones does not put it back.
      if (self->idle()) self->allow(self->hub().options.request_ms);
      if (self->closing_) return self->read();
      self->buffer_.commit(bytes);
      self->parse();
    });
  }

  void parse() {
    namespace http = boost::beast::http;
    Error error;
    while (buffer_.size() > 0 && !error && !parser_->is_done()) buffer_.consume(parser_->put(buffer_.data(), error));
    if (error == http::error::body_limit) {
      return refuse(
          {413, "the body is larger than the limit of " + with_commas(hub().options.max_body_bytes) + " bytes"});
    }
    // Beast puts no limit on a chunk's own header.
    if (error == http::error::header_limit || buffer_.size() > kMaxHeaderBytes + 2 * kReadBytes) {
      return refuse({431, "the headers are larger than the limit of " + with_commas(kMaxHeaderBytes) + " bytes"});
    }
    if (error && error != http::error::need_more) return refuse({400, "this is not valid HTTP: " + error.message()});
    if (parser_->is_done()) return dispatch();
    if (!parser_->is_header_done() || std::exchange(continued_, true) || parser_->get()[http::field::expect].empty())
      return read();
    constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
    boost::asio::async_write(stream_, boost::asio::buffer(kContinue), then(&StreamConnection::read));
  }

  void dispatch() {
    auto& message = parser_->get();
    Request request{std::string(message.method_string()),
                    std::string(message.target()),
                    {},
                    std::move(message.body()),
                    overloaded_};
    for (const auto& field : message)
      request.headers.emplace_back(folded(std::string_view(field.name_string())), field.value());
    closing_ = !message.keep_alive() || overloaded_;
    allow(kDayMs);
    hub().handler(std::move(request),
                  [self = this->shared_from_this()](Response response) { self->write(std::move(response)); });
  }

  void refuse(const Problem& problem) {
    closing_ = true;
    write(problem.response());
  }

  void write(Response response) {
    namespace http = boost::beast::http;
    closing_ = closing_ || hub().draining;
    response_ = {static_cast<http::status>(response.status), 11, std::move(response.body)};
    response_.set(http::field::content_type, response.content_type);
    response_.set(http::field::cache_control, "no-store");
    response_.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : response.headers) response_.set(name, value);
    response_.keep_alive(!closing_);
    if (!closing_ && parser_->get().version() < 11) response_.set(http::field::connection, "keep-alive");
    response_.prepare_payload();
    if (parser_->get().method() == http::verb::head) response_.body().clear();
    allow(hub().options.request_ms);
    http::async_write(stream_, response_,
                      then(closing_ ? &StreamConnection::linger : &StreamConnection::await_request));
  }

  // Closing with bytes unread would reset the connection, and the client could lose the response.
  void linger() {
    Error ignored;
    stream_.lowest_layer().shutdown(boost::asio::socket_base::shutdown_send, ignored);
    allow(kSecondMs);
    read();
  }

  Stream stream_;
  bool overloaded_;
  bool continued_ = false;
  bool closing_ = false;
  boost::beast::flat_buffer buffer_;
  std::optional<boost::beast::http::request_parser<boost::beast::http::string_body>> parser_;
  boost::beast::http::response<boost::beast::http::string_body> response_;
};

}  // namespace precedent
