#include "core/object/scouts.h"

#include <array>
#include <cmath>

#include "core/cut/soft_cut.h"
#include "core/models/product.h"
#include "core/object/likeness.h"

namespace kerf {
namespace {

using PerScout = SoftCut::Row;
// A row a patch, and a column a scout.
using Table = SoftCut::Values;

struct Scout {
  // Nats in favour of the object: at the start, and in every round after.
  float start;
  float bias;
  float border_price;
  // The weight of colour. See kTextureWeight.
  float colour;
};

// They expect small objects or large, ragged or smooth, and trust colour more or less.
constexpr std::array<Scout, SoftCut::kProblems> kScouts = {{
    {-5.1F, -0.91F, 0.2F, 0.62F},
    {-5.1F, -0.097F, 0.08F, 0.31F},
    {-3.3F, 0.51F, 0.27F, 0.22F},
    {-2.7F, -0.043F, 0.18F, 0.63F},
    {-0.98F, 1.9F, 0.14F, 0.38F},
    {-0.84F, 0.6F, 0.2F, 0.74F},
    {-0.82F, -0.27F, 0.34F, 0.33F},
    {-0.54F, 0.87F, 0.16F, 0.12F},
}};
constexpr int kRounds = 5;
constexpr int kSweepsPerRound = 10;

// The weights of the evidence from each likeness, and the density below which each says no more.
constexpr float kTextureWeight = 0.93F;
constexpr float kRegionWeight = 0.39F;
constexpr std::array<float, kLikenessKinds> kLeastDensities = {4e-06F, 0.0003F, 5e-05F};
// The prior counts for more at the start, when there is little else.
constexpr float kStartingPrior = 1.9F;
// A patch with this many nats is object with odds of e. One outside the box has kClosed.
constexpr float kDoubt = 0.37F;
constexpr float kClosed = -3.7F;

// A border's price falls to half at these log odds of an outline, and never below the floor.
constexpr float kHalfPriceOdds = -0.3F;
constexpr float kPriceFloor = 0.07F;
// Flow across a border, against its price, for each nat between its sides.
constexpr float kConductance = 1.4F;

// On the scale where a side of the box is at 1: a result that reaches less far is stretched, by the
// patches from kStretchBehind short of its reach to kStretchAhead beyond; or loses merit.
constexpr float kStretchedBelow = 0.7F;
constexpr float kStretchBehind = 0.2F;
constexpr float kStretchAhead = 0.3F;
constexpr float kShortBelow = 0.6F;

// Each likeness's part in a result's distinctness.
constexpr std::array<float, kLikenessKinds> kDistinctness = {0.47F, 0.72F, 1.0F};
// The merit of overlapping all the other results.
constexpr float kAgreement = 11.0F;
// These keep the means over an empty result finite.
constexpr float kLeastArea = 1e-4F;
constexpr float kNegligibleArea = 0.02F;
constexpr float kLeastOutline = 0.05F;

PerScout Each(float Scout::* trait) {
  PerScout traits;
  for (int i = 0; i < traits.size(); ++i) traits[i] = kScouts[i].*trait;
  return traits;
}

float Price(const Patches::Border& border) {
  return 1 / (1 + std::exp(border.odds - kHalfPriceOdds)) + kPriceFloor;
}

// What the scouts make of their present results.
struct Outlook {
  // How much of each patch is object, from 0 to 1.
  Table object;
  PerScout area;
  // By each likeness: the nats for the object, and how well they tell the two sides apart.
  std::array<Table, kLikenessKinds> evidence;
  std::array<PerScout, kLikenessKinds> separation;
  // A row for each side of the box.
  Eigen::Array<float, 4, SoftCut::kProblems> reach;
};

class Party {
 public:
  Party(const Patches& patches, const Briefing& briefing)
      : patches_(patches),
        briefing_(briefing),
        likenesses_(MeasureLikenesses(patches)),
        is_open_((briefing.open_area > 0).cast<float>()),
        cut_(is_open_ / briefing.area) {
    for (int kind = 0; kind < kLikenessKinds; ++kind) {
      like_any_[kind] =
          (likenesses_[kind] * (briefing.open_area + briefing.background).matrix()).array();
    }
    for (const Patches::Border& border : patches.borders) {
      const float price = Price(border) * border.length / briefing.side;
      cut_.Connect(border.first, border.second, price * kConductance,
                   price * Each(&Scout::border_price));
    }
  }

  // There is no result to learn from yet, so colours are weighed against the known background's.
  Table FirstGains() const {
    const auto log_density = [&](const PerPatch& areas) {
      return LogDensity(likenesses_[kByColour], areas, kLeastDensities[kByColour]);
    };
    const PerPatch gains = briefing_.prior * kStartingPrior +
                           briefing_.first_look * (log_density(briefing_.likely_object) -
                                                   log_density(briefing_.background));
    return Each(&Scout::start).replicate(patches_.size(), 1).colwise() + gains;
  }

  Table Gains(const Outlook& outlook) const {
    Table gains = outlook.evidence[kByColour].rowwise() * Each(&Scout::colour) +
                  outlook.evidence[kByTexture] * kTextureWeight +
                  outlook.evidence[kByRegion] * kRegionWeight;
    gains = (gains.colwise() + briefing_.prior).rowwise() + Each(&Scout::bias);
    for (int side = 0; side < 4; ++side) {
      const PerScout reach = outlook.reach.row(side);
      const PerScout pull = (kStretchedBelow - reach).max(0) * briefing_.stretch;
      for (int patch = 0; patch < patches_.size(); ++patch) {
        const PerScout beyond = briefing_.towards(patch, side) - reach;
        gains.row(patch) += pull * (beyond.min(kStretchAhead) + kStretchBehind).max(0);
      }
    }
    return gains;
  }

  Outlook Cut(const Table& gains) {
    const Table open_gains = ((gains - kClosed).colwise() * is_open_) + kClosed;
    const Table firmness = cut_.Smooth(open_gains, kSweepsPerRound) / kDoubt;
    // Bounded, which keeps the products below clear of denormal numbers.
    return Survey(firmness.max(-20).logistic().colwise() * is_open_);
  }

  PerScout Merit(const Outlook& outlook) const {
    const Merits& merits = briefing_.merits;
    PerScout distinctness = PerScout::Zero();
    for (int kind = 0; kind < kLikenessKinds; ++kind) {
      distinctness += outlook.separation[kind] * kDistinctness[kind];
    }
    return merits.size * (outlook.area + kNegligibleArea).log() +
           merits.distinctness * distinctness + kAgreement * Agreement(outlook.object) -
           merits.dear_outline * OutlinePrice(outlook.object) -
           merits.shortfall * (kShortBelow - outlook.reach.colwise().minCoeff()).max(0) -
           (outlook.object.colwise() * briefing_.toll).colwise().sum();
  }

 private:
  Outlook Survey(const Table& object) const {
    Outlook outlook;
    outlook.object = object;
    const Table inside = object.colwise() * briefing_.open_area;
    const Table outside = (-inside).colwise() + (briefing_.open_area + briefing_.background);
    outlook.area = inside.colwise().sum() + kLeastArea;
    const PerScout per_inside = outlook.area.inverse();
    const PerScout per_outside = (outside.colwise().sum() + kLeastArea).inverse();
    const Table contrast = inside.rowwise() * per_inside - outside.rowwise() * per_outside;
    for (int kind = 0; kind < kLikenessKinds; ++kind) {
      const Table like_inside = Product(likenesses_[kind], inside.matrix()).array();
      const Table like_outside = ((-like_inside).colwise() + like_any_[kind]).max(0);
      const Table& evidence = outlook.evidence[kind] =
          ((like_inside.rowwise() * per_inside + kLeastDensities[kind]) /
           (like_outside.rowwise() * per_outside + kLeastDensities[kind]))
              .log();
      outlook.separation[kind] = (evidence / (2 + evidence.abs()) * contrast).colwise().sum();
    }
    outlook.reach = briefing_.reaches.matrix().transpose().lazyProduct(inside.matrix());
    outlook.reach = (outlook.reach.rowwise() * per_inside + 1e-6F).log() / kReachSharpness;
    return outlook;
  }

  // The mean price of a border along each result's outline.
  PerScout OutlinePrice(const Table& object) const {
    PerScout length = PerScout::Constant(kLeastOutline * briefing_.side), price = length;
    for (const Patches::Border& border : patches_.borders) {
      const PerScout cut = (object.row(border.first) - object.row(border.second)).abs();
      length += cut * border.length;
      price += cut * (border.length * Price(border));
    }
    return price / length;
  }

  // Each result's mean IoU with all of them.
  PerScout Agreement(const Table& object) const {
    using Pairs = Eigen::Array<float, SoftCut::kProblems, SoftCut::kProblems>;
    const Table inside = object.colwise() * briefing_.open_area;
    const Pairs shared = inside.matrix().transpose().lazyProduct(object.matrix());
    const Pairs own = shared.matrix().diagonal().replicate<1, SoftCut::kProblems>();
    return (shared / (own + own.transpose() - shared + kLeastArea)).colwise().mean();
  }

  const Patches& patches_;
  const Briefing& briefing_;
  Likenesses likenesses_;
  // Each patch's likeness to both sides together.
  std::array<PerPatch, kLikenessKinds> like_any_;
  PerPatch is_open_;
  SoftCut cut_;
};

}  // namespace

cv::Mat1f SendScouts(const Patches& patches, const Briefing& briefing, const Context& context) {
  Party party(patches, briefing);
  Outlook outlook = party.Cut(party.FirstGains());
  for (int round = 0; round < kRounds; ++round) {
    context.Checkpoint();
    outlook = party.Cut(party.Gains(outlook));
  }
  const PerScout merit = party.Merit(outlook);
  const PerScout say = (merit - merit.maxCoeff()).max(-20).exp();
  return patches.Paint((outlook.object.rowwise() * (say / say.sum())).rowwise().sum());
}

}  // namespace kerf
