"""Markdown tables and contact sheets."""
from pathlib import Path
from typing import Optional, Sequence

import cv2
import numpy as np

from bench.harness.images import Pixels

Cell = Optional[str | int | float]

TILE_SIDE = 320
CAPTION_HEIGHT = 20
SHEET_COLUMNS = 4


class Table:
    """Prints each row as it arrives. Floats get three significant digits, and None a dash."""

    def __init__(self, title: str, *columns: str) -> None:
        print(f"\n### {title}\n")
        self.row(*columns)
        self.row(*["---"] * len(columns))

    def row(self, *cells: Cell) -> None:
        print(f"| {' | '.join(map(format_cell, cells))} |", flush=True)


def format_cell(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.{sum(abs(cell) < limit for limit in (1, 10, 100))}f}"
    return "-" if cell is None else str(cell)


def times(numerator: Optional[float], denominator: Optional[float]) -> Optional[str]:
    """A ratio, such as 12.5x."""
    return f"{numerator / denominator:.1f}x" if numerator and denominator else None


def write_sheet(path: Path, pictures: Sequence[tuple[str, Pixels]]) -> None:
    """Lays captioned colour pictures out in a grid."""
    height = TILE_SIDE + CAPTION_HEIGHT
    rows = -(-len(pictures) // SHEET_COLUMNS)
    sheet = np.zeros((rows * height, SHEET_COLUMNS * TILE_SIDE, 3), np.uint8)
    for index, (caption, picture) in enumerate(pictures):
        scale = (TILE_SIDE - 4) / max(picture.shape)
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        x, y = index % SHEET_COLUMNS * TILE_SIDE, index // SHEET_COLUMNS * height + CAPTION_HEIGHT
        sheet[y:y + small.shape[0], x:x + small.shape[1]] = small
        cv2.putText(sheet, caption, (x, y - 5), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255), 1,
                    cv2.LINE_AA)
    path.write_bytes(cv2.imencode(path.suffix, sheet)[1])
