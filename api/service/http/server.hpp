#pragma once

#include <csignal>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "api/service/http/loop.hpp"
#include "api/service/http/message.hpp"
#include "api/service/http/server_options.hpp"

namespace precedent {

// HTTP/1.1 over TCP or TLS, within the limits of the options. It knows nothing of charges.
class Server final : public Loop {
 public:
  using Handler = std::function<void(Request, Reply)>;

  // Binds the address, HOST:PORT. Throws InputError, also for one beyond this machine that would have no TLS.
  Server(const std::string& address, const ServerOptions& options);
  ~Server() override;
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  std::string url() const;
  // Serves until SIGTERM or SIGINT, and then answers the requests that are under way before it returns.
  void run(Handler handler, std::function<void()> on_hangup);

  void post(std::function<void()> job) override;
  void fail(std::exception_ptr error) override;
  void after(int64_t delay_ms, std::function<void()> job) override;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace precedent
