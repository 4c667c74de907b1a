"""The ways in which real pictures and boxes differ from a tidy data set's."""
from dataclasses import replace
from functools import partial
from typing import Callable

import cv2
import numpy as np

from bench.harness import images
from bench.harness.images import Pixels
from bench.objects.samples import BACKGROUND, OBJECT, UNKNOWN, Box, Sample, box_around

LARGE_PIXELS = 12e6
LOW_QUALITY = 40
# A part is thin if a disc of this share of the object's size does not fit into it.
THIN = 0.04


def box_of(sample: Sample) -> Box:
    assert isinstance(sample.hint, Box)
    return sample.hint


def mirrored(sample: Sample) -> Sample:
    box = box_of(sample)
    return Sample(sample.name, images.png(sample.pixels()[:, ::-1]), sample.truth[:, ::-1].copy(),
                  box._replace(x=sample.truth.shape[1] - box.x - box.width))


def recompressed(sample: Sample) -> Sample:
    return replace(sample, encoded=images.jpeg(sample.pixels(), LOW_QUALITY))


def grey(sample: Sample) -> Sample:
    return replace(sample, encoded=images.png(cv2.cvtColor(sample.pixels(), cv2.COLOR_BGR2GRAY)))


def rescaled(sample: Sample, pixels: Pixels, encoded: bytes) -> Sample:
    """The sample's truth and box, carried over to `pixels`, a resized copy of its picture."""
    height, width = pixels.shape[:2]
    truth = cv2.resize(sample.truth, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    scale = width / sample.truth.shape[1]
    return Sample(sample.name, encoded, truth, Box(*(round(scale * n) for n in box_of(sample))))


def halved(sample: Sample) -> Sample:
    pixels = cv2.resize(sample.pixels(), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return rescaled(sample, pixels, images.png(pixels))


def enlarged(sample: Sample, pixel_count: float = LARGE_PIXELS) -> Sample:
    scale = (pixel_count / sample.truth.size)**0.5
    height, width = (round(scale * side) for side in sample.truth.shape)
    pixels = images.enlarge(sample.pixels(), (width, height))
    return rescaled(sample, pixels, images.jpeg(pixels))


def padded(sample: Sample, padding: float) -> Sample:
    return replace(sample, hint=box_around(sample.truth, padding))


def touching_the_frame(sample: Sample) -> Sample:
    """Cropped so that the bottom and left edges each cut off a sixth of the object's extent."""
    extent = box_around(sample.truth, 0)
    window = np.s_[:extent.y + extent.height * 5 // 6, extent.x + extent.width // 6:]
    truth = sample.truth[window].copy()
    return Sample(sample.name, images.png(sample.pixels()[window]), truth, box_around(truth, 0.05))


def intricacy(sample: Sample) -> float:
    """The area of the object's thin parts and of its holes, as a share of its own."""
    solid = (sample.truth >= UNKNOWN).astype(np.uint8)
    side = round(THIN * max(box_around(solid, 0)[2:])) | 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    outlines = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    filled = cv2.drawContours(solid.copy(), outlines, -1, 1, cv2.FILLED)
    thin = np.count_nonzero(cv2.morphologyEx(solid, cv2.MORPH_TOPHAT, disc))
    holes = np.count_nonzero(filled[sample.truth == BACKGROUND])
    return (thin + holes) / np.count_nonzero(sample.truth == OBJECT)


VARIANTS: dict[str, Callable[[Sample], Sample]] = {
    "unchanged": lambda sample: sample,
    "mirrored": mirrored,
    f"JPEG at quality {LOW_QUALITY}": recompressed,
    "grey": grey,
    "halved": halved,
    **{f"box padded by {percent}%": partial(padded, padding=percent / 100)
       for percent in (0, 10, 25, 50)},
    "touching the frame": touching_the_frame,
}
