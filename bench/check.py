"""The accuracy check that CI runs: Kerf alone, against the floors in floors.tsv."""
import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from bench.harness.report import Table
from bench.harness.run import Run
from bench.objects.compare import kerf_cut, score
from bench.objects.matting import alpha_accuracy
from bench.objects.products import PRODUCT_COUNT, product_shot
from bench.objects.samples import load
from bench.regions.suites import covering

FLOORS = Path(__file__).with_name("floors.tsv")


def object_iou(run: Run, row: str) -> float:
    if row == "product shots":
        samples = [product_shot(index) for index in range(PRODUCT_COUNT)]
    else:
        samples = load(run.data, row)
    return fmean(score(kerf_cut(run, sample), sample).iou for sample in samples)


# Each takes the row's set, and gives a figure that is better when higher.
MEASURES = {"IoU": object_iou, "covering": covering, "alpha accuracy": alpha_accuracy}


def check(run: Run) -> None:
    """Fails if any accuracy has fallen below its floor."""
    table = Table("Accuracy check", "set", "method", "measure", "floor", "now", "verdict")
    failures = 0
    for line in FLOORS.read_text().splitlines()[1:]:
        row, method, measure, floor = line.split("\t")
        if run.wants(row):
            figure = MEASURES[measure](replace(run, method=method), row)
            passed = figure >= float(floor)
            table.row(row, method, measure, floor, figure, "ok" if passed else "REGRESSED")
            failures += not passed
    if failures:
        sys.exit(f"Accuracy has regressed on {failures} of the rows in {FLOORS}")
