"""How long one caller waits on an idle server."""
import time

import cv2
import grpc
import numpy as np
from kerf.v1 import kerf_pb2 as pb
from kerf.v1 import shapes_pb2 as shapes

from bench.harness import images, meter
from bench.harness.report import Table
from bench.harness.server import Server
from bench.load import traffic
from bench.load.checks import Checks
from bench.load.traffic import percentile


def round_trip_ms(server: Server, message: bytes) -> float:
    start = time.perf_counter()
    server.call(message)
    return 1000 * (time.perf_counter() - start)


def overhead(checks: Checks) -> None:
    """The round trip of a 16x16 request, back to back and after pauses."""
    request = traffic.tiny_request()
    request.image.encoded = images.png(cv2.resize(images.decode(request.image.encoded), (16, 16)))
    message, count = request.SerializeToString(), checks.count(3000)
    with Server() as server:
        cpu = meter.cpu_ms(server.process.pid)
        busy = [round_trip_ms(server, message) for _ in range(count)]
        cpu = meter.cpu_ms(server.process.pid) - cpu
        rested = []
        for pause in np.linspace(1, 1.3, checks.count(30)):
            time.sleep(pause)
            rested.append(round_trip_ms(server, message))
    table = Table("A 16x16 request", "p50 ms", "p99 ms", "server CPU ms", "worst after a pause, ms")
    table.row(percentile(busy, 50), percentile(busy, 99), cpu / count, max(rested))
    checks.at_most("16x16 round trip, p50 ms", percentile(busy, 50), 2)
    checks.at_most("16x16 round trip after a pause, worst ms", max(rested), 10)


def click(checks: Checks) -> None:
    """Correcting clicks on a 2 MP photograph, each sent with the image and the last mask."""
    request, rng, times = traffic.box_request(2), np.random.default_rng(0), []
    target = request.objects.targets[0]
    box = target.box
    with Server() as server:
        mask = server.segment(request).value.objects[0].labels_png
        for _ in range(checks.count(100)):
            x, y = rng.uniform((box.x, box.y), (box.x + box.width, box.y + box.height))
            on_object = bool(images.decode(mask)[int(y), int(x)])
            target.earlier_mask.png = mask
            del target.strokes[:]
            target.strokes.add(points=[shapes.Point(x=x, y=y)], background=on_object, width=9)
            measured = server.segment(request)
            mask = measured.value.objects[0].labels_png
            times.append(measured.wall_ms)
    checks.at_most("correcting click at 2 MP, p95 ms", percentile(times, 95), 100)


def cancel_after(server: Server, request: pb.SegmentRequest, stage: int, delay: float) -> float:
    """Cancels `delay` seconds into the stage, and times how long the next job waits, in ms."""
    stream = server.channel.unary_stream("/kerf.v1.SegmentationService/SegmentStream")
    events: grpc.Future = stream(pb.SegmentStreamRequest(request=request).SerializeToString())
    next(event for event in events if pb.SegmentStreamResponse.FromString(event).stage == stage)
    time.sleep(delay)
    events.cancel()
    return server.segment(traffic.tiny_request()).value.timings.queue_ms


def cancel(checks: Checks) -> None:
    """How soon the only worker is free after a cancellation, at moments all through a job."""
    jobs = {
        "12 MP box, cut-out": traffic.box_request(traffic.LARGE, cutout={}, polygons={}, rle=True),
        "12 MP regions, overlay": traffic.regions_request(traffic.LARGE, overlay={}, polygons={}),
        "2 MP ncst": traffic.box_request(2),
        "2 MP multi-component": traffic.regions_request(2),
    }
    jobs["2 MP ncst"].objects.method = pb.OBJECT_METHOD_NCST
    jobs["2 MP multi-component"].regions.method = pb.REGION_METHOD_MULTI_COMPONENT
    table = Table("Worst wait for a cancelled worker, ms", "job", "decode", "segment", "encode")
    moments = (np.arange(checks.count(10)) + 0.5) / checks.count(10)
    with Server("--workers", "1") as server:
        for name, request in jobs.items():
            timings = server.segment(request).value.timings
            stages = {pb.STAGE_DECODE: timings.decode_ms, pb.STAGE_SEGMENT: timings.segment_ms,
                      pb.STAGE_ENCODE: timings.encode_ms}
            worst = [max(cancel_after(server, request, stage, ms / 1000 * moment)
                         for moment in moments) for stage, ms in stages.items()]
            table.row(name, *worst)
            checks.at_most(f"{name}: worker free after a cancellation, worst ms", max(worst), 50)
