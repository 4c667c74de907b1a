"""How the cost of a request grows with its pixels and its outputs, and falls with cores."""
import itertools
import time
from typing import Callable

import numpy as np
from kerf.v1 import kerf_pb2 as pb

from bench.harness import meter
from bench.harness.meter import Measured
from bench.harness.report import Table
from bench.harness.server import Server
from bench.load import traffic
from bench.load.checks import Checks
from bench.speed.jobs import OUTPUTS
from bench.speed.stages import output_cost

# Caches hold less of a larger picture, so a linear method still slows a little.
LINEAR_SLACK = 1.25
LARGEST = 99.9
TURNS = 5
# Each worker's first large request waits for fresh memory.
RUNS = 5
CALLERS_PER_WORKER = 2
TASKS: dict[str, Callable[[float], pb.SegmentRequest]] = {
    "box": traffic.box_request, "regions": traffic.regions_request}
# Encoding these can cost more than the segmentation; docs/benchmarks.md says by how much.
DEAR_OUTPUTS = ("matte", "cut-out", "overlay as PNG", "overlay as WebP")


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


def stream(server: Server, workers: int, count: int) -> tuple[float, float, float]:
    """Small requests a second, and what each costs the server and this process in CPU ms."""
    message = traffic.box_request(traffic.SMALL).SerializeToString()
    theirs, ours = meter.cpu_ms(server.process.pid), time.process_time()
    rate = traffic.throughput(server, message, CALLERS_PER_WORKER * workers, count)
    return (rate, (meter.cpu_ms(server.process.pid) - theirs) / count,
            1000 * (time.process_time() - ours) / count)


def cores(checks: Checks) -> None:
    """Two workers beside one: a lone 12 MP request, and a stream of small ones."""
    table = Table("Workers", "workers", "12 MP box, ms", "12 MP regions, ms", "0.15 MP a second",
                  "server's CPU ms each", "load tool's")
    with Server("--workers", "1") as first, Server("--workers", "2") as second:
        # In turns, so that both meet the same machine.
        turns = [[(*(best(server, make(traffic.LARGE), RUNS).wall_ms for make in TASKS.values()),
                   *stream(server, workers, checks.count(300)))
                  for workers, server in ((1, first), (2, second))] for _ in range(TURNS)]
    one, two = np.median(turns, axis=0)
    table.row(1, *one)
    table.row(2, *two)
    checks.at_most("12 MP box with a core idle, share of one thread's time", two[0] / one[0], 0.7)
    checks.at_least("throughput of two workers over one", two[2] / one[2], 1.7)


def outputs(checks: Checks) -> None:
    """What each output adds to a box request, at 0.3 and 12 MP."""
    table = Table("Outputs", "output", "added CPU ms", "segmenting, ms")
    with Server("--workers", "1") as server:
        for megapixels in (0.3, traffic.LARGE):
            worst = 0.0
            for name, output in OUTPUTS.items():
                added, segmenting = output_cost(server, traffic.box_request(megapixels), output)
                table.row(f"{megapixels} MP: {name}", added, segmenting)
                if not any(dear in name for dear in DEAR_OUTPUTS):
                    worst = max(worst, added / segmenting)
            checks.at_most(f"{megapixels} MP: dearest of labels, shapes, confidence and a JPEG "
                           "overlay, over the segmentation", worst, 1)
