#include "server/system/crash_report.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <vector>

namespace kerf {

// A signal handler can neither lock nor allocate, so each id lies ready in fixed storage.
struct RunningRequest::Slot {
  std::atomic<bool> taken;
  std::atomic<int> length;  // 0 until the text is complete.
  std::array<char, 256> json;
};

namespace {

std::array<RunningRequest::Slot, 512> slots;
std::array<struct sigaction, NSIG> earlier_actions;

// Gives the handler somewhere to run when a codec has overflowed its thread's stack.
class SignalStack {
 public:
  SignalStack() {
    stack_t current{};
    if (sigaltstack(nullptr, &current) != 0 || (current.ss_flags & SS_DISABLE) == 0) return;
    memory_.resize(64 << 10);
    const stack_t stack{.ss_sp = memory_.data(), .ss_flags = 0, .ss_size = memory_.size()};
    sigaltstack(&stack, nullptr);
  }
  ~SignalStack() {
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    if (!memory_.empty()) sigaltstack(&none, nullptr);
  }

 private:
  std::vector<char> memory_;
};

void Write(std::string_view text) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

void Report(int signal) {
  Write("\n{\"level\":\"critical\",\"event\":\"crash\",\"signal\":\"SIG");
  Write(sigabbrev_np(signal));
  Write("\",\"running_requests\":[");
  const char* opening = "\"";
  for (const RunningRequest::Slot& slot : slots) {
    const size_t length = slot.length;
    if (length == 0) continue;
    Write(opening);
    Write({slot.json.data(), length});
    Write("\"");
    opening = ",\"";
  }
  Write("]}\n");
  sigaction(signal, &earlier_actions[signal], nullptr);
  raise(signal);
}

}  // namespace

void InstallCrashReport() {
  struct sigaction action{};
  action.sa_handler = Report;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL}) {
    sigaction(signal, &action, &earlier_actions[signal]);
  }
}

RunningRequest::RunningRequest(std::string_view id) {
  thread_local const SignalStack stack;
  for (Slot& slot : slots) {
    if (slot.taken.exchange(true)) continue;
    int length = 0;
    for (const char c : id.substr(0, slot.json.size() / 2)) {
      if (c == '"' || c == '\\') slot.json[length++] = '\\';
      slot.json[length++] = c;
    }
    slot.length = length;
    slot_ = &slot;
    return;
  }
}

RunningRequest::~RunningRequest() {
  if (slot_ == nullptr) return;
  slot_->length = 0;
  slot_->taken = false;
}

}  // namespace kerf
