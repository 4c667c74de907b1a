// Carries one gRPC call to the service and back.
#pragma once

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include "server/service.h"

namespace kerf {

// Takes a call as soon as its headers arrive, and reads its request only once it is admitted. The
// reactor frees itself when the call is done.
grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* StartCall(
    Service& service, grpc::CallbackServerContext& context, bool streaming);

}  // namespace kerf
