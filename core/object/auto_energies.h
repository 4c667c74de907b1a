// Kerf's own method. Its cues and border prices come from the scene; what differs with the kind of
// hint is the prior and the start.
#pragma once

#include <opencv2/core/mat.hpp>

#include "core/object/energy.h"
#include "core/object/pyramid.h"
#include "core/object/scene.h"
#include "core/object/segment_object.h"

namespace kerf {

// For an object known only to lie within `box`, given in the picture's pixels. With an empty box,
// for the picture's main object.
Energy EnclosedEnergy(const Pyramid& pyramid, const Scene& scene, cv::Rect box,
                      const ObjectOptions& options, const Context& context);

// For an object marked by a few strokes.
Energy StrokedEnergy(const Pyramid& pyramid, const Scene& scene, const ObjectOptions& options,
                     const Context& context);

// Whether the marks leave so little open that they are a trimap rather than strokes.
bool IsDense(const cv::Mat1b& marks);

// What each cell gains for being nearer to the object's strokes than to the others.
cv::Mat1f LeanToStrokes(const Scene& scene, const cv::Mat1b& marks);

// By nearness to the marks alone: enough for a trimap, or for a first look at strokes.
Energy MarkedEnergy(const Scene& scene, const cv::Mat1b& marks, const ObjectOptions& options);

// For adding to an object the part that `strokes` point out. The grid marks both as object.
Energy CorrectionEnergy(const Pyramid& pyramid, const cv::Mat1b& strokes,
                        const ObjectOptions& options, const Context& context);

}  // namespace kerf
