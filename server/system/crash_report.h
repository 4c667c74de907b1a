// Names the requests that were running if the process crashes, so that the image can be found.
#pragma once

#include <string_view>

namespace kerf {

// From now on, a fatal signal writes one log line to stderr and then takes its usual course.
void InstallCrashReport();

// Puts a request in the report for as long as it lives. `id` is visible ASCII.
class RunningRequest {
 public:
  explicit RunningRequest(std::string_view id);
  RunningRequest(const RunningRequest&) = delete;
  RunningRequest& operator=(const RunningRequest&) = delete;
  ~RunningRequest();

  struct Slot;

 private:
  Slot* slot_ = nullptr;
};

}  // namespace kerf
