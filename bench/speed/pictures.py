"""Pictures of any size and of several kinds, none of which Kerf was tuned on."""
from functools import partial
from pathlib import Path
from typing import Callable

import cv2
import numpy as np

from bench.harness import images
from bench.harness.images import Pixels

Size = tuple[int, int]  # Width and height.

SIZES: dict[str, Size] = {"64x64": (64, 64), "0.3 MP": (640, 480), "2 MP": (1632, 1224),
                          "12 MP": (4000, 3000), "48 MP": (8000, 6000)}
# From Debian's lomiri-wallpapers-16.04.
WALLPAPERS = Path("/usr/share/backgrounds")


def photograph(name: str, size: Size) -> bytes:
    pixels = images.read(WALLPAPERS / name, cv2.IMREAD_COLOR)
    if size[1] <= pixels.shape[0]:
        return images.jpeg(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    return images.jpeg(images.enlarge(pixels, size))


def screenshot(size: Size) -> bytes:
    """Overlapping windows full of small text."""
    rng = np.random.default_rng(0)
    pixels: Pixels = np.full((*size[::-1], 3), (120, 90, 60), np.uint8)
    for _ in range(8):
        x, y, width, height = (rng.uniform((0, 0, 0.3, 0.3), 0.7) * (*size, *size)).astype(int)
        window = pixels[y:y + height, x:x + width]
        window[:] = rng.integers(235, 256)
        window[:24] = rng.integers(40, 200, 3)
        for line in range(40, height, 18):
            text = "".join(rng.choice(list("etaoinshrdlu   "), width // 8))
            cv2.putText(window, text, (8, line), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (30, 30, 30))
    return images.png(pixels)


def artwork(size: Size) -> bytes:
    """Discs of a few flat colours."""
    rng = np.random.default_rng(0)
    pixels: Pixels = np.full((*size[::-1], 3), 255, np.uint8)
    palette = rng.integers(0, 256, (6, 3))
    for _ in range(24):
        centre = (rng.uniform(0.25, 0.75, 2) * size).astype(int).tolist()
        cv2.circle(pixels, centre, int(size[1] * rng.uniform(0.03, 0.15)),
                   rng.choice(palette).tolist(), cv2.FILLED, cv2.LINE_AA)
    return images.png(pixels)


def noise(size: Size) -> bytes:
    return images.jpeg(np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8), 75)


KINDS: dict[str, Callable[[Size], bytes]] = {
    "close-up": partial(photograph, "Dragonfly_by_Bolly.jpg"),
    "landscape": partial(photograph, "picosdeeuropa_by_Aitzol_Berasategi.jpg"),
    "screenshot": screenshot,
    "artwork": artwork,
    "noise": noise,
}
