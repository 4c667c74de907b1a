#include "server/grpc/grpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/codegen/server_callback_handlers.h>
#include <grpcpp/impl/service_type.h>

#include <condition_variable>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "server/grpc/reactor.h"
#include "server/telemetry/log.h"

namespace kerf {
namespace {

constexpr const char* kServiceName = "kerf.v1.SegmentationService";

// The API's methods, each handled as a raw two-way stream, which is the same on the wire. A typed
// handler would run only once the whole upload is in memory, and reflection does not list the
// methods of a generic service.
class Methods final : public grpc::Service {
 public:
  explicit Methods(kerf::Service& service) {
    Add(0, "/kerf.v1.SegmentationService/Segment", service, false);
    Add(1, "/kerf.v1.SegmentationService/SegmentStream", service, true);
  }

 private:
  void Add(int index, const char* name, kerf::Service& service, bool streaming) {
    using grpc::internal::RpcServiceMethod;
    using Handler = grpc::internal::CallbackBidiHandler<grpc::ByteBuffer, grpc::ByteBuffer>;
    AddMethod(new RpcServiceMethod(name, RpcServiceMethod::BIDI_STREAMING, nullptr));
    MarkMethodRawCallback(index,
                          new Handler([&service, streaming](grpc::CallbackServerContext* context) {
                            return StartCall(service, *context, streaming);
                          }));
  }
};

std::shared_ptr<grpc::ServerCredentials> Credentials(const TlsFiles& tls) {
  if (!tls.enabled()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      tls.client_ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                            : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls.client_ca;
  options.pem_key_cert_pairs.push_back({tls.key, tls.certificate});
  return grpc::SslServerCredentials(options);
}

int ToInt32(double value) { return static_cast<int>(std::min<double>(value, INT_MAX)); }
int Milliseconds(Seconds time) { return ToInt32(time.count() * 1000); }

void BoundMemory(const Limits& limits, grpc::ServerBuilder& builder) {
  // A fixed window, or gRPC would buffer megabytes for calls that have not been admitted.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, MemoryShares::kUnreadBytes);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, MemoryShares::kUnreadBytes);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 1024);
  // gRPC would inflate a compressed message to any size before anyone could look at it.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  // The service applies the real limits, with better messages. These two also cover health checks
  // and reflection, which it never sees.
  builder.SetMaxReceiveMessageSize(ToInt32(static_cast<double>(limits.memory_bytes) / 4));
  // Less than the program itself takes, so that the service sheds uploads before gRPC does.
  constexpr int64_t kMargin = 32 * kMiB;
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(MemoryShares(limits).high_water - kMargin));
}

void ManageConnections(const Limits& limits, Seconds max_age, grpc::ServerBuilder& builder) {
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Pings find a caller that has vanished, and callers may ping as well.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, Milliseconds(Seconds(30)));
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5000);
  if (max_age <= Seconds(0)) return;
  const Seconds longest_call =
      2 * (limits.max_queue_wait + limits.max_transfer_time) + limits.max_run_time;
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, Milliseconds(max_age));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS, Milliseconds(longest_call));
}

// Keeps the log to JSON lines. Later versions of both libraries have dropped these hooks.
void AdoptLibraryLogs() {
#if GOOGLE_PROTOBUF_VERSION > 0 && GOOGLE_PROTOBUF_VERSION < 4022000
  google::protobuf::SetLogHandler(nullptr);  // It only repeats that a request was malformed.
  gpr_set_log_function([](gpr_log_func_args* entry) {
    LogLine("grpc").Text("message", entry->message).Write(LogLevel::kWarning);
  });
#endif
}

// After an idle second, gRPC's callback threads sleep for 100 ms, and a call that comes meanwhile
// waits. A health check from within the process, twice a second, keeps one of them awake.
void KeepAwake(const std::stop_token& stop, const std::shared_ptr<grpc::Channel>& channel) {
  grpc::health::v1::Health::Stub health(channel);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any timer;
  while (!timer.wait_for(lock, stop, Seconds(0.5), [&] { return stop.stop_requested(); })) {
    grpc::ClientContext context;
    grpc::health::v1::HealthCheckResponse response;
    health.Check(&context, {}, &response);
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(Service& service,
                                                              const Options& options) {
  AdoptLibraryLogs();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  std::unique_ptr<GrpcServer> started(new GrpcServer);
  started->methods_ = std::make_unique<Methods>(service);
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(options.address, Credentials(options.tls), &port);
  builder.RegisterService(started->methods_.get());
  BoundMemory(service.limits(), builder);
  ManageConnections(service.limits(), options.max_connection_age, builder);
  started->server_ = builder.BuildAndStart();
  if (!started->server_) {
    return absl::UnavailableError(absl::StrCat("--grpc-address ", options.address,
                                               ": cannot listen there; is the port in use?"));
  }
  started->address_ =
      absl::StrCat(options.address.substr(0, options.address.rfind(':')), ":", port);
  for (const char* name : {kServiceName, "liveness"}) {
    started->server_->GetHealthCheckService()->SetServingStatus(name, true);
  }
  started->waker_ = std::jthread(KeepAwake, started->server_->InProcessChannel({}));
  return started;
}

GrpcServer::GrpcServer() = default;

GrpcServer::~GrpcServer() {
  waker_ = {};
  // Long enough for the last replies to leave; a health watch never ends by itself.
  if (server_) server_->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
}

void GrpcServer::ReportNotReady() {
  for (const char* name : {kServiceName, ""}) {
    server_->GetHealthCheckService()->SetServingStatus(name, false);
  }
}

}  // namespace kerf
