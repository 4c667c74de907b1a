// What `auto` sees on the grid, before any hint is weighed.
#pragma once

#include <vector>

#include "core/context.h"
#include "core/features/contrast.h"
#include "core/features/planes.h"
#include "core/object/cue.h"
#include "core/object/pyramid.h"

namespace kerf {

struct Scene {
  Planes colour;
  Planes texture;
  // Colour contrast against that of the surroundings, plus texture contrast: about 1 on average,
  // and high on outlines.
  Contrasts edges;
};

Scene Observe(const Pyramid& pyramid, const Context& context);

// Components a side where the caller has no say. The kernel takes them four at a time.
inline constexpr int kUsualComponents = 4;

Cue ColourCue(const Planes& colour, int components);

// Each is weighted by how well it tells the sides apart in this picture.
std::vector<Cue> SceneCues(const Scene& scene, int components);

// The price of a border between neighbours: low along edges.
Contrasts BorderPrices(const Scene& scene, float scale);

// The cost of a move between neighbours: nothing across smooth ground, and high across edges.
Contrasts CrossingCosts(const Scene& scene, float per_cell);

}  // namespace kerf
