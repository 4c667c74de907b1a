// What one request, and all of them together, may cost.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace kerf {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline constexpr int64_t kMiB = 1 << 20;
// Protocol Buffers cannot hold 2 GiB in one message, even one that is sent in chunks.
inline constexpr int64_t kLargestReplyBytes = 2047 * kMiB;

struct Limits {
  // The defaults, with workers and memory sized to this process's cgroup.
  static Limits ForThisMachine();

  // Threads that decode, segment and encode.
  int workers = 2;
  // Peak resident memory of the whole process.
  int64_t memory_bytes = 4096 * kMiB;
  // Jobs that may wait for a worker: this many small ones, and as many large.
  int max_queue = 64;

  // 0 takes a 24th of memory_bytes, up to 128 MiB.
  int64_t max_request_bytes = 0;
  int64_t max_pixels = 100'000'000;
  int max_side = 30'000;
  int max_objects = 256;
  // In a whole request.
  int max_strokes = 4096;
  // Points of strokes and corners of polygons, in a whole request.
  int max_points = 200'000;
  int max_iterations = 100;
  // The image formats that may be decoded, as in "jpeg,png". Empty allows all that Kerf reads.
  std::string formats;

  Seconds max_queue_wait{10};
  Seconds max_run_time{60};
  // For receiving a request, and again for sending its reply.
  Seconds max_transfer_time{30};

  // INVALID_ARGUMENT where the limits contradict each other.
  absl::Status Validate() const;

  // max_request_bytes, with its default resolved.
  int64_t RequestBytes() const;
};

// How Limits::memory_bytes is divided. What is left is for the program itself.
struct MemoryShares {
  explicit MemoryShares(const Limits& limits);

  // What a transport may buffer of an upload that it has not been told to read.
  static constexpr int kUnreadBytes = 256 << 10;

  int max_uploads;        // Being read, or waiting to be.
  int upload_slots;       // Each has room for the largest request and a parsed copy.
  int64_t waiting_bytes;  // For the requests in each lane of the queue.
  int64_t run_bytes;      // For running jobs and unsent replies.
  int64_t high_water;     // With more than this resident, slow uploads are shed.
};

// "12.5 MiB".
std::string FormatBytes(int64_t bytes);

}  // namespace kerf
