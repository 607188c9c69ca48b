#include "api/service/http/server.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <sstream>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/resource.h>

#include "api/service/http/connection.hpp"
#include "api/service/http/log.hpp"
#include "engine/base/errors.hpp"

namespace precedent {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using ErrorCode = boost::system::error_code;

Tcp::endpoint endpoint_of(const std::string& address) {
  const size_t colon = std::min(address.rfind(':'), address.size());
  std::string host = address.substr(0, colon);
  const std::string port = address.substr(std::min(colon + 1, address.size()));
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  ErrorCode error;
  const asio::ip::address ip = asio::ip::make_address(host == "localhost" ? "127.0.0.1" : host, error);
  if (error || !all_digits(port) || port.size() > 5 || std::stoi(port) > UINT16_MAX) {
    throw InputError("--listen: write an IP address and a port, such as 127.0.0.1:8080 or [::1]:8080");
  }
  return {ip, static_cast<uint16_t>(std::stoi(port))};
}

asio::ssl::context load_tls(const ServerOptions& options) {
  asio::ssl::context tls(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
  ErrorCode error;
  tls.use_certificate_chain_file(options.tls_certificate, error);
  if (error)
    throw InputError(
        fmt::format("cannot use the certificate {}: {}", options.tls_certificate.string(), error.message()));
  tls.use_private_key_file(options.tls_key, asio::ssl::context::pem, error);
  if (error || SSL_CTX_check_private_key(tls.native_handle()) != 1) {
    throw InputError(
        fmt::format("cannot use {}: it must be the certificate's private key, in PEM", options.tls_key.string()));
  }
  return tls;
}

}  // namespace

class Server::State {
 public:
  State(const std::string& address, const ServerOptions& options) : hub_{options} {
    // Beyond the limit there is room for connections that have yet to show a key. Half the descriptors are the store's.
    constexpr size_t kSpareSockets = 256;
    most_sockets_ = options.max_connections + kSpareSockets;
    if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur / 2 < most_sockets_) {
      most_sockets_ = files.rlim_cur / 2;
      hub_.options.max_connections = std::min(options.max_connections, most_sockets_ * 3 / 4);
    }
    const Tcp::endpoint endpoint = endpoint_of(address);
    if (!options.tls_certificate.empty()) tls_.emplace(load_tls(options));
    if (!tls_ && !endpoint.address().is_loopback() && !options.behind_tls_proxy) {
      throw InputError(
          fmt::format("--listen {} would take cards and keys over the network unencrypted. Set server.tls_certificate "
                      "and server.tls_key, or server.behind_tls_proxy = true if a proxy terminates TLS",
                      address));
    }
    try {
      acceptor_ = Tcp::acceptor(context_, endpoint);
    } catch (const boost::system::system_error& error) {
      // Not the caller's mistake: the port may be free, or the address up, a moment later, and a supervisor should
      // retry.
      throw std::runtime_error(fmt::format("cannot listen on {}: {}", address, error.code().message()));
    }
  }

  asio::io_context& context() { return context_; }

  std::string url() const {
    std::ostringstream out;
    out << (tls_ ? "https://" : "http://") << acceptor_.local_endpoint();
    return out.str();
  }

  void run(Handler handler, std::function<void()> on_hangup) {
    hub_.handler = std::move(handler);
    on_hangup_ = std::move(on_hangup);
    await_signal();
    accept();
    sweep();
    context_.run();
    if (failure_) std::rethrow_exception(failure_);
  }

  void fail(const std::exception_ptr& error) {
    if (!failure_) failure_ = error;
    drain();
  }

  void after(int64_t delay_ms, std::function<void()> job) {
    auto timer = std::make_shared<asio::steady_timer>(context_, std::chrono::milliseconds(delay_ms));
    timer->async_wait([timer, job = std::move(job)](ErrorCode /*error*/) { job(); });
  }

 private:
  static constexpr int64_t kSweepMs = 50;

  void drain() {
    if (std::exchange(hub_.draining, true)) return;
    log_event(Level::kInfo, "draining", Json::object());
    acceptor_.close();
  }

  void await_signal() {
    signals_.async_wait([this](ErrorCode error, int number) {
      if (error) return;
      number == SIGHUP ? on_hangup_() : drain();
      await_signal();
    });
  }

  // Anyone can open a connection, so those without a key must never keep out one that may have one.
  bool evict_one() {
    for (Connection* connection : hub_.anonymous) {
      if (connection->evict()) return true;
    }
    return false;
  }

  void accept() {
    acceptor_.async_accept(context_, [this](ErrorCode error, Socket socket) {
      if (hub_.draining) return;
      if (error) {  // Most likely out of descriptors.
        evict_one();
        return after(kSweepMs, [this] { accept(); });
      }
      if (hub_.authenticated + hub_.anonymous.size() < most_sockets_ || evict_one()) {
        socket.set_option(Tcp::no_delay(true), error);
        if (tls_) {
          std::make_shared<StreamConnection<asio::ssl::stream<Socket>>>(hub_, std::move(socket), *tls_)->start();
        } else {
          std::make_shared<StreamConnection<Socket>>(hub_, std::move(socket))->start();
        }
      }
      accept();
    });
  }

  void sweep() {
    const Hub::Clock::time_point now = Hub::Clock::now();
    for (Connection* connection : hub_.connections) connection->check(now);
    if (hub_.draining && hub_.connections.empty()) return context_.stop();
    after(kSweepMs, [this] { sweep(); });
  }

  Hub hub_;
  size_t most_sockets_ = 0;
  std::optional<asio::ssl::context> tls_;
  asio::io_context context_{1};
  Tcp::acceptor acceptor_{context_};
  asio::signal_set signals_{context_, SIGTERM, SIGINT, SIGHUP};
  std::function<void()> on_hangup_;
  std::exception_ptr failure_;
};

Server::Server(const std::string& address, const ServerOptions& options)
    : state_(std::make_unique<State>(address, options)) {}

Server::~Server() = default;

std::string Server::url() const { return state_->url(); }

void Server::run(Handler handler, std::function<void()> on_hangup) {
  state_->run(std::move(handler), std::move(on_hangup));
}

void Server::post(std::function<void()> job) { asio::post(state_->context(), std::move(job)); }

void Server::fail(std::exception_ptr error) {
  post([this, error] { state_->fail(error); });
}

void Server::after(int64_t delay_ms, std::function<void()> job) { state_->after(delay_ms, std::move(job)); }

}  // namespace precedent
