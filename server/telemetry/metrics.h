// Prometheus metrics. No label's value comes from a caller.
#pragma once

#include <memory>
#include <string>

#include "server/observer.h"

namespace kerf {

// Thread-safe.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void CountStart(const CallInfo& info);
  void CountClose(const CallRecord& record);

  // Everything in Prometheus's text format, with the gauges read from `service`.
  std::string Render(const Service& service, bool ready) const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace kerf
