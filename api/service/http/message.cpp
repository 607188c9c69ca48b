#include "api/service/http/message.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <utility>

#include <boost/beast/http/status.hpp>
#include <cctz/time_zone.h>
#include <nlohmann/json.hpp>

#include "api/input/fields/names.hpp"
#include "api/service/http/log.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

std::string unescaped(std::string_view text, bool in_query) {
  if (text.find_first_of("%+") == std::string_view::npos) return std::string(text);
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<uint8_t>(in_query && text[i] == '+' ? ' ' : text[i]);
    if (text[i] == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      if (digits.size() != 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) {
        throw Problem(400, "the URL has a bad percent escape");
      }
      i += 2;
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

const std::string& http_date() {
  thread_local cctz::time_point<cctz::seconds> written;
  thread_local std::string text;
  const auto now = std::chrono::floor<cctz::seconds>(std::chrono::system_clock::now());
  if (std::exchange(written, now) != now) text = cctz::format("%a, %d %b %Y %H:%M:%S GMT", now, cctz::utc_time_zone());
  return text;
}

}  // namespace

std::string_view Request::header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &std::pair<std::string, std::string>::first);
  return found == headers.end() ? std::string_view() : found->second;
}

void Response::append_head(std::string& out, std::string_view connection) const {
  const auto reason = boost::beast::http::obsolete_reason(static_cast<boost::beast::http::status>(status));
  out.append("HTTP/1.1 ").append(std::to_string(status)).append(" ").append(reason);
  out.append("\r\nDate: ").append(http_date());
  out.append("\r\nContent-Type: ").append(content_type);
  out.append("\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff");
  for (const auto& [name, value] : headers) out.append("\r\n").append(name).append(": ").append(value);
  if (!connection.empty()) out.append("\r\nConnection: ").append(connection);
  out.append("\r\nContent-Length: ").append(std::to_string(body.size())).append("\r\n\r\n");
}

Response json_response(const Json& body, int status) { return {status, to_text(body)}; }

Problem Problem::from_current_exception() {
  try {
    throw;
  } catch (const Problem& problem) {
    return problem;
  } catch (const FieldError& error) {
    const std::string field = printable(error.field(), 100);
    return {422, field + ": " + error.cause(), field};
  } catch (const InputError& error) {
    return {400, error.what()};
  } catch (const DamageError& error) {
    log_event(Level::kError, "read_failed", {{"cause", error.what()}});
    return damaged();
  } catch (const StoreError& error) {
    log_event(Level::kError, "read_failed", {{"cause", error.what()}});
    return {503, "the store cannot be read"};
  } catch (const std::exception& error) {
    log_event(Level::kError, "request_failed", {{"cause", printable(error.what(), 300)}});
    return {500, "the service failed; its log has the cause"};
  }
}

Problem Problem::damaged() {
  return {503, "the store is damaged where this request needs it, until it is salvaged. Nothing was changed"};
}

Json Problem::json() const {
  const auto title = boost::beast::http::obsolete_reason(static_cast<boost::beast::http::status>(status_));
  Json body{{"type", "about:blank"}, {"title", std::string(title)}, {"status", status_}, {"detail", what()}};
  if (!field_.empty()) body["field"] = field_;
  return body;
}

Response Problem::response() const {
  Response response = json_response(json(), status_);
  response.content_type = "application/problem+json";
  if (status_ == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (status_ == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

Target Target::parse(std::string_view target) {
  // A request that came through a proxy may have the whole URL.
  const std::string scheme = target.starts_with('/') ? "" : folded(target.substr(0, target.find("://")));
  if ((scheme == "http" || scheme == "https") && scheme.size() < target.size()) {
    const std::string_view rest = target.substr(std::min(target.find_first_of("/?", scheme.size() + 3), target.size()));
    return parse(rest.starts_with('/') ? std::string(rest) : "/" + std::string(rest));
  }
  if (!target.starts_with('/')) throw Problem(400, "the URL's path must start with /");
  const size_t question = std::min(target.find('?'), target.size());
  const std::vector<std::string_view> segments = split(target.substr(1, question - 1), "/");
  Target parsed;
  parsed.path.reserve(segments.size());
  for (const std::string_view segment : segments) parsed.path.push_back(unescaped(segment, false));
  if (question == target.size()) return parsed;
  for (const std::string_view pair : split(target.substr(question + 1), "&")) {
    if (pair.empty()) continue;
    const size_t equals = std::min(pair.find('='), pair.size());
    const std::string value = unescaped(pair.substr(std::min(equals + 1, pair.size())), true);
    if (!parsed.query.emplace(unescaped(pair.substr(0, equals), true), value).second) {
      throw Problem(400, "the query gives a parameter twice");
    }
  }
  return parsed;
}

}  // namespace precedent
