"""A simulated user, who draws a box and then clicks the middle of the largest error."""
from statistics import fmean
from typing import Callable, Iterator, NamedTuple, Optional

import cv2
import numpy as np
from kerf.v1 import shapes_pb2 as shapes

from bench.harness import images
from bench.harness.images import Pixels
from bench.harness.report import Table, times
from bench.harness.run import Run
from bench.objects.compare import PEER_ITERATIONS, iou, mistakes, peer_labels, peer_mask
from bench.objects.samples import OBJECT, Sample, load
from bench.objects.variants import enlarged

GOAL_IOU = 0.9
# A picture that is still short of the goal counts as this many.
MAX_CLICKS = 20
# Both sides get the same brush, narrowed where it would spill out of the error.
BRUSH_RADIUS = 5
LATENCY_PIXELS = 2e6
LATENCY_IMAGES = 10
LATENCY_CLICKS = 4


class Click(NamedTuple):
    x: int
    y: int
    radius: int
    is_object: bool


# Returns the mask from the box alone when given None, and after that from each further click.
Editor = Callable[[Optional[Click]], Pixels]


def next_click(mask: Pixels, truth: Pixels) -> Click:
    """The point deepest inside the largest connected patch of extra or of missed pixels."""
    wrong, patches = mistakes(mask, truth), []
    for is_object in (True, False):
        _, labels, stats, _ = cv2.connectedComponentsWithStats(
            wrong & ((truth == OBJECT) == is_object))
        if len(areas := stats[1:, cv2.CC_STAT_AREA]):
            patches.append((areas.max(), is_object, labels == 1 + areas.argmax()))
    _, is_object, patch = max(patches, key=lambda each: each[:2])
    depth = cv2.distanceTransform(np.pad(patch, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    _, deepest, _, (x, y) = cv2.minMaxLoc(depth)
    return Click(x, y, min(BRUSH_RADIUS, int(deepest) - 1), is_object)


def kerf_editor(run: Run, sample: Sample, latencies: list[float]) -> Editor:
    """Sends the box, every click so far and the last mask, as a stateless client does."""
    request = sample.request(run.method)
    target = request.objects.targets[0]

    def edit(click: Optional[Click]) -> Pixels:
        if click:
            target.strokes.add(points=[shapes.Point(x=click.x + 0.5, y=click.y + 0.5)],
                               width=2 * click.radius + 1, background=not click.is_object)
        reply = run.server.segment(request)
        if click:
            latencies.append(reply.wall_ms)
        target.earlier_mask.png = reply.value.objects[0].labels_png
        return images.decode(target.earlier_mask.png)

    return edit


def peer_editor(sample: Sample) -> Editor:
    """Keeps its labels and models, and runs one more iteration a click, as OpenCV's sample does."""
    pixels, labels = sample.pixels(), peer_labels(sample)
    models = np.zeros((1, 65)), np.zeros((1, 65))

    def edit(click: Optional[Click]) -> Pixels:
        if click:
            cv2.circle(labels, (click.x, click.y), click.radius,
                       cv2.GC_FGD if click.is_object else cv2.GC_BGD, cv2.FILLED)
            cv2.grabCut(pixels, labels, None, *models, 1, cv2.GC_EVAL)
        else:
            cv2.setRNGSeed(0)
            cv2.grabCut(pixels, labels, None, *models, PEER_ITERATIONS, cv2.GC_INIT_WITH_MASK)
        return peer_mask(labels)

    return edit


def corrections(edit: Editor, truth: Pixels, clicks: int) -> Iterator[float]:
    """The IoU before any click, and after each."""
    mask = edit(None)
    yield iou(mask, truth)
    for _ in range(clicks):
        if mistakes(mask, truth).any():
            mask = edit(next_click(mask, truth))
        yield iou(mask, truth)


def clicks_to_goal(edit: Editor, truth: Pixels) -> Optional[int]:
    ious = corrections(edit, truth, MAX_CLICKS)
    return next((count for count, reached in enumerate(ious) if reached >= GOAL_IOU), None)


def mean_clicks(counts: list[Optional[int]]) -> Optional[float]:
    return fmean(MAX_CLICKS if count is None else count for count in counts) if counts else None


def clicks(run: Run) -> None:
    """Clicks from a box to 90% IoU, and a click's latency at 2 MP."""
    table = Table(f"Clicks to {GOAL_IOU:.0%} IoU", "set", "images", "Kerf", "cv::grabCut", "ratio",
                  f"not there after {MAX_CLICKS}: Kerf", "cv::grabCut")
    for row in filter(run.wants, ["grabcut50 / box", "ecssd / box", "voc / box"]):
        samples = run.some(load(run.data, row))
        ours = [clicks_to_goal(kerf_editor(run, s, []), s.truth) for s in samples]
        theirs = [clicks_to_goal(peer_editor(s), s.truth) for s in samples if run.peer]
        table.row(row, len(samples), mean_clicks(ours), mean_clicks(theirs),
                  times(mean_clicks(theirs), mean_clicks(ours)), ours.count(None),
                  theirs.count(None) if theirs else None)
    if run.wants("2 MP"):
        latencies: list[float] = []
        for sample in run.some(load(run.data, "grabcut50 / box"), LATENCY_IMAGES):
            sample = enlarged(sample, LATENCY_PIXELS)
            list(corrections(kerf_editor(run, sample, latencies), sample.truth, LATENCY_CLICKS))
        Table("A correcting click at 2 MP", "clicks", "p50 ms", "p95 ms").row(
            len(latencies), *np.percentile(latencies, [50, 95]))
