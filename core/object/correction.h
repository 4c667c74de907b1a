#pragma once

#include <opencv2/core/mat.hpp>

#include "core/context.h"
#include "core/object/grab_cut.h"
#include "core/object/marks.h"
#include "core/object/segment_object.h"
#include "core/picture.h"

namespace kerf {

// Replaces the marks' trimap with the earlier mask, changed around each mark that contradicts it
// and nowhere else. Returns `outcome`, that of any search before, with the further rounds added.
Labelling Correct(const Picture& picture, const cv::Mat1b& earlier_mask, Labelling outcome,
                  Marks& marks, const ObjectOptions& options, const Context& context);

}  // namespace kerf
