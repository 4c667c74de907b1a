"""Objects made from BSDS300's segmentations, in photographs that no constant was fitted to."""
from pathlib import Path
from typing import Iterator

import numpy as np

from bench.harness import images
from bench.harness.images import Pixels
from bench.objects.samples import OBJECT, Sample, box_around

# A segment passes for an object if it has between these shares of the picture, and runs along the
# frame for less than this share of its own width.
SMALLEST, LARGEST = 0.035, 0.5
MOST_CONTACT = 0.5


def likely_objects(labels: Pixels) -> Iterator[Pixels]:
    frame = np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]]
    for label, area in zip(*np.unique(labels, return_counts=True)):
        contact = np.count_nonzero(frame == label)
        if SMALLEST < area / labels.size < LARGEST and contact < MOST_CONTACT * area**0.5:
            yield np.where(labels == label, OBJECT, 0).astype(np.uint8)


def unseen(data: Path, padding: float) -> list[Sample]:
    """Boxes round the largest such segment of each odd-numbered photograph not in grabcut50."""
    folder = data / "regions" / "bsds300"
    seen = {file.stem for file in (data / "objects" / "grabcut50" / "images").iterdir()}
    samples = []
    for file in sorted((folder / "images").iterdir()):
        if int(file.stem) % 2 == 0 or file.stem in seen:
            continue
        found = [truth for drawing in sorted((folder / "truth").glob(f"{file.stem}_*.png"))
                 for truth in likely_objects(images.read(drawing))]
        if found:
            truth = max(found, key=np.count_nonzero)
            samples.append(Sample(file.stem, file.read_bytes(), truth, box_around(truth, padding)))
    return samples
