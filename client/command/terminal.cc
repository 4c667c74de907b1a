#include "client/command/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace kerf::command {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";
constexpr size_t kBarCells = 24;
constexpr size_t kUsualColumns = 80;

std::mutex screen;
std::string status;

std::string Printable(std::string_view text) {
  std::string printable(text);
  std::ranges::replace_if(printable, absl::ascii_iscntrl, '?');
  return printable;
}

size_t Columns() {
  winsize size{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : kUsualColumns;
}

const char* Eraser() { return status.empty() ? "" : kEraseLine; }

}  // namespace

void Say(std::string_view line) {
  const std::lock_guard lock(screen);
  std::fputs(absl::StrCat(Eraser(), Printable(line), "\n", status).c_str(), stderr);
}

bool Succeeds(const absl::Status& result) {
  if (!result.ok()) Say(absl::StrCat("kerf: ", result.message()));
  return result.ok();
}

void ShowStatus(std::string_view line) {
  if (isatty(STDERR_FILENO) == 0) return;
  const std::lock_guard lock(screen);
  const char* eraser = Eraser();
  status = Printable(line.substr(0, Columns() - 1));
  std::fputs(absl::StrCat(eraser, status).c_str(), stderr);
}

bool PrintResult(std::string_view line) {
  const std::lock_guard lock(screen);
  std::fputs(Eraser(), stderr);
  const bool written = std::fwrite(line.data(), 1, line.size(), stdout) == line.size() &&
                       std::fputc('\n', stdout) != EOF && std::fflush(stdout) == 0;
  std::fputs(status.c_str(), stderr);
  return written;
}

std::string Count(size_t count, std::string_view noun) {
  return absl::StrCat(count, " ", std::string(noun), count == 1 ? "" : "s");
}

std::string ProgressBar(size_t done, size_t done_before, size_t total,
                        std::chrono::duration<double> elapsed) {
  std::string cells(kBarCells * done / std::max<size_t>(total, 1), '=');
  cells += '>';
  cells.resize(kBarCells, ' ');
  std::string bar = absl::StrFormat("[%s] %d/%d", cells, done, total);
  if (done > done_before && elapsed.count() > 0) {
    const double rate = (done - done_before) / elapsed.count();
    const int64_t seconds = std::lround((total - done) / rate);
    absl::StrAppendFormat(&bar, "  %.1f/s  %d:%02d left", rate, seconds / 60, seconds % 60);
  }
  return bar;
}

}  // namespace kerf::command
