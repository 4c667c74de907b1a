// Decides from its headers alone what becomes of an HTTP request.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "server/http/message.h"

namespace kerf {

class Router {
 public:
  // `allowed_origins` are in lower case, as in "https://shop.example"; "*" allows all.
  Router(std::vector<std::string> allowed_origins, bool listens_on_loopback)
      : allowed_origins_(std::move(allowed_origins)), listens_on_loopback_(listens_on_loopback) {}

  // The reply, where it needs no segmentation; else how the result is to be sent.
  std::variant<HttpResponse, Answer> Route(const HttpRequest& request) const;

  // For every reply to `request`, errors included.
  HttpHeaders CommonHeaders(const HttpRequest& request) const;

 private:
  bool IsListed(const std::string& origin) const;
  bool IsWelcome(const HttpRequest& request) const;

  std::vector<std::string> allowed_origins_;
  bool listens_on_loopback_;
};

}  // namespace kerf
