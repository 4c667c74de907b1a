"""How well a result's confidence predicts its true IoU."""
import numpy as np
from scipy.stats import spearmanr

from bench.harness import images
from bench.harness.report import Table
from bench.harness.run import Run
from bench.objects.accuracy import ROWS
from bench.objects.compare import iou
from bench.objects.samples import Sample, load


def confidence_and_iou(run: Run, sample: Sample) -> tuple[float, float]:
    request = sample.request(run.method)
    request.outputs.labels_png = request.outputs.confidence = True
    result = run.server.segment(request).value.objects[0]
    return result.confidence, iou(images.decode(result.labels_png), sample.truth)


def confidence(run: Run) -> None:
    """Rank correlation between confidence and true IoU."""
    table = Table("Confidence", "set", "images", "Spearman correlation", "mean confidence",
                  "mean IoU")

    def show(row: str, pairs: list[tuple[float, float]]) -> None:
        table.row(row, len(pairs), spearmanr(*zip(*pairs))[0], *np.mean(pairs, axis=0))

    everything = []
    for row in filter(run.wants, [*ROWS, "ecssd / none", "grabcut50 / none"]):
        pairs = [confidence_and_iou(run, sample) for sample in run.some(load(run.data, row))]
        show(row, pairs)
        everything += pairs
    show("all of them", everything)
