#include "server/queue/upload_gate.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace kerf {

bool UploadGate::Enter(Upload upload) {
  std::list<Upload> evicted;
  Lock lock(mutex_);
  if (Count() >= capacity_) {
    if (slow_.empty()) return false;
    evicted.splice(evicted.end(), slow_, slow_.begin());
  }
  waiting_.push_back(std::move(upload));
  StartWaiting(lock);
  for (const Upload& slow : evicted) slow.shed();
  return true;
}

void UploadGate::Leave(const void* owner) {
  std::list<Upload> left;  // Outlives the lock, since a callback may own anything.
  Lock lock(mutex_);
  for (std::list<Upload>* list : {&fresh_, &overdue_, &slow_, &waiting_}) {
    const auto upload = std::ranges::find(*list, owner, &Upload::owner);
    if (upload == list->end()) continue;
    left.splice(left.end(), *list, upload);
    break;
  }
  StartWaiting(lock);
}

void UploadGate::Tick(Memory memory) {
  std::list<Upload> evicted;
  Lock lock(mutex_);
  if (memory == Memory::kSpare) {
    slow_.splice(slow_.end(), overdue_);
  } else if (memory == Memory::kShort && !waiting_.empty() && !slow_.empty()) {
    evicted.splice(evicted.end(), slow_, slow_.begin());
  } else if (memory == Memory::kExhausted) {
    evicted.splice(evicted.end(), slow_);
    evicted.splice(evicted.end(), overdue_);
  }
  overdue_.splice(overdue_.end(), fresh_);
  StartWaiting(lock);
  for (const Upload& upload : evicted) upload.shed();
}

int UploadGate::size() const {
  const Lock lock(mutex_);
  return Count();
}

void UploadGate::StartWaiting(Lock& lock) {
  std::vector<std::function<void()>> starts;
  while (!waiting_.empty() && std::ssize(fresh_) + std::ssize(overdue_) < slots_) {
    starts.push_back(std::move(waiting_.front().start));
    fresh_.splice(fresh_.end(), waiting_, waiting_.begin());
  }
  lock.unlock();
  for (const auto& start : starts) start();
}

int UploadGate::Count() const {
  return static_cast<int>(waiting_.size() + fresh_.size() + overdue_.size() + slow_.size());
}

}  // namespace kerf
