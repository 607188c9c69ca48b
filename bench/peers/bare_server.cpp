// A Beast server that parses each request's JSON and returns a fixed answer. It prints its address.
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

namespace {

namespace http = boost::beast::http;
using boost::asio::ip::tcp;
using Error = boost::system::error_code;

struct Session : std::enable_shared_from_this<Session> {
  explicit Session(tcp::socket accepted) : socket(std::move(accepted)) { socket.set_option(tcp::no_delay(true)); }

  void read() {
    request = {};
    http::async_read(socket, buffer, request, [self = shared_from_this()](Error error, size_t /*bytes*/) {
      if (!error) self->write();
    });
  }

  void write() {
    const bool parsed = nlohmann::json::parse(request.body()).contains("amount");
    response = {parsed ? http::status::ok : http::status::bad_request, 11, R"({"score":1.5,"decision":"approve"})"};
    response.set(http::field::content_type, "application/json");
    response.prepare_payload();
    http::async_write(socket, response, [self = shared_from_this()](Error error, size_t /*bytes*/) {
      if (!error) self->read();
    });
  }

  tcp::socket socket;
  boost::beast::flat_buffer buffer;
  http::request<http::string_body> request;
  http::response<http::string_body> response;
};

void accept(tcp::acceptor& acceptor) {
  acceptor.async_accept([&acceptor](Error error, tcp::socket socket) {
    if (!error) std::make_shared<Session>(std::move(socket))->read();
    accept(acceptor);
  });
}

}  // namespace

int main() {
  boost::asio::io_context context(1);
  tcp::acceptor acceptor(context, {boost::asio::ip::address_v4::loopback(), 0});
  std::cerr << R"({"event":"listening","url":"http://)" << acceptor.local_endpoint() << "\"}\n";
  accept(acceptor);
  context.run();
}
