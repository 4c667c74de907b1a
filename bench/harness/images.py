"""Image files and arrays. Colour arrays are in OpenCV's order: blue, green, red."""
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]


def decode(encoded: bytes, flags: int = cv2.IMREAD_UNCHANGED) -> Pixels:
    pixels: Pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), flags)
    return pixels


def read(path: Path, flags: int = cv2.IMREAD_UNCHANGED) -> Pixels:
    return decode(path.read_bytes(), flags)


def png(pixels: Pixels) -> bytes:
    return bytes(cv2.imencode(".png", pixels)[1])


def jpeg(pixels: Pixels, quality: int = 90) -> bytes:
    return bytes(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1])


def with_noise(pixels: Pixels | Floats, sigma: float) -> Pixels:
    noise = np.random.default_rng(0).standard_normal(pixels.shape, np.float32)
    return np.clip(pixels + sigma * noise + 0.5, 0, 255).astype(np.uint8)


def enlarge(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    """Bicubic, with noise: the result would otherwise be smoother than any camera's."""
    return with_noise(cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC), sigma=3)
