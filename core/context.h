// How a caller watches, stops and lends threads to a segmentation.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <opencv2/core/mat.hpp>

namespace kerf {

enum class StopReason {
  kConverged,      // The labels have (all but) stopped changing.
  kKlSettled,      // The divergence between the two sides' models has stopped changing.
  kMaxIterations,  // The cap was reached.
  kNothingToSolve  // The hints or the picture left no choice.
};

// The state after one round of either main loop.
struct Iteration {
  int index = 0;  // From 1.
  double data_energy = 0;
  double pair_energy = 0;
  double kl_divergence = 0;    // Objects only.
  int64_t changed_pixels = 0;  // Scaled to the full picture's resolution.
  int labels = 0;
  int components = 0;
  // Renders the current labels over the whole picture at the given size: 0 or 255 for an object,
  // the label modulo 256 for regions. Valid only during the callback.
  std::function<cv::Mat1b(cv::Size)> preview;
};

// Unwinds a computation whose Context asked it to stop.
struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

// Every member is optional. None of them can change a result.
struct Context {
  // Called on the calling thread after each round.
  std::function<void(const Iteration&)> on_iteration;
  // Polled every few milliseconds, from any thread that does the work. Must be cheap.
  std::function<bool()> should_stop;
  // Runs task(0) ... task(count - 1) in any order on any threads, waits for all of them, and
  // rethrows the first exception. Tasks may call it in turn.
  std::function<void(int count, const std::function<void(int)>& task)> run_parallel;

  // Throws Interrupted once should_stop says so.
  void Checkpoint() const;

  // Runs independent tasks, with a checkpoint ahead of each.
  void ForEach(int count, const std::function<void(int)>& task) const;

  // The same, for two tasks of different kinds.
  void Both(const std::function<void()>& first, const std::function<void()>& second) const;

  // Runs `task` on strips of rows that together cover `size`. The strips depend on `size` alone.
  void ForEachStrip(cv::Size size, const std::function<void(cv::Range rows)>& task) const;
};

}  // namespace kerf
