// The Connection that speaks HTTP/1.1 through Boost.Beast.
#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <memory>
#include <utility>

#include "server/http/connection.h"
#include "server/http/router.h"

namespace boost::asio::ssl {
class context;
}

namespace kerf {

class Service;

// Serves `socket`, whose executor must be a strand, until it closes. `tls` may be null.
std::weak_ptr<Connection> ServeConnection(boost::asio::ip::tcp::socket socket,
                                          boost::asio::ssl::context* tls, const Router& router,
                                          Service& service);

}  // namespace kerf
