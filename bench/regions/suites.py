"""Regions with no hints: beside Felzenszwalb's segmenter, the paper's tables, and 12 MP."""
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, Callable, Sequence

import cv2
import numpy as np
from kerf.v1 import kerf_pb2 as pb

from bench.harness import images
from bench.harness.images import Pixels
from bench.harness.meter import Measured, measure
from bench.harness.report import Cell, Table, times, write_sheet
from bench.harness.run import Run
from bench.regions.scores import Agreement, Labels, agreement, mean
from bench.speed.pictures import SIZES, WALLPAPERS, photograph

SET = "bsds300"
PEER_SIGMA, PEER_K, PEER_MIN_SIZE = 0.8, 500, 1500
SHEET_PICTURES = 12
THUMBNAIL_SIZE = (400, 300)
COLUMNS = ("images", "PRI", "VoI", "covering", "regions", "CPU ms")
# Li and Dong's tables 1 to 3: method, gamma, PRI, VoI and seconds.
PUBLISHED = [("map-ml", 4000, "0.7806", "2.0573", "89.41"),
             ("multi-component", 1000, "0.7901", "1.9982", "45.67"),
             ("multi-component", 2000, "0.7927", "1.8823", "45.39"),
             ("multi-component", 3000, "0.7978", "1.8135", "45.45"),
             ("multi-component", 4000, "0.7875", "1.7897", "45.08")]

Segmenter = Callable[[bytes], Measured[Labels]]


@dataclass(frozen=True)
class Result:
    path: Path
    labels: Measured[Labels]
    score: Agreement


def with_labels(cost: Measured[Any], labels: Pixels) -> Measured[Labels]:
    return Measured(labels.astype(np.uint16), cost.cpu_ms, cost.wall_ms, cost.peak_mb)


def kerf_regions(run: Run, encoded: bytes, gamma: float = 0) -> Measured[Labels]:
    method = f"REGION_METHOD_{run.method.upper().replace('-', '_')}"
    reply = run.server.segment(pb.SegmentRequest(
        image=pb.Image(encoded=encoded), regions=pb.RegionsTask(method=method, gamma=gamma),
        outputs=pb.Outputs(labels_png=True)))
    return with_labels(reply, images.decode(reply.value.regions.labels_png))


def peer_regions(encoded: bytes) -> Measured[Labels]:
    peer = cv2.ximgproc.segmentation.createGraphSegmentation(PEER_SIGMA, PEER_K, PEER_MIN_SIZE)
    call = measure(partial(peer.processImage, images.decode(encoded, cv2.IMREAD_COLOR)))
    return with_labels(call, call.value)


def photographs(run: Run, name: str = SET) -> list[Path]:
    return sorted((run.data / "regions" / name / "images").iterdir())


def evaluate(segment: Segmenter, path: Path) -> Result:
    labels = segment(path.read_bytes())
    truths = (path.parents[1] / "truth").glob(f"{path.stem}_*.png")
    return Result(path, labels, mean(agreement(labels.value, images.read(truth).astype(np.uint16))
                                     for truth in truths))


def cpu_ms(results: Sequence[Result]) -> float:
    return fmean(result.labels.cpu_ms for result in results)


def summary(results: Sequence[Result]) -> tuple[Cell, ...]:
    """The cells under COLUMNS."""
    return (len(results), *(f"{figure:.3f}" for figure in mean(each.score for each in results)),
            fmean(result.labels.value.max() + 1 for result in results), cpu_ms(results))


def show_borders(result: Result) -> Pixels:
    picture, labels = images.read(result.path, cv2.IMREAD_COLOR), result.labels.value
    gradient = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((3, 3)))
    picture[gradient > 0] = (0, 0, 255)
    return picture


def save(folder: Path, results: Sequence[Result]) -> None:
    """Each label map, and a contact sheet of the worst."""
    folder.mkdir(exist_ok=True)
    for result in results:
        encoded = cv2.imencode(".png", result.labels.value)[1]
        (folder / f"{result.path.stem}.png").write_bytes(encoded)
    worst = sorted(results, key=lambda result: result.score.covering)[:SHEET_PICTURES]
    write_sheet(folder.with_suffix(".jpg"), [
        (f"{each.path.stem}: covering {each.score.covering:.2f}", show_borders(each))
        for each in worst])


def covering(run: Run, name: str) -> float:
    """For the accuracy check."""
    return fmean(evaluate(partial(kerf_regions, run), path).score.covering
                 for path in photographs(run, name))


def regions(run: Run) -> None:
    """PRI, VoI and covering on the Berkeley set, beside Felzenszwalb's segmenter."""
    table = Table(f"Regions: {SET}", "method", *COLUMNS, "CPU ratio")
    ours, theirs = [], []
    # In turns, so that both sides meet the same load.
    for path in run.some(photographs(run)):
        ours.append(evaluate(partial(kerf_regions, run), path))
        if run.peer:
            theirs.append(evaluate(peer_regions, path))
    save(run.out / f"{run.method}-{SET}", ours)
    table.row(run.method, *summary(ours), times(cpu_ms(theirs), cpu_ms(ours)) if theirs else None)
    if run.limit is None:
        table.row("the half that auto was not fitted to", *summary(ours[1::2]), None)
    if theirs:
        table.row("Felzenszwalb", *summary(theirs), None)


def region_papers(run: Run) -> None:
    """Li and Dong's tables: map-ml, and multi-component with gamma from 1000 to 4000."""
    table = Table(f"The papers' methods: {SET}", "method", "gamma", *COLUMNS, "published PRI",
                  "published VoI", "published seconds")
    rows = [row for row in PUBLISHED if run.wants(f"{row[0]} {row[1]}")]
    segmenters = [partial(kerf_regions, replace(run, method=method), gamma=gamma)
                  for method, gamma, *_ in rows]
    # In turns, so that every row meets the same load.
    by_image = [[evaluate(each, path) for each in segmenters]
                for path in run.some(photographs(run))]
    for (method, gamma, *published), results in zip(rows, zip(*by_image)):
        table.row(method, gamma, *summary(results), *published)


def large_regions(run: Run) -> None:
    """Regions of 12 MP photographs, and their agreement with those of a thumbnail."""
    table = Table(f"Regions at 12 MP: {run.method}", "photograph", "CPU ms", "wall ms", "peak MB",
                  "regions", "the thumbnail's", "PRI", "VoI", "covering")
    rows = []
    for path in run.some(sorted(WALLPAPERS.glob("*.jpg"))):
        encoded = photograph(path.name, SIZES["12 MP"])
        thumbnail = cv2.resize(images.decode(encoded), THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA)
        large, small = kerf_regions(run, encoded), kerf_regions(run, images.png(thumbnail)).value
        step = large.value.shape[0] // small.shape[0]
        rows.append((large.cpu_ms, large.wall_ms, large.peak_mb, int(large.value.max()) + 1,
                     int(small.max()) + 1,
                     *agreement(large.value[step // 2::step, step // 2::step], small)))
        table.row(path.stem, *rows[-1])
    table.row("mean", *np.mean(rows, axis=0))
