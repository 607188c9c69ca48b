#pragma once

#include <cstdint>
#include <string_view>

#include <boost/beast/http/basic_parser.hpp>

#include "api/service/http/message.hpp"
#include "engine/base/text.hpp"

namespace precedent {

// Beast's parser, filling a Request directly. Going through Beast's own message would copy every header twice.
class RequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  Request& request() { return request_; }
  bool is_head() const { return is_head_; }
  bool is_http_10() const { return is_http_10_; }

 private:
  using Error = boost::system::error_code;
  using Text = boost::beast::string_view;

  void on_request_impl(boost::beast::http::verb verb, Text method, Text target, int version,
                       Error& /*error*/) override {
    constexpr size_t kUsualHeaders = 8;
    request_.method = method;
    request_.target = target;
    request_.headers.reserve(kUsualHeaders);
    is_head_ = verb == boost::beast::http::verb::head;
    is_http_10_ = version < 11;
  }
  void on_field_impl(boost::beast::http::field /*field*/, Text name, Text value, Error& /*error*/) override {
    // Beast hands over a trailer's fields in the same way, and a proxy in front has not checked those.
    if (!in_body_) request_.headers.emplace_back(folded(std::string_view(name)), value);
  }
  size_t on_body_impl(Text body, Error& /*error*/) override {
    request_.body += body;
    return body.size();
  }
  size_t on_chunk_body_impl(uint64_t /*remain*/, Text body, Error& error) override { return on_body_impl(body, error); }

  void on_response_impl(int /*code*/, Text /*reason*/, int /*version*/, Error& /*error*/) override {}
  void on_header_impl(Error& /*error*/) override { in_body_ = true; }
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/, Error& /*error*/) override {}
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, Error& /*error*/) override {}
  void on_finish_impl(Error& /*error*/) override {}

  Request request_;
  bool in_body_ = false;
  bool is_head_ = false;
  bool is_http_10_ = false;
};

}  // namespace precedent
