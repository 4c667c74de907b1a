"""Generated product shots: a lit object on a studio backdrop, with a shadow and exact truth."""
from typing import Callable

import cv2
import numpy as np
from numpy.random import Generator

from bench.harness import images
from bench.harness.images import Floats, Pixels
from bench.objects.samples import BACKGROUND, OBJECT, UNKNOWN, Sample

# Outlines are drawn on a square of this side, and shrunk into the picture for soft edges.
SIDE = 1200
SIZES = [(640, 640), (800, 600), (600, 800)]
BACKDROPS = ["white", "graded", "spotlit"]


def bottle(canvas: Pixels, rng: Generator) -> None:
    heights = np.linspace(20, 1180, 200)
    neck, body, shoulder = rng.uniform(50, 110), rng.uniform(170, 300), rng.uniform(220, 480)
    radii = neck + (body - neck) / (1 + np.exp((shoulder - heights) / rng.uniform(15, 60)))
    sides = np.r_[np.c_[600 - radii, heights], np.c_[600 + radii, heights][::-1]]
    cv2.fillPoly(canvas, [sides.astype(np.int32)], 255)


def mug(canvas: Pixels, rng: Generator) -> None:
    top = int(rng.integers(200, 400))
    cv2.rectangle(canvas, (100, top), (800, 1080), 255, cv2.FILLED)
    for y in (top, 1080):
        cv2.ellipse(canvas, (450, y), (350, 100), 0, 0, 360, 255, cv2.FILLED)
    cv2.ellipse(canvas, (800, (top + 1080) // 2), (260, 230), 0, -90, 90, 255,
                int(rng.integers(60, 100)))


def carton(canvas: Pixels, rng: Generator) -> None:
    corners = [(130, 330), (560, 170), (1070, 300), (1050, 960), (660, 1130), (150, 1000)]
    cv2.fillPoly(canvas, [(corners + rng.uniform(-60, 60, (6, 2))).astype(np.int32)], 255)


def shoe(canvas: Pixels, rng: Generator) -> None:
    corners = [(70, 1130), (60, 850), (110, 560), (270, 660), (470, 560), (760, 850), (1080, 950),
               (1160, 1130)]
    cv2.fillPoly(canvas, [(corners + rng.uniform(-30, 30, (8, 2))).astype(np.int32)], 255)
    canvas[:] = 255 * (cv2.blur(canvas, (71, 71)) > 127)


def bag(canvas: Pixels, rng: Generator) -> None:
    inset = int(rng.integers(20, 130))
    corners = [(150 + inset, 520), (1050 - inset, 520), (1050, 1180), (150, 1180)]
    cv2.fillPoly(canvas, [np.array(corners)], 255)
    cv2.ellipse(canvas, (600, 540), (230, int(rng.integers(280, 480))), 0, 180, 360, 255,
                int(rng.integers(22, 50)))


def lamp(canvas: Pixels, rng: Generator) -> None:
    top, hem = int(rng.integers(120, 260)), int(rng.integers(420, 600))
    shade = [(600 - top, 20), (600 + top, 20), (960, hem), (240, hem)]
    cv2.fillPoly(canvas, [np.array(shade)], 255)
    cv2.line(canvas, (600, hem), (600, 1100), 255, int(rng.integers(20, 50)))
    cv2.ellipse(canvas, (600, 1120), (240, 60), 0, 0, 360, 255, cv2.FILLED)


def headphones(canvas: Pixels, rng: Generator) -> None:
    cv2.ellipse(canvas, (600, 720), (400, 620), 0, 180, 360, 255, int(rng.integers(50, 110)))
    for x in (220, 980):
        cv2.ellipse(canvas, (x, 920), (int(rng.integers(120, 190)), 260), 0, 0, 360, 255,
                    cv2.FILLED)


Outline = Callable[[Pixels, Generator], None]
OUTLINES: list[Outline] = [bottle, mug, carton, shoe, bag, lamp, headphones]


def place(outline: Outline, size: tuple[int, int], rng: Generator) -> Floats:
    """The object's opacity, somewhere near the middle of the picture."""
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    outline(canvas, rng)
    side = int(min(size) * rng.uniform(0.55, 0.85))
    x, y = (int((length - side) * rng.uniform(0.3, 0.7)) for length in size)
    alpha = np.zeros(size[::-1], np.float32)
    canvas = canvas[:, ::rng.choice([-1, 1])]
    shrunk = cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA)
    alpha[y:y + side, x:x + side] = shrunk / 255
    return alpha


def surface(alpha: Floats, pale: bool, rng: Generator) -> Floats:
    """Colours for the object: a rounded, grainy body with a printed band, lit from above."""
    colours = np.empty((*alpha.shape, 3), np.float32)
    colours[:] = rng.uniform(222, 240) + rng.uniform(-6, 6, 3) if pale else rng.uniform(15, 220, 3)
    x, y, width, height = cv2.boundingRect((alpha > 0).astype(np.uint8))
    top = y + int(height * rng.uniform(0.55, 0.75))
    colours[top:top + int(height * rng.uniform(0.05, 0.15))] = rng.uniform(40, 235, 3)
    cv2.putText(colours, "No. 42", (x + width // 3, top - 8), cv2.FONT_HERSHEY_DUPLEX, width / 400,
                rng.uniform(0, 255, 3).tolist(), 2)
    depth = cv2.distanceTransform((alpha > 0.5).astype(np.uint8), cv2.DIST_L2, 5)
    slope_y, slope_x = np.gradient(cv2.GaussianBlur(4 * np.sqrt(depth), (0, 0), 3))
    facing = (1 + rng.uniform(-0.5, 0.5) * slope_x + 0.4 * slope_y) / np.sqrt(
        1 + slope_x**2 + slope_y**2)
    light = 1 + (0.15 if pale else 0.5) * (facing - 1)
    grain = cv2.GaussianBlur(rng.normal(0, rng.uniform(0, 0.06), alpha.shape), (0, 0), 1)
    return np.asarray(colours * (light + grain)[..., None], np.float32)


def backdrop(kind: str, alpha: Floats, rng: Generator) -> Floats:
    y, x = np.meshgrid(*(np.linspace(-1, 1, length) for length in alpha.shape), indexing="ij")
    if kind == "white":
        return np.full((*alpha.shape, 3), rng.uniform(250, 258), np.float32)
    fall = (1 + rng.choice([-1, 1]) * y) / 2 if kind == "graded" else (x**2 + y**2) / 2
    colour = rng.uniform(225, 245) + rng.uniform(-10, 10, 3)
    return np.asarray(colour * (1 - rng.uniform(0.1, 0.35) * fall)[..., None], np.float32)


def shadow(alpha: Floats, rng: Generator) -> Floats:
    """The share of light lost: cast over the floor or dropped behind, and darker at the foot."""
    foot = np.flatnonzero(alpha.any(axis=1))[-1]
    lean, length = rng.uniform(-0.5, 0.5), rng.uniform(0.12, 0.35)
    on_floor = [[1, -lean, lean * foot], [0, length, (1 - length) * foot]]
    behind = [[1, 0, 40 * lean], [0, 1, 50 * length]]
    at_foot = [[1, 0, 0], [0, 0.05, 0.95 * foot + 3]]
    cast, contact = (cv2.warpAffine(alpha, np.array(matrix, float), alpha.shape[::-1])
                     for matrix in (on_floor if rng.random() < 0.6 else behind, at_foot))
    soft: Floats = rng.uniform(0.12, 0.35) * cv2.GaussianBlur(cast, (0, 0), rng.uniform(6, 16))
    return np.maximum(soft, rng.uniform(0.2, 0.5) * cv2.GaussianBlur(contact, (0, 0), 5), out=soft)


def product_shot(index: int) -> Sample:
    """Outlines, backdrops and paleness cycle with periods 7, 3 and 4. The name says which."""
    rng = np.random.default_rng(index)
    outline, kind, pale = OUTLINES[index % 7], BACKDROPS[index % 3], index % 4 == 3
    alpha = place(outline, SIZES[rng.integers(len(SIZES))], rng)
    behind = backdrop(kind, alpha, rng) * (1 - shadow(alpha, rng))[..., None]
    picture = (behind + alpha[..., None] * (surface(alpha, pale, rng) - behind)).astype(np.float32)
    truth = np.select([alpha < 0.02, alpha > 0.98], [BACKGROUND, OBJECT], UNKNOWN).astype(np.uint8)
    name = f"{index:02}_{outline.__name__}_{kind}_{'pale' if pale else 'coloured'}"
    return Sample(name, images.jpeg(images.with_noise(picture, rng.uniform(0.5, 2))), truth)


# Every combination once.
PRODUCT_COUNT = 7 * 3 * 4
