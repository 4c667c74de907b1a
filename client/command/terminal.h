// What the command shows on stderr: lines that stay, and below them one that changes.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace kerf::command {

// All of these are thread-safe. Control characters, which a file's name may hold, print as '?'.

// Prints a line that stays.
void Say(std::string_view line);

// Prints the error, if it is one.
bool Succeeds(const absl::Status& status);

// Replaces the changing line, cut to the terminal's width; empty removes it. Does nothing unless
// stderr is a terminal.
void ShowStatus(std::string_view line);

// Prints a line on stdout, clear of the changing line. False if it could not be written.
bool PrintResult(std::string_view line);

// "1 image", "2 images".
std::string Count(size_t count, std::string_view noun);

// "[=====>    ] 120/400  31.5/s  0:09 left". The rate counts only what is past `done_before`.
std::string ProgressBar(size_t done, size_t done_before, size_t total,
                        std::chrono::duration<double> elapsed);

}  // namespace kerf::command
