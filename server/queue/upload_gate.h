// Decides which calls may have their uploads read.
//
// gRPC tells an upload's size only once all of it is in memory, so each is assumed to be as large
// as is allowed, and only a few slots fit the budget. An upload that turns out to be slow gives its
// slot back and goes on in memory that is really spare; its owner watches that memory, and sheds
// such uploads when it runs out. So callers that stall keep nobody else waiting.
#pragma once

#include <functional>
#include <list>
#include <mutex>

namespace kerf {

// Thread-safe. Callbacks run with no lock held, on whichever thread made them due.
class UploadGate {
 public:
  struct Upload {
    // Names the upload to Leave.
    const void* owner = nullptr;
    // It may be read now.
    std::function<void()> start;
    // It must be given up.
    std::function<void()> shed;
  };

  // The state of the process's memory, and what a tick then does.
  enum class Memory {
    kSpare,     // Overdue uploads become slow.
    kRising,    // Nothing: they may be the cause.
    kShort,     // If others are waiting, the oldest slow upload is shed.
    kExhausted  // All slow and overdue uploads are shed.
  };

  // `capacity` bounds the uploads in all states together.
  UploadGate(int slots, int capacity) : slots_(slots), capacity_(capacity) {}

  // False when the gate is full, even after shedding its oldest slow upload.
  bool Enter(Upload upload);
  void Leave(const void* owner);

  // To be called at a steady rate. An upload is overdue once it has been read for a whole tick.
  void Tick(Memory memory);

  int size() const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  // Fills the free slots, and releases the lock.
  void StartWaiting(Lock& lock);
  int Count() const;

  const int slots_;
  const int capacity_;
  mutable std::mutex mutex_;
  // An upload moves down these lists. The middle two hold slots.
  std::list<Upload> waiting_;
  std::list<Upload> fresh_;
  std::list<Upload> overdue_;
  std::list<Upload> slow_;
};

}  // namespace kerf
