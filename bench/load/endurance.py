"""Memory over many requests, and with callers that misbehave."""
import contextlib
import random
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Iterator

import grpc
from kerf.v1 import kerf_pb2 as pb

from bench.harness import images, meter
from bench.harness.report import Table
from bench.harness.server import Server
from bench.load import traffic
from bench.load.checks import Checks

UPLOAD_BUDGET_MIB = 512
STALLED_CALLS, STALLED_BYTES = 60, 12 << 20
CANCELLED_SHARE = 0.1
SOAK_ROUNDS = 10


def relay(source: socket.socket, sink: socket.socket, limit: float) -> None:
    with contextlib.suppress(OSError):
        while limit > 0 and (data := source.recv(1 << 18)):
            sink.sendall(data)
            limit -= len(data)


@contextlib.contextmanager
def stalled_call(server: Server, message: bytes) -> Iterator[None]:
    """A call through a relay that stops passing the upload on part-way."""
    host, port = server.listening["grpc_address"].split(":")
    with socket.create_server((host, 0)) as door:
        with traffic.connect(f"{host}:{door.getsockname()[1]}") as channel:
            call = channel.unary_unary("/kerf.v1.SegmentationService/Segment").future(message)
            with door.accept()[0] as near, socket.create_connection((host, int(port))) as far:
                for ends in ((near, far, STALLED_BYTES), (far, near, float("inf"))):
                    threading.Thread(target=relay, args=ends, daemon=True).start()
                yield
                call.cancel()
                far.shutdown(socket.SHUT_RDWR)


def uploads(checks: Checks) -> None:
    """Uploads that stall part-way, and one far past the limit, within a budget of 512 MiB."""
    small = traffic.box_request(traffic.SMALL).SerializeToString()
    with Server("--memory-budget", f"{UPLOAD_BUDGET_MIB}MiB") as server:
        with contextlib.ExitStack() as stack:
            for _ in range(STALLED_CALLS):
                stack.enter_context(stalled_call(server, bytes(STALLED_BYTES + (1 << 20))))
            answers = [traffic.ask(server, small) for _ in range(checks.count(100))]
        oversized = bytes(2 * UPLOAD_BUDGET_MIB << 20)
        huge = traffic.ask(server, oversized)
        server.channel.unary_unary("/grpc.health.v1.Health/Check").future(oversized).code()
        answers.append(traffic.ask(server, small))
        peak = meter.memory_mb(server.process.pid, "VmHWM")
    table = Table("Stalled and oversized uploads", "peak MB", "slowest good request, ms",
                  "a 1 GiB upload gets", "in ms")
    table.row(peak, max(answer.ms for answer in answers), huge.code, huge.ms)
    checks.at_most("bad uploads: peak MB", peak, UPLOAD_BUDGET_MIB * traffic.MIB)
    checks.at_most("bad uploads: good requests failed", sum(not a.ok for a in answers), 0)


def mixture() -> list[tuple[bytes, str, int]]:
    """Requests, the code that each should get, and how often it comes."""
    jpeg = traffic.photograph(traffic.SMALL).encoded
    png = images.png(images.decode(jpeg))
    outside = traffic.box_request(traffic.SMALL)
    outside.objects.targets[0].box.x = 1e5
    good = [(traffic.box_request(traffic.SMALL), 30),
            (traffic.box_request(0.05, True, rle=True, polygons={}, confidence=True), 20),
            (traffic.box_request(0.1, cutout={"format": pb.IMAGE_FORMAT_WEBP}, overlay={}), 8),
            (traffic.box_request(2, alpha_png=True), 1),
            (traffic.regions_request(0.1, polygons={}, overlay={}), 12),
            (pb.SegmentRequest(image=pb.Image(encoded=png), objects=pb.ObjectsTask()), 8)]
    bad = [outside, *(pb.SegmentRequest(image=pb.Image(encoded=file))
                      for file in (jpeg[:len(jpeg) // 2], png[:len(png) // 2], png[::-1]))]
    return ([(request.SerializeToString(), "OK", weight) for request, weight in good] +
            [(request.SerializeToString(), "INVALID_ARGUMENT", 5) for request in bad])


def soak(checks: Checks) -> None:
    """10,000 mixed requests from six callers, with bad files and random cancellations."""
    kinds, rng = mixture(), random.Random(0)
    per_round = checks.count(10_000) // SOAK_ROUNDS
    table = Table("Soak", "requests", "resident MB", "results", "bad input", "cancelled", "wrong")
    tally: Counter[str] = Counter()
    resident = []
    with Server() as server, ThreadPoolExecutor(6) as pool:

        def send(kind: tuple[bytes, str, int]) -> str:
            call: grpc.Future = server.call.future(kind[0], timeout=traffic.TIMEOUT_SECONDS)
            if rng.random() < CANCELLED_SHARE:
                time.sleep(rng.uniform(0, 0.05))
                if call.cancel():
                    return "CANCELLED"
            return kind[1] if call.code().name == kind[1] else "wrong"

        for _ in range(SOAK_ROUNDS):
            tally.update(pool.map(send, rng.choices(kinds, [k[2] for k in kinds], k=per_round)))
            resident.append(meter.memory_mb(server.process.pid))
            table.row(tally.total(), resident[-1],
                      *(tally[key] for key in ("OK", "INVALID_ARGUMENT", "CANCELLED", "wrong")))
        time.sleep(0.5)
        left_open = traffic.metric(server, "kerf_open_calls")
    checks.at_most("soak: wrong or lost replies", tally["wrong"], 0)
    checks.at_most("soak: calls left open", left_open, 0)
    half = SOAK_ROUNDS // 2
    checks.at_most("soak: most resident memory in the second half, over that in the first",
                   max(resident[half:]) / max(resident[:half]), 1.1)
