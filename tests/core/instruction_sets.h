#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace kerf {

// Runs `check` once with each instruction set that the kernels are built for and this machine has.
template <class Check>
void OnEachInstructionSet(const Check& check) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace kerf
