#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include "api/service/http/request_parser.hpp"
#include "api/service/http/server.hpp"
#include "engine/base/text.hpp"

namespace precedent {

class Connection;

// Named in full, because asio's default executor is type-erased, at a cost to every operation.
using Socket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, boost::asio::io_context::executor_type>;

// What the connections of one server share. Only the loop's thread uses it, and them.
struct Hub {
  using Clock = std::chrono::steady_clock;

  ServerOptions options;
  Server::Handler handler{};
  std::unordered_set<Connection*> connections{};
  size_t authenticated = 0;            // Those that have shown a key or a signature. Only they count towards the limit.
  std::list<Connection*> anonymous{};  // The others that are open, oldest first.
  bool draining = false;
};

// One client. It has no timer of its own: the server looks over all deadlines a few times a second.
class Connection {
 public:
  explicit Connection(Hub& hub) : hub_(hub), place_(hub.anonymous.insert(hub.anonymous.end(), this)) {
    hub.connections.insert(this);
  }
  virtual ~Connection() {
    leave_anonymous();
    hub_.authenticated -= static_cast<size_t>(authenticated_);
    hub_.connections.erase(this);
  }

  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  void check(Hub::Clock::time_point now) {
    if (now >= deadline_ || (idle_ && hub_.draining)) close();
  }

  // Closes an anonymous connection to make room for a new one, unless its request is being answered.
  bool evict() {
    if (answering_) return false;
    leave_anonymous();
    close();
    return true;
  }

 protected:
  virtual void close() = 0;

  // Called before and after each request. `start_answering` returns true if the connection is over `max_connections`.
  bool start_answering() {
    answering_ = true;
    return !authenticated_ && hub_.authenticated >= hub_.options.max_connections;
  }
  void end_answering(bool authenticated) {
    answering_ = false;
    if (!authenticated || std::exchange(authenticated_, true)) return;
    leave_anonymous();
    ++hub_.authenticated;
  }
  Hub& hub() const { return hub_; }
  bool idle() const { return idle_; }
  void allow(int64_t span_ms, bool idle = false) {
    deadline_ = Hub::Clock::now() + std::chrono::milliseconds(span_ms);
    idle_ = idle;
  }

 private:
  void leave_anonymous() {
    if (place_) hub_.anonymous.erase(*std::exchange(place_, std::nullopt));
  }

  Hub& hub_;
  std::optional<std::list<Connection*>::iterator> place_;
  bool authenticated_ = false;
  bool answering_ = false;
  Hub::Clock::time_point deadline_;
  bool idle_ = false;
};

// Reads a request, waits for its reply, writes that, and starts again.
template <class Stream>
class StreamConnection final : public Connection, public std::enable_shared_from_this<StreamConnection<Stream>> {
 public:
  template <class... Parts>
  explicit StreamConnection(Hub& hub, Parts&&... parts) : Connection(hub), stream_(std::forward<Parts>(parts)...) {}

  void start() {
    if constexpr (std::is_same_v<Stream, Socket>) {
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
    allow(buffer_.size() == 0 ? hub().options.idle_ms : hub().options.request_ms, buffer_.size() == 0);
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
    if (!parser_->is_header_done() || std::exchange(continued_, true) || parser_->request().header("expect").empty())
      return read();
    constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
    boost::asio::async_write(stream_, boost::asio::buffer(kContinue), then(&StreamConnection::read));
  }

  void dispatch() {
    Request& request = parser_->request();
    request.overloaded = start_answering();
    closing_ = !parser_->keep_alive() || request.overloaded;
    allow(kDayMs);
    hub().handler(std::move(request),
                  [self = this->shared_from_this()](Response response) { self->write(std::move(response)); });
  }

  void refuse(const Problem& problem) {
    closing_ = true;
    write(problem.response());
  }

  void write(Response response) {
    closing_ = closing_ || hub().draining;
    end_answering(response.authenticated && !closing_);
    const std::string_view staying = parser_->is_http_10() ? "keep-alive" : "";
    head_.clear();
    response.append_head(head_, closing_ ? "close" : staying);
    body_ = parser_->is_head() ? std::string() : std::move(response.body);
    allow(hub().options.request_ms);
    boost::asio::async_write(stream_, std::array{boost::asio::buffer(head_), boost::asio::buffer(body_)},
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

  bool continued_ = false;
  bool closing_ = false;
  boost::beast::flat_buffer buffer_;
  std::optional<RequestParser> parser_;
  std::string head_;
  std::string body_;
};

}  // namespace precedent
