"""Where a request's time goes, and what each output adds to it."""
from functools import partial
from statistics import median

import numpy as np
from kerf.v1 import kerf_pb2 as pb

from bench.harness import images
from bench.harness.meter import Measured, measure
from bench.harness.report import Table
from bench.harness.run import Run
from bench.harness.server import Server
from bench.objects.accuracy import LARGE_IMAGES, MAIN_ROW
from bench.objects.samples import Sample, load
from bench.objects.variants import enlarged
from bench.speed.jobs import OUTPUTS, Output

REPEATS = 3


def stage_times(run: Run, sample: Sample) -> list[float]:
    reply = run.server.segment(sample.request(run.method))
    timings = reply.value.timings
    mask = images.decode(reply.value.objects[0].labels_png)
    return [timings.decode_ms, timings.segment_ms, timings.encode_ms, reply.wall_ms, reply.cpu_ms,
            measure(sample.pixels).cpu_ms, measure(partial(images.png, mask)).cpu_ms]


def stages(run: Run) -> None:
    """Time by stage, beside what OpenCV takes to decode the picture and encode the mask."""
    table = Table("Milliseconds by stage", "set", "decode", "segment", "encode", "round trip",
                  "server CPU", "floor: decode", "floor: encode")
    samples = load(run.data, MAIN_ROW)
    for row, chosen in ((MAIN_ROW, run.some(samples)),
                        ("enlarged to 12 MP", map(enlarged, run.some(samples, LARGE_IMAGES)))):
        if run.wants(row):
            table.row(row, *np.mean([stage_times(run, sample) for sample in chosen], axis=0))


def output_cost(server: Server, request: pb.SegmentRequest, output: Output) -> tuple[float, float]:
    """The CPU time that the output adds, and the time of the segmentation itself.

    Requests with and without it alternate, so that the machine's drift cancels.
    """
    def segment(wanted: pb.Outputs) -> Measured[pb.SegmentResponse]:
        request.outputs.CopyFrom(wanted)
        return server.segment(request)

    request.outputs.SetInParent()
    pairs = [(segment(pb.Outputs()), segment(output.wanted)) for _ in range(REPEATS)]
    return (median(second.cpu_ms - first.cpu_ms for first, second in pairs),
            min(first.value.timings.segment_ms for first, _ in pairs))


def outputs(run: Run) -> None:
    """What each output adds to a request for statistics alone, at 0.3 and 12 MP."""
    table = Table("Outputs", "output", "added CPU ms", "segmenting, ms")
    originals = run.some(load(run.data, MAIN_ROW), LARGE_IMAGES)
    for megapixels in (0.3, 12):
        rows = {f"{megapixels} MP: {name}": output for name, output in OUTPUTS.items()}
        samples = [enlarged(s, megapixels * 1e6) for s in originals if any(map(run.wants, rows))]
        for row in filter(run.wants, rows):
            costs = [output_cost(run.server, s.request(run.method), rows[row]) for s in samples]
            table.row(row, *np.mean(costs, axis=0))
