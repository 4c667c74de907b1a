#include "server/grpc/wire.h"

#include <grpcpp/support/proto_buffer_reader.h>

#include <algorithm>

#include "absl/strings/str_format.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "google/rpc/status.pb.h"
#include "server/errors.h"

namespace kerf {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

// Parsed, a message takes about this many times the memory of a number.
constexpr int kMessageWeight = 8;

// Two bytes on the wire can become a hundred in memory, so a request's fields are weighed before it
// is parsed. False if it is malformed; `allowance` goes below 0 if it has too many.
// NOLINTNEXTLINE(misc-no-recursion): the API has no recursive message.
bool WeighFields(CodedInputStream& input, const Descriptor& type, int64_t& allowance) {
  while (--allowance >= 0) {
    const uint32_t tag = input.ReadTag();
    if (tag == 0) break;
    const auto wire_type = WireFormatLite::GetTagWireType(tag);
    if (wire_type == WireFormatLite::WIRETYPE_START_GROUP) return false;
    if (wire_type != WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
      if (!WireFormatLite::SkipField(&input, tag)) return false;
      continue;
    }
    int length = 0;
    if (!input.ReadVarintSizeAsInt(&length)) return false;
    const FieldDescriptor* field = type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag));
    if (field != nullptr && field->message_type() != nullptr) {
      allowance -= kMessageWeight;
      const auto limit = input.PushLimit(length);
      if (!WeighFields(input, *field->message_type(), allowance)) return false;
      input.PopLimit(limit);
    } else {
      if (field != nullptr && field->is_packable()) {
        // An integer may take as little as one byte.
        allowance -= field->type() == FieldDescriptor::TYPE_DOUBLE ? length / 8 : length;
      }
      if (!input.Skip(length)) return false;
    }
  }
  return true;
}

absl::Status Parse(grpc::ByteBuffer& buffer, const Limits& limits,
                   google::protobuf::Message& message) {
  const auto bytes = static_cast<int64_t>(buffer.Length());
  if (bytes > limits.RequestBytes()) return RequestTooLarge(bytes, limits);
  // Twice what the limits allow, so that a request a little past one is told which.
  int64_t allowance = 2 * (kMessageWeight + 4) *
                      (limits.max_points + limits.max_strokes + 8LL * limits.max_objects);
  bool well_formed = false;
  {
    grpc::ProtoBufferReader reader(&buffer);
    CodedInputStream input(&reader);
    well_formed = WeighFields(input, *message.GetDescriptor(), allowance);
  }
  if (allowance < 0) {
    return Refuse(Refusal::kStrokes,
                  absl::StrFormat("the request is far past the limits of %d objects, %d strokes "
                                  "and %d points (--max-objects, --max-strokes, --max-points)",
                                  limits.max_objects, limits.max_strokes, limits.max_points));
  }
  grpc::ProtoBufferReader reader(&buffer);
  if (well_formed && message.ParseFromZeroCopyStream(&reader)) return absl::OkStatus();
  return absl::InvalidArgumentError("the request is not a " + std::string(message.GetTypeName()));
}

}  // namespace

absl::StatusOr<v1::SegmentStreamRequest> ParseRequest(grpc::ByteBuffer& buffer, bool streaming,
                                                      const Limits& limits) {
  grpc::ByteBuffer taken;
  taken.Swap(&buffer);
  v1::SegmentStreamRequest request;
  KERF_RETURN_IF_ERROR(streaming ? Parse(taken, limits, request)
                                 : Parse(taken, limits, *request.mutable_request()));
  return request;
}

grpc::ByteBuffer Serialise(const google::protobuf::MessageLite& message) {
  const grpc::Slice slice(message.ByteSizeLong());
  message.SerializeWithCachedSizesToArray(const_cast<uint8_t*>(slice.begin()));
  return {&slice, 1};
}

grpc::Status ToGrpcStatus(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  const google::rpc::Status details = ToRpcStatus(status);
  return {static_cast<grpc::StatusCode>(details.code()), details.message(),
          details.SerializeAsString()};
}

}  // namespace kerf
