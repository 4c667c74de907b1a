// The server's log: one JSON object a line, on stderr.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/observer.h"

namespace kerf {

enum class LogLevel { kInfo, kWarning, kError };

// Lines below `level` are dropped. So are the oldest, should stderr stop taking them: logging never
// holds a request up.
void StartLog(LogLevel level);
// Writes what is pending. False if stderr has not taken it within a second.
bool StopLog();

// One line, written by Write. Values are escaped; keys must be plain words.
class LogLine {
 public:
  explicit LogLine(std::string_view event);

  LogLine& Text(std::string_view key, std::string_view value);
  LogLine& Count(std::string_view key, int64_t value);
  LogLine& Milliseconds(std::string_view key, double value);
  void Write(LogLevel level = LogLevel::kInfo) const;

 private:
  std::string fields_;
};

void LogCall(const CallRecord& record);

}  // namespace kerf
