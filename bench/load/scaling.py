"""How the cost of a request grows with its pixels and its outputs, and falls with cores."""
import itertools
from typing import Any, Callable

from kerf.v1 import kerf_pb2 as pb

from bench.harness import meter
from bench.harness.meter import Measured
from bench.harness.report import Table
from bench.harness.server import Server
from bench.load import traffic
from bench.load.checks import Checks

# Caches hold less of a larger picture, so a linear method still slows a little.
LINEAR_SLACK = 1.25
LARGEST = 99.9
TASKS: dict[str, Callable[[float], pb.SegmentRequest]] = {
    "box": traffic.box_request, "regions": traffic.regions_request}
CHEAP_OUTPUTS: dict[str, Any] = {
    "labels_png": True, "labels_raw": True, "rle": True, "polygons": {}, "confidence": True,
    "overlay": {"format": pb.IMAGE_FORMAT_JPEG}}
SOFT_OUTPUTS: dict[str, Any] = {"alpha_png": True, "cutout": {}}


def best(server: Server, request: pb.SegmentRequest, runs: int) -> Measured[pb.SegmentResponse]:
    return min((server.segment(request) for _ in range(runs)), key=lambda run: run.wall_ms)


def sizes(checks: Checks) -> None:
    """CPU time and memory from 1 to 100 MP, on one worker."""
    table = Table("Cost by size", "task", "MP", "CPU ms", "peak MB", "ms / MP", "added MB / MP")
    for task, make in TASKS.items():
        rates: dict[float, tuple[float, float]] = {}
        for megapixels in (1, 12) if checks.quick else (1, 3, 12, 48, LARGEST):
            with Server("--workers", "1") as server:
                idle = meter.memory_mb(server.process.pid)
                run = best(server, make(megapixels), 2)
            rates[megapixels] = (run.cpu_ms / megapixels, (run.peak_mb - idle) / megapixels)
            table.row(task, megapixels, run.cpu_ms, run.peak_mb, *rates[megapixels])
            if megapixels == traffic.LARGE:
                checks.at_most(f"12 MP {task}, peak MB", run.peak_mb, 250 if task == "box" else 500)
        rates.pop(LARGEST, None)  # It must work, but the mark for growth ends at 48 MP.
        for index, what in enumerate(("time", "memory")):
            growth = max(b[index] / a[index] for a, b in itertools.pairwise(rates.values()))
            checks.at_most(f"{task}: {what} a pixel, over that at the size before, worst", growth,
                           LINEAR_SLACK)


def cores(checks: Checks) -> None:
    """Two workers beside one: a lone 12 MP request, and a stream of small ones."""
    small = traffic.box_request(traffic.SMALL).SerializeToString()
    table = Table("Workers", "workers", "12 MP box, ms", "12 MP regions, ms", "0.15 MP a second")
    rows = []
    for workers in (1, 2):
        with Server("--workers", str(workers)) as server:
            rows.append([best(server, make(traffic.LARGE), checks.count(10)).wall_ms
                         for make in TASKS.values()])
            rows[-1].append(traffic.throughput(server, small, 2 * workers, checks.count(600)))
        table.row(workers, *rows[-1])
    one, two = rows
    checks.at_most("12 MP box with a core idle, share of one thread's time", two[0] / one[0], 0.7)
    checks.at_least("throughput of two workers over one", two[2] / one[2], 1.7)


def outputs(checks: Checks) -> None:
    """What each output adds to a box request, at 0.3 and 12 MP."""
    every = CHEAP_OUTPUTS | SOFT_OUTPUTS
    table = Table("Added CPU ms by output", "MP", "segmentation", *every)
    with Server("--workers", "1") as server:

        def work_ms(megapixels: float, **wanted: Any) -> float:
            request = traffic.box_request(megapixels, **wanted)
            return min(server.segment(request).cpu_ms for _ in range(1 + checks.count(10)))

        for megapixels in (0.3, traffic.LARGE):
            bare = work_ms(megapixels, labels_png=False)
            added = {name: max(0.0, work_ms(megapixels, **{name: value}) - bare)
                     for name, value in every.items()}
            segmentation = best(server, traffic.box_request(megapixels), 3).value.timings.segment_ms
            table.row(megapixels, segmentation, *added.values())
            checks.at_most(f"dearest hard output at {megapixels} MP, over the segmentation",
                           max(added[name] for name in CHEAP_OUTPUTS) / segmentation, 1)
