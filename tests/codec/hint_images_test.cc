#include "server/codec/hint_images.h"

#include <opencv2/imgproc.hpp>

#include "tests/codec/files.h"

namespace kerf {
namespace {

const cv::Size kSize(120, 90);

// Background round the edge, and strokes of both kinds in the unknown middle.
cv::Mat1b Trimap(int line = cv::LINE_8) {
  cv::Mat1b trimap(kSize, 0);
  cv::circle(trimap, {60, 45}, 41, 128, cv::FILLED, line);
  cv::circle(trimap, {50, 40}, 13, 255, cv::FILLED, line);
  cv::line(trimap, {35, 65}, {80, 72}, 255, 3, line);
  cv::line(trimap, {75, 20}, {85, 50}, 0, 3, line);
  return trimap;
}

absl::StatusOr<cv::Mat1b> Read(const std::string& file,
                               TrimapEncoding encoding = TrimapEncoding::kShades) {
  return DecodeTrimap(file, kSize, encoding);
}

cv::Mat Converted(const cv::Mat& image, int depth, double scale) {
  cv::Mat converted;
  image.convertTo(converted, depth, scale);
  return converted;
}

cv::Mat Merged(const std::vector<cv::Mat>& channels) {
  cv::Mat merged;
  cv::merge(channels, merged);
  return merged;
}

TEST(Trimap, EveryLosslessFormGivesTheSameMarks) {
  const cv::Mat1b trimap = Trimap();
  const cv::Mat rgb = Merged({trimap, trimap, trimap});
  const cv::Mat1b painted = trimap != 128;
  for (const std::string& file :
       {Save(trimap, ".png"), Save(rgb, ".png"), Save(rgb, ".png[palette,dither=0]"), SaveBmp(rgb),
        Save(Converted(trimap, CV_16U, 257), ".png"), Save(Converted(trimap, CV_16U, 1), ".png"),
        Save(Converted(trimap, CV_16U, 1), ".tif"), Save(trimap * 0.7 + 40, ".png"),
        Save(Merged({trimap == 255, painted}), ".png"),
        Save(Merged({trimap != 0, painted * 0.4}), ".png")}) {
    EXPECT_EQ(Difference(Read(file).value(), trimap), 0) << file.size();
  }
  if (CanSave(".gif")) {
    EXPECT_EQ(Difference(Read(Save(rgb, ".gif")).value(), trimap), 0);
  }
}

TEST(Trimap, SoftAndRingingEdgesMakeNoFalseMarks) {
  const cv::Mat1b clean = Trimap();
  const cv::Mat1b soft = Trimap(cv::LINE_AA);
  for (const auto& [file, drawn] : {std::pair(Save(soft, ".png"), soft),
                                    {Save(clean, ".jpg[Q=75]"), clean},
                                    {Save(clean, ".jpg[Q=25]"), clean},
                                    {Save(clean, ".webp[Q=30]"), clean}}) {
    const cv::Mat1b trimap = Read(file).value();
    for (const int mark : {0, 255}) {
      // A mark may creep onto the next pixel of its own stroke's edge, but no further.
      cv::Mat1b near;
      cv::dilate(drawn == mark, near, cv::Mat());
      EXPECT_EQ(cv::countNonZero((trimap == mark) & ~near), 0);
      EXPECT_GT(cv::countNonZero(trimap == mark), 0.93 * cv::countNonZero(clean == mark));
    }
  }
}

TEST(Trimap, OpenCvLabelsMustBeDeclared) {
  cv::Mat1b labels(kSize, 2);
  labels.colRange(60, 120) = 3;
  labels.setTo(0, Trimap() == 0).setTo(1, Trimap() == 255);
  for (const std::string& file :
       {Save(labels, ".png"), Save(Converted(labels, CV_16U, 1), ".png")}) {
    EXPECT_EQ(Difference(Read(file, TrimapEncoding::kOpenCv).value(), Trimap()), 0);
    EXPECT_THAT(Read(file), IsRefused("0 to 3"));
    EXPECT_THAT(DecodeMask(file, kSize), IsRefused("0 to 3"));
  }
  EXPECT_THAT(Read(Save((labels == 1) & 1, ".png")), IsRefused("only 0 and 1"));
  EXPECT_THAT(Read(Save(Trimap(), ".png"), TrimapEncoding::kOpenCv), IsRefused("value 255"));
  EXPECT_THAT(Read(Save(labels, ".jpg"), TrimapEncoding::kOpenCv), IsRefused("lossy"));
}

TEST(Trimap, RefusesWhatItWouldMisread) {
  cv::Mat4b layer(kSize, {0, 255, 0, 0});
  EXPECT_EQ(cv::countNonZero(Read(Save(layer, ".png")).value() != 128), 0);
  layer(7, 5) = {255, 0, 0, 255};
  EXPECT_THAT(Read(Save(layer, ".png")), IsRefused("#ff0000 at (5, 7)"));
  EXPECT_THAT(Read(Save(Trimap().rowRange(0, 80), ".png")),
              IsRefused("120x80, but the image's is 120x90"));
  EXPECT_THAT(Read(Save(Trimap().t(), ".png")), IsRefused("orientation"));
}

TEST(Mask, EveryFormGivesTheSameMask) {
  const cv::Mat1b mask = Trimap() == 255;
  const cv::Mat1b black(kSize, 0);
  const cv::Mat noise = Noise(kSize, CV_8UC1);
  for (const std::string& file :
       {Save(mask, ".png"), Save(mask, ".png[bitdepth=1]"), Save(mask & 1, ".png"),
        Save(mask, ".jpg[Q=60]"), Save(Converted(mask & 1, CV_16U, 1), ".png"),
        Save(Merged({mask & 128, black, black}), ".png"),
        Save(Merged({noise, noise, black, mask}), ".png")}) {
    EXPECT_EQ(Difference(DecodeMask(file, kSize).value(), mask), 0) << file.size();
  }
  EXPECT_EQ(cv::countNonZero(DecodeMask(Save(black, ".png"), kSize).value()), 0);
}

}  // namespace
}  // namespace kerf
