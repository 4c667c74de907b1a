// Core is tested as the server runs it, without OpenCV's own threads. ThreadSanitizer cannot see
// how those synchronise, and would report each hand-over as a race.
#include <gtest/gtest.h>

#include <opencv2/core/utility.hpp>

namespace kerf {
namespace {

class OneThread : public testing::Environment {
  void SetUp() override { cv::setNumThreads(0); }
};

const testing::Environment* const kOneThread = testing::AddGlobalTestEnvironment(new OneThread);

}  // namespace
}  // namespace kerf
