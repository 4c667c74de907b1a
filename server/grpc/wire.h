// Turns gRPC's bytes into a request, and messages and errors into what gRPC sends.
#pragma once

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/status.h>

#include "absl/status/statusor.h"
#include "kerf/v1/kerf.pb.h"
#include "server/limits.h"

namespace kerf {

// Parses a SegmentStreamRequest, or parses and wraps a SegmentRequest. Empties `buffer`.
absl::StatusOr<v1::SegmentStreamRequest> ParseRequest(grpc::ByteBuffer& buffer, bool streaming,
                                                      const Limits& limits);

grpc::ByteBuffer Serialise(const google::protobuf::MessageLite& message);

grpc::Status ToGrpcStatus(const absl::Status& status);

}  // namespace kerf
