#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/object/grab_cut.h"
#include "core/object/marks.h"
#include "core/object/segment_object.h"
#include "core/picture.h"

namespace kerf {

// Replaces the marks' trimap with the earlier mask, changed around each mark that contradicts it
// and nowhere else. Returns how the last search ended, with the rounds of all of them.
Labelling Correct(const Picture& picture, const cv::Mat1b& earlier_mask, Marks& marks,
                  const ObjectOptions& options, const Context& context);

}  // namespace kerf
