#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/input/fields/json.hpp"

namespace precedent {

struct Request {
  std::string method;
  std::string target;                                        // As it was sent: path and query.
  std::vector<std::pair<std::string, std::string>> headers;  // Names are in lower case.
  std::string body;
  bool overloaded = false;  // `max_connections` other connections are already authenticated.

  // Empty if it is absent.
  std::string_view header(std::string_view name) const;
};

struct Response {
  int status = 200;
  std::string body{};
  std::string content_type = "application/json";
  std::vector<std::pair<std::string, std::string>> headers{};  // Written as they are, so no line breaks.

  bool authenticated = false;  // The request had a good key or signature.

  // All that goes before the body. `connection` is that header's value, or empty for none.
  void append_head(std::string& out, std::string_view connection) const;
};

// Sends the response. It is called once, on the server's thread.
using Reply = std::function<void(Response)>;

Response json_response(const Json& body, int status = 200);

// A refusal, as RFC 9457 writes it. It never quotes a value from the request.
class Problem : public std::runtime_error {
 public:
  Problem(int status, const std::string& detail, std::string field = "")
      : std::runtime_error(detail), status_(status), field_(std::move(field)) {}

  // Call in a catch block. Anything that is not the caller's mistake or the store's failure is logged, and is a 500.
  static Problem from_current_exception();

  static Problem damaged();

  Json json() const;
  Response response() const;

 private:
  int status_;
  std::string field_;
};

// A target, split up and with its percent escapes decoded.
struct Target {
  std::vector<std::string> path;
  std::map<std::string, std::string> query;

  // Throws Problem.
  static Target parse(std::string_view target);
};

}  // namespace precedent
