#include "core/context.h"

#include <gmock/gmock.h>

#include <vector>

namespace kerf {
namespace {

TEST(Context, StripsCoverEveryRowOnce) {
  for (const cv::Size size : {cv::Size(1, 1), cv::Size(4000, 3001), cv::Size(1 << 20, 3)}) {
    std::vector<int> visits(size.height);
    Context().ForEachStrip(size, [&](cv::Range rows) {
      for (int y = rows.start; y < rows.end; ++y) ++visits[y];
    });
    EXPECT_THAT(visits, testing::Each(1));
  }
}

TEST(Context, StopsBetweenTasks) {
  int finished = 0;
  Context context;
  context.should_stop = [&] { return finished == 3; };
  EXPECT_THROW(context.ForEach(10, [&](int) { ++finished; }), Interrupted);
  EXPECT_EQ(finished, 3);
}

}  // namespace
}  // namespace kerf
