// One HTTP request's way through the service, and its answer's way back.
#pragma once

#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "server/http/connection.h"
#include "server/http/message.h"
#include "server/http/router.h"

namespace kerf {

class Service;

// To be called once, as a callback of the connection: with OK when the reply has been sent, or with
// the reason why it never will be.
using OnExchangeEnd = std::function<void(const absl::Status& delivery)>;

// Takes over once `connection` has read the request's headers.
OnExchangeEnd StartExchange(HttpRequest request, std::shared_ptr<Connection> connection,
                            const Router& router, Service& service);

}  // namespace kerf
