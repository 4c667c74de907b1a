#include "client/command/backend.h"

#include <cstdlib>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/credentials.h"
#include "server/errors.h"
#include "server/service.h"

namespace kerf::command {
namespace {

using std::chrono::milliseconds;

// Enough for several replicas, and half of what one server's queue holds.
constexpr int kRemoteAppetite = 16;
constexpr milliseconds kConnectTimeout(3000);

milliseconds Timeout(const Arguments& arguments) {
  return std::chrono::ceil<milliseconds>(Seconds(arguments.timeout_seconds));
}

// The file's first token, so that the server's own file will do.
absl::StatusOr<std::string> ReadToken(const std::string& path) {
  if (path.empty()) {
    const char* token = std::getenv("KERF_TOKEN");
    return token == nullptr ? "" : std::string(absl::StripAsciiWhitespace(token));
  }
  const absl::StatusOr<std::vector<std::string>> tokens = ReadTokenFile(path);
  if (!tokens.ok()) return tokens.status();
  return tokens->front();
}

using Result = absl::StatusOr<v1::SegmentResponse>;

// The service words its errors for a program that calls a server.
Result WithAdvice(Result result, bool is_embedded) {
  const absl::Status& error = result.status();
  const std::string reason = RefusalReason(error);
  if ((absl::IsDeadlineExceeded(error) && reason.empty()) ||
      (is_embedded && reason == RefusalName(Refusal::kRunTime))) {
    return absl::DeadlineExceededError("there was no result within --timeout");
  }
  if (!is_embedded || !absl::IsResourceExhausted(error)) return result;
  return absl::ResourceExhaustedError(absl::StrCat(
      error.message(), "; the limits are kerf-server's flags: start one, and add --server"));
}

class Remote : public Backend {
 public:
  Remote(std::unique_ptr<Client> client, CallOptions options)
      : client_(std::move(client)), options_(std::move(options)) {}

  Result Segment(const v1::SegmentStreamRequest& request,
                 const ProgressCallback& on_progress) override {
    return WithAdvice(client_->SegmentStream(request, on_progress, options_), false);
  }

  int Appetite() const override { return kRemoteAppetite; }

  bool IsHopeless(const absl::Status& error) override {
    return absl::IsUnauthenticated(error) || absl::IsUnimplemented(error) ||
           ((absl::IsUnavailable(error) || absl::IsDeadlineExceeded(error)) &&
            !client_->CheckHealth(kConnectTimeout).ok());
  }

 private:
  std::unique_ptr<Client> client_;
  CallOptions options_;
};

class Embedded : public Backend {
 public:
  Embedded(std::unique_ptr<Service> service, const Arguments& arguments)
      : service_(std::move(service)),
        request_id_(arguments.request_id),
        timeout_(Timeout(arguments)) {}

  Result Segment(const v1::SegmentStreamRequest& request,
                 const ProgressCallback& on_progress) override {
    CallInfo info;
    info.request_id = request_id_;
    info.deadline = Clock::now() + timeout_;
    while (true) {
      Result result = service_->Run(request, on_progress, info);
      const std::optional<milliseconds> delay = RetryDelay(result.status());
      if (!delay || Clock::now() + *delay >= info.deadline) {
        return WithAdvice(std::move(result), true);
      }
      std::this_thread::sleep_for(*delay);
    }
  }

  // The spare ones are being read and written meanwhile.
  int Appetite() const override { return service_->limits().workers + 2; }

  bool IsHopeless(const absl::Status&) override { return false; }

 private:
  std::unique_ptr<Service> service_;
  std::string request_id_;
  milliseconds timeout_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> Backend::Create(const Arguments& arguments) {
  if (arguments.client.server.empty()) {
    ServiceOptions options;
    options.limits = Limits::ForThisMachine();
    // Nobody else is waiting, so the only limit on time is the user's own.
    options.limits.max_queue_wait = options.limits.max_run_time = Timeout(arguments);
    absl::StatusOr<std::unique_ptr<Service>> service = Service::Create(options);
    if (!service.ok()) return service.status();
    return std::make_unique<Embedded>(*std::move(service), arguments);
  }
  ClientOptions options = arguments.client;
  options.connect_timeout = kConnectTimeout;
  absl::StatusOr<std::string> token = ReadToken(arguments.token_file);
  if (!token.ok()) return token.status();
  options.token = *std::move(token);
  absl::StatusOr<std::unique_ptr<Client>> client = Client::Create(options);
  if (!client.ok()) return client.status();
  return std::make_unique<Remote>(*std::move(client),
                                  CallOptions{Timeout(arguments), arguments.request_id});
}

absl::Status CheckServer(const Arguments& arguments) {
  ClientOptions options = arguments.client;
  if (options.server.empty()) options.server = ClientOptions().server;
  const absl::StatusOr<std::unique_ptr<Client>> client = Client::Create(options);
  if (!client.ok()) return client.status();
  return (*client)->CheckHealth(Timeout(arguments), arguments.liveness ? "liveness" : "");
}

}  // namespace kerf::command
