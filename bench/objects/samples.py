"""Pictures with a hint and a known object, and the folders that hold them."""
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Optional, Sequence

import cv2
import numpy as np
from kerf.v1 import kerf_pb2 as pb
from kerf.v1 import shapes_pb2 as shapes

from bench.harness import images
from bench.harness.images import Pixels

# The values of a trimap. In the truth, the middle one is a mixed edge pixel, which is not scored.
BACKGROUND, UNKNOWN, OBJECT = 0, 128, 255


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def window(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)


@dataclass(frozen=True)
class Sample:
    name: str
    encoded: bytes
    truth: Pixels
    hint: Optional[Box | bytes] = None  # A box, a trimap's file, or none for the main object.

    def pixels(self) -> Pixels:
        return images.decode(self.encoded, cv2.IMREAD_COLOR)

    def marks(self) -> Pixels:
        """The hint as a trimap."""
        if isinstance(self.hint, bytes):
            return images.decode(self.hint)
        marks = np.full_like(self.truth, BACKGROUND)
        marks[self.hint.window() if self.hint else ...] = UNKNOWN
        return marks

    def request(self, method: str) -> pb.SegmentRequest:
        target = pb.Target()
        if isinstance(self.hint, bytes):
            target.trimap = self.hint
        elif self.hint:
            target.box.CopyFrom(shapes.Box(**self.hint._asdict()))
        task = pb.ObjectsTask(targets=[target], method=f"OBJECT_METHOD_{method.upper()}")
        return pb.SegmentRequest(image=pb.Image(encoded=self.encoded), objects=task)


def box_around(truth: Pixels, padding: float) -> Box:
    """The object's extent, with that share of its size added on each side, within the picture."""
    x, y, width, height = cv2.boundingRect(truth)
    dx, dy = round(padding * width), round(padding * height)
    left, top = max(x - dx, 0), max(y - dy, 0)
    right, bottom = min(x + width + dx, truth.shape[1]), min(y + height + dy, truth.shape[0])
    return Box(left, top, right - left, bottom - top)


def load(data: Path, row: str) -> list[Sample]:
    """The samples of a row such as "voc / box". The hint "none" asks for the main object."""
    set_name, hint = row.split(" / ")
    folder = data / "objects" / set_name
    files = sorted((folder / "images").iterdir())
    hints: dict[str, Optional[Box | bytes]]
    if hint == "none":
        hints = {file.stem: None for file in files}
    elif (folder / hint).is_dir():
        hints = {file.stem: file.read_bytes() for file in (folder / hint).iterdir()}
    else:
        lines = map(str.split, (folder / f"{hint}.tsv").read_text().splitlines()[1:])
        hints = {name: Box(*map(int, numbers)) for name, *numbers in lines}
    return [Sample(file.stem, file.read_bytes(), images.read(folder / "truth" / f"{file.stem}.png"),
                   hints[file.stem]) for file in files]


def save(samples: Sequence[Sample], folder: Path) -> None:
    """Writes JPEG samples as a set that `load` can read, with a close box and a loose one."""
    for part in ("images", "truth"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for sample in samples:
        (folder / "images" / f"{sample.name}.jpg").write_bytes(sample.encoded)
        (folder / "truth" / f"{sample.name}.png").write_bytes(images.png(sample.truth))
    for hint, padding in (("box", 0.04), ("loose", 0.2)):
        rows = [("name", *Box._fields), *((s.name, *box_around(s.truth, padding)) for s in samples)]
        (folder / f"{hint}.tsv").write_text("".join("\t".join(map(str, r)) + "\n" for r in rows))
