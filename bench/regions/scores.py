"""The Berkeley benchmark's three measures of how well two segmentations agree."""
from typing import Iterable, NamedTuple

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.uint16]


class Agreement(NamedTuple):
    pri: float  # The share of pixel pairs that both put together, or both apart.
    voi: float  # Variation of information, in bits.
    covering: float  # Each true region's best IoU, weighted by its area.


def entropy(shares: NDArray[np.float64]) -> float:
    present = shares[shares > 0]
    return float(-present @ np.log2(present))


def agreement(labels: Labels, truth: Labels) -> Agreement:
    shape = (int(labels.max()) + 1, int(truth.max()) + 1)
    pairs = np.ravel_multi_index((labels.ravel(), truth.ravel()), shape)
    joint = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape) / labels.size
    ours, theirs = joint.sum(axis=1), joint.sum(axis=0)
    disputed = ours @ ours + theirs @ theirs - 2 * (joint**2).sum()
    ious = joint / np.maximum(ours[:, None] + theirs - joint, 1 / labels.size)
    return Agreement(1 - disputed * labels.size / (labels.size - 1),
                     2 * entropy(joint) - entropy(ours) - entropy(theirs),
                     theirs @ ious.max(axis=0))


def mean(agreements: Iterable[Agreement]) -> Agreement:
    return Agreement(*np.mean(list(agreements), axis=0))
