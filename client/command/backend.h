// Where the command's requests go: to a server, or to the same service within this process.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/command/arguments.h"

namespace kerf::command {

// Thread-safe.
class Backend {
 public:
  static absl::StatusOr<std::unique_ptr<Backend>> Create(const Arguments& arguments);
  virtual ~Backend() = default;

  // Waits out a busy service. `on_progress` may be empty.
  virtual absl::StatusOr<v1::SegmentResponse> Segment(const v1::SegmentStreamRequest& request,
                                                      const ProgressCallback& on_progress) = 0;

  // How many requests in flight leave no worker idle.
  virtual int Appetite() const = 0;

  // Whether, after this error, every other request would fail too.
  virtual bool IsHopeless(const absl::Status& error) = 0;
};

// What `kerf health` asks.
absl::Status CheckServer(const Arguments& arguments);

}  // namespace kerf::command
