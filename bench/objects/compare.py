"""Runs Kerf and cv::grabCut on the same samples, and scores both."""
import re
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Optional, Sequence

import cv2
import numpy as np

from bench.harness import images
from bench.harness.images import Pixels
from bench.harness.meter import Measured, measure
from bench.harness.report import Table, times, write_sheet
from bench.harness.run import Run
from bench.objects.samples import BACKGROUND, OBJECT, UNKNOWN, Sample

PEER_ITERATIONS = 5
# With no hint, the peer is told that this share of each side is background.
PEER_FRAME = 0.02
SHEET_PICTURES = 12
EXTRA_COLOUR, MISSED_COLOUR = (0, 0, 255), (255, 128, 0)


@dataclass(frozen=True)
class Score:
    name: str
    iou: float
    error: float  # Wrong pixels, in percent of those that the hint leaves unknown.
    rand: float
    cpu_ms: float
    wall_ms: float
    peak_mb: float


def mistakes(mask: Pixels, truth: Pixels) -> Pixels:
    return np.asarray(np.where(mask, truth == BACKGROUND, truth == OBJECT), np.uint8)


def iou(mask: Pixels, truth: Pixels) -> float:
    found = np.count_nonzero(mask[truth == OBJECT])
    return found / max(found + np.count_nonzero(mistakes(mask, truth)), 1)


def score(result: Measured[Pixels], sample: Sample) -> Score:
    wrong = np.count_nonzero(mistakes(result.value, sample.truth))
    share = wrong / np.count_nonzero(sample.truth != UNKNOWN)
    return Score(sample.name, iou(result.value, sample.truth),
                 100 * wrong / np.count_nonzero(sample.marks() == UNKNOWN),
                 share**2 + (1 - share)**2, result.cpu_ms, result.wall_ms, result.peak_mb)


def mean(scores: Sequence[Score], field: str) -> Optional[float]:
    return fmean(getattr(each, field) for each in scores) if scores else None


def kerf_cut(run: Run, sample: Sample) -> Measured[Pixels]:
    reply = run.server.segment(sample.request(run.method))
    mask = images.decode(reply.value.objects[0].labels_png)
    return Measured(mask, reply.cpu_ms, reply.wall_ms, reply.peak_mb)


def peer_labels(sample: Sample) -> Pixels:
    """The hint as cv::grabCut takes it. It needs some background, so a frame may stand in."""
    marks = sample.marks()
    labels = np.full_like(marks, cv2.GC_PR_BGD if OBJECT in marks else cv2.GC_PR_FGD)
    labels[marks == BACKGROUND], labels[marks == OBJECT] = cv2.GC_BGD, cv2.GC_FGD
    if BACKGROUND not in marks:
        dy, dx = (1 if sample.hint else max(1, round(PEER_FRAME * side)) for side in marks.shape)
        labels[:dy] = labels[-dy:] = labels[:, :dx] = labels[:, -dx:] = cv2.GC_BGD
    return labels


def peer_mask(labels: Pixels) -> Pixels:
    return np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8)


def peer_cut(sample: Sample) -> Measured[Pixels]:
    pixels, labels = sample.pixels(), peer_labels(sample)
    cv2.setRNGSeed(0)
    call = measure(partial(cv2.grabCut, pixels, labels, None, None, None, PEER_ITERATIONS,
                           cv2.GC_INIT_WITH_MASK))
    return Measured(peer_mask(labels), call.cpu_ms, call.wall_ms, call.peak_mb)


def show_mistakes(mask: Pixels, sample: Sample) -> Pixels:
    """The picture, dimmed outside the mask, with extra pixels red and missed ones blue."""
    picture, wrong = sample.pixels(), mistakes(mask, sample.truth) > 0
    picture[mask == 0] //= 2
    for where, colour in ((wrong & (mask > 0), EXTRA_COLOUR), (wrong & (mask == 0), MISSED_COLOUR)):
        picture[where] = picture[where] // 2 + np.array(colour, np.uint8) // 2
    outlines = cv2.findContours((sample.marks() == UNKNOWN).astype(np.uint8), cv2.RETR_LIST,
                                cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(picture, outlines, -1, (0, 255, 255), 1 + max(mask.shape) // 500)
    return picture


def run_kerf(run: Run, row: str, samples: Sequence[Sample]) -> list[Score]:
    """Also saves each mask, and a contact sheet of the worst, under the row's name."""
    results = [kerf_cut(run, sample) for sample in samples]
    scores = [score(result, sample) for result, sample in zip(results, samples)]
    folder = run.out / re.sub(r"\W+", "-", f"{run.method} {row}")
    folder.mkdir(exist_ok=True)
    for result, sample in zip(results, samples):
        (folder / f"{sample.name}.png").write_bytes(images.png(result.value))
    worst = sorted(range(len(samples)), key=lambda i: scores[i].iou)[:SHEET_PICTURES]
    write_sheet(folder.with_suffix(".jpg"), [
        (f"{samples[i].name}: IoU {scores[i].iou:.2f}", show_mistakes(results[i].value, samples[i]))
        for i in worst])
    return scores


def run_peer(run: Run, samples: Sequence[Sample]) -> list[Score]:
    return [score(peer_cut(sample), sample) for sample in samples if run.peer]


class Comparison:
    """A table with a row for each list of samples. The peer's figures are in brackets."""

    def __init__(self, title: str) -> None:
        self._table = Table(f"{title} (cv::grabCut in brackets)", "set", "images", "IoU", "error %",
                            "Rand index", "CPU ms", "CPU ratio", "p50 ms", "p95 ms", "peak MB")

    def add(self, run: Run, row: str, samples: Sequence[Sample],
            theirs: Optional[list[Score]] = None) -> None:
        """Runs both sides, or only Kerf when given the peer's scores."""
        self._ours = run_kerf(run, row, samples)
        self._theirs = run_peer(run, samples) if theirs is None else theirs
        self._show(row, self._ours, self._theirs)

    def add_part(self, row: str, name_pattern: str) -> None:
        """Shows those of the last samples whose names match."""
        ours, theirs = ([each for each in scores if re.search(name_pattern, each.name)]
                        for scores in (self._ours, self._theirs))
        if ours:
            self._show(row, ours, theirs)

    def _show(self, row: str, ours: Sequence[Score], theirs: Sequence[Score]) -> None:
        def both(field: str, digits: int) -> str:
            peer = f" ({mean(theirs, field):.{digits}f})" if theirs else ""
            return f"{mean(ours, field):.{digits}f}{peer}"

        peer_peak = f" ({max(each.peak_mb for each in theirs):.0f})" if theirs else ""
        self._table.row(row, len(ours), both("iou", 3), both("error", 2), both("rand", 3),
                        both("cpu_ms", 1), times(mean(theirs, "cpu_ms"), mean(ours, "cpu_ms")),
                        *np.percentile([each.wall_ms for each in ours], [50, 95]),
                        f"{max(each.peak_mb for each in ours):.0f}{peer_peak}")
