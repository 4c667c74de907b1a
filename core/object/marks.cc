#include "core/object/marks.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <opencv2/imgproc.hpp>

#include "absl/strings/str_format.h"
#include "core/features/resample.h"
#include "core/object/strokes.h"

namespace kerf {
namespace {

// Far beyond any picture, and far short of overflow.
constexpr double kLargestCoordinate = 1e9;
// How far the box reaches past an object mark outside it, as a share of the box's size: the click
// is on the missed part, and not at its tip.
constexpr double kReachPastMarks = 0.15;

bool IsCoordinate(double value) { return std::abs(value) <= kLargestCoordinate; }

cv::Rect2d Frame(cv::Size size) { return cv::Rect(cv::Point(), size); }

absl::Status ValidateBox(const cv::Rect2d& box, cv::Size size) {
  const auto refuse = [&](const char* fault) {
    return absl::InvalidArgumentError(
        absl::StrFormat("box %g,%g,%g,%g (x,y,width,height) %s; the image is %dx%d", box.x, box.y,
                        box.width, box.height, fault, size.width, size.height));
  };
  if (!std::ranges::all_of(std::array{box.x, box.y, box.width, box.height}, IsCoordinate)) {
    return refuse("holds a number that is no pixel coordinate");
  }
  if (box.empty()) return refuse("must have a positive width and height");
  if ((box & Frame(size)).empty()) return refuse("lies outside the image");
  if (std::min(box.width, box.height) < 1 && std::max({box.x, box.y, box.width, box.height}) <= 1) {
    return refuse("is in fractions of the image, but must be in pixels");
  }
  return absl::OkStatus();
}

absl::Status ValidateStroke(const Stroke& stroke, size_t index, cv::Size size) {
  const auto refuse = [&](const std::string& fault) {
    return absl::InvalidArgumentError(absl::StrFormat("strokes[%d] %s; the image is %dx%d", index,
                                                      fault, size.width, size.height));
  };
  if (stroke.points.empty()) return refuse("has no points");
  if (!IsCoordinate(stroke.width) || stroke.width < 0) {
    return refuse(absl::StrFormat("has width %g, which must be 0 or more pixels", stroke.width));
  }
  cv::Point2d low = stroke.points[0], high = low;
  for (const cv::Point2d& point : stroke.points) {
    if (!IsCoordinate(point.x) || !IsCoordinate(point.y)) {
      return refuse(absl::StrFormat("has %g,%g, which is no pixel coordinate", point.x, point.y));
    }
    low = {std::min(low.x, point.x), std::min(low.y, point.y)};
    high = {std::max(high.x, point.x), std::max(high.y, point.y)};
  }
  const double radius = stroke.width / 2;
  if (high.x + radius < 0 || high.y + radius < 0 || low.x - radius >= size.width ||
      low.y - radius >= size.height) {
    return refuse(
        absl::StrFormat("at %g,%g lies outside the image", stroke.points[0].x, stroke.points[0].y));
  }
  return absl::OkStatus();
}

absl::Status ValidateSize(const char* name, const cv::Mat& image, cv::Size size) {
  if (image.empty() || image.size() == size) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat("%s is %dx%d, but must be the image's %dx%d",
                                                    name, image.cols, image.rows, size.width,
                                                    size.height));
}

// Every pixel that the box touches.
cv::Rect WholePixels(const cv::Rect2d& box) {
  const cv::Point corner(cvFloor(box.x), cvFloor(box.y));
  return {corner, cv::Point(std::max(corner.x + 1, cvCeil(box.br().x)),
                            std::max(corner.y + 1, cvCeil(box.br().y)))};
}

// The trimap and the strokes alone.
cv::Mat1b DrawnMarks(cv::Size size, const Hints& hints, const Context& context) {
  cv::Mat1b trimap(size);
  context.ForEachStrip(size, [&](cv::Range rows) {
    if (hints.trimap.empty()) {
      trimap.rowRange(rows) = kUnknown;
    } else {
      hints.trimap.rowRange(rows).copyTo(trimap.rowRange(rows));
    }
  });
  PaintStrokes(hints.strokes, trimap, context);
  return trimap;
}

cv::Rect BoxAroundMarks(cv::Rect box, const cv::Mat1b& trimap) {
  const cv::Rect marked = Extent(trimap, kObject);
  if (marked.empty()) return box;
  const cv::Rect reach =
      Grown(marked, cvCeil(kReachPastMarks * std::sqrt(box.area())), trimap.size());
  return {cv::Point(marked.x < box.x ? reach.x : box.x, marked.y < box.y ? reach.y : box.y),
          cv::Point(marked.br().x > box.br().x ? reach.br().x : box.br().x,
                    marked.br().y > box.br().y ? reach.br().y : box.br().y)};
}

// Whether transparency already outlines an object, rather than padding a rectangular picture or
// rounding its corners.
bool IsAlreadyCutOut(const cv::Mat1b& alpha) {
  constexpr double kPaddedFill = 0.95;
  if (alpha.empty()) return false;
  const int rim = cv::countNonZero(alpha.row(0)) + cv::countNonZero(alpha.row(alpha.rows - 1)) +
                  cv::countNonZero(alpha.col(0)) + cv::countNonZero(alpha.col(alpha.cols - 1));
  return rim < alpha.rows + alpha.cols &&
         cv::countNonZero(alpha) < kPaddedFill * cv::boundingRect(alpha).area();
}

bool IsEmpty(const Hints& hints) {
  return !hints.box && hints.trimap.empty() && hints.strokes.empty() && hints.earlier_mask.empty();
}

uint8_t MergeMarks(bool any_object, bool any_background) {
  return any_object == any_background ? kUnknown : any_object ? kObject : kBackground;
}

}  // namespace

absl::Status ValidateHints(const Hints& hints, cv::Size size) {
  absl::Status status = hints.box ? ValidateBox(*hints.box, size) : absl::OkStatus();
  status.Update(ValidateSize("trimap", hints.trimap, size));
  status.Update(ValidateSize("earlier_mask", hints.earlier_mask, size));
  for (size_t i = 0; i < hints.strokes.size(); ++i) {
    status.Update(ValidateStroke(hints.strokes[i], i, size));
  }
  return status;
}

Marks ResolveMarks(const Picture& picture, const Hints& hints, const Context& context) {
  const cv::Size size = picture.rgb.size();
  if (IsEmpty(hints) && IsAlreadyCutOut(picture.alpha)) return {picture.alpha != 0, {}};
  Marks marks;
  marks.trimap = DrawnMarks(size, hints, context);
  if (hints.box) {
    const cv::Rect2d& box = *hints.box;
    marks.box_clipped =
        box.x < 0 || box.y < 0 || box.br().x > size.width || box.br().y > size.height;
    marks.box = WholePixels(box & Frame(size));
    if (!hints.trimap.empty() || !hints.strokes.empty()) {
      marks.box = BoxAroundMarks(marks.box, marks.trimap);
    }
    ClearOutside(marks.box, marks.trimap, context);
  }
  ClearTransparent(picture.alpha, marks.trimap, context);
  return marks;
}

cv::Mat1b HalveMarks(const cv::Mat1b& trimap, const Context& context) {
  cv::Mat1b half(HalfOf(trimap.size()));
  context.ForEachStrip(half.size(), [&](cv::Range rows) {
    const int last = trimap.cols - 1;
    for (int y = rows.start; y < rows.end; ++y) {
      const uint8_t* upper = trimap[2 * y];
      const uint8_t* lower = trimap[std::min(2 * y + 1, trimap.rows - 1)];
      const auto merge = [=](int left, int right) {
        // Only kObject has its lowest bit set, and only kBackground its highest bit clear.
        const uint8_t any = upper[left] | upper[right] | lower[left] | lower[right];
        const uint8_t all = upper[left] & upper[right] & lower[left] & lower[right];
        return MergeMarks(any == kObject, all == kBackground);
      };
      uint8_t* out = half[y];
      for (int x = 0; x < last / 2; ++x) out[x] = merge(2 * x, 2 * x + 1);
      out[last / 2] = merge(last / 2 * 2, last);
    }
  });
  return half;
}

cv::Mat1b ShrinkMarks(const cv::Mat1b& trimap, cv::Size size) {
  const cv::Mat1b object = Resized(trimap == kObject, size);
  const cv::Mat1b background = Resized(trimap == kBackground, size);
  cv::Mat1b shrunk(size);
  std::transform(object[0], object[0] + object.total(), background[0], shrunk[0], MergeMarks);
  return shrunk;
}

cv::Rect Extent(const cv::Mat1b& trimap, uint8_t mark) {
  cv::Rect extent;
  for (int y = 0; y < trimap.rows; ++y) {
    const auto* first = static_cast<const uint8_t*>(std::memchr(trimap[y], mark, trimap.cols));
    if (first == nullptr) continue;
    const auto* last = static_cast<const uint8_t*>(memrchr(trimap[y], mark, trimap.cols));
    extent |= cv::Rect(first - trimap[y], y, last - first + 1, 1);
  }
  return extent;
}

void ClearOutside(cv::Rect box, cv::Mat1b& trimap, const Context& context) {
  context.ForEachStrip(trimap.size(), [&](cv::Range rows) {
    for (int y = rows.start; y < rows.end; ++y) {
      const bool is_level = y >= box.y && y < box.br().y;
      std::fill(trimap[y], trimap[y] + box.x, kBackground);
      std::fill(trimap[y] + (is_level ? box.br().x : box.x), trimap[y] + trimap.cols, kBackground);
    }
  });
}

void ClearTransparent(const cv::Mat1b& alpha, cv::Mat1b& trimap, const Context& context) {
  context.ForEachStrip(alpha.size(), [&](cv::Range rows) {
    trimap.rowRange(rows).setTo(kBackground, alpha.rowRange(rows) == 0);
  });
}

}  // namespace kerf
