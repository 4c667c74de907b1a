// Where the HTTP gateway and the metrics page listen.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace kerf {

// From HOST:PORT or [IPV6]:PORT. Throws std::exception where it is neither, or the host is unknown.
inline boost::asio::ip::tcp::endpoint ResolveEndpoint(boost::asio::io_context& io,
                                                      const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || !absl::SimpleAtoi(address.substr(colon + 1), &port) ||
      port > UINT16_MAX) {
    throw std::invalid_argument("it must be HOST:PORT");
  }
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.substr(0, colon), "["), "]"));
  return *boost::asio::ip::tcp::resolver(io).resolve(host, std::to_string(port)).begin();
}

}  // namespace kerf
