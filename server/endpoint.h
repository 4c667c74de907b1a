// Addresses as text, for the HTTP gateway and the metrics page.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <sstream>
#include <string>

#include "absl/strings/strip.h"

namespace kerf {

// `address` must be HOST:PORT or [IPV6]:PORT. Throws std::exception if the host is unknown.
inline boost::asio::ip::tcp::endpoint ResolveEndpoint(boost::asio::io_context& io,
                                                      const std::string& address) {
  const size_t colon = address.rfind(':');
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.substr(0, colon), "["), "]"));
  return *boost::asio::ip::tcp::resolver(io).resolve(host, address.substr(colon + 1)).begin();
}

// In the same form.
inline std::string ToAddress(const boost::asio::ip::tcp::endpoint& endpoint) {
  return (std::ostringstream() << endpoint).str();
}

}  // namespace kerf
