"""Requests about one photograph at any size, and ways of sending many."""
import functools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Optional

import cv2
import grpc
import numpy as np
from kerf.v1 import kerf_pb2 as pb
from kerf.v1 import shapes_pb2 as shapes

from bench.harness import images
from bench.harness.server import DIRECT, MAX_MESSAGE_BYTES, Server

# From Debian's lomiri-wallpapers-16.04, with its subject's box in fractions of each side.
PHOTOGRAPH = Path("/usr/share/backgrounds/seeding_by_Clements_Engelhardt.jpg")
SUBJECT = (0.1, 0.06, 0.39, 0.54)
ASPECT = 16 / 9
SMALL, LARGE = 0.15, 12.0
# A call that takes longer counts as lost.
TIMEOUT_SECONDS = 120
MIB = 2**20 / 1e6


@functools.cache
def photograph(megapixels: float, raw: bool = False) -> pb.Image:
    source = images.read(PHOTOGRAPH, cv2.IMREAD_COLOR)
    scale = (3e6 * megapixels / source.size)**0.5
    pixels = cv2.resize(source, None, fx=scale, fy=scale,
                        interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    if not raw:
        return pb.Image(encoded=images.jpeg(pixels))
    return pb.Image(raw=pb.RawPixels(width=pixels.shape[1], height=pixels.shape[0],
                                     layout=pb.PIXEL_LAYOUT_BGR, data=pixels.tobytes()))


def box_request(megapixels: float, raw: bool = False, **outputs: Any) -> pb.SegmentRequest:
    width = (megapixels * 1e6 * ASPECT)**0.5
    x, y, w, h = np.multiply(SUBJECT, [width, width / ASPECT] * 2)
    target = pb.Target(box=shapes.Box(x=x, y=y, width=w, height=h))
    return pb.SegmentRequest(
        image=photograph(megapixels, raw), objects=pb.ObjectsTask(targets=[target]),
        outputs=pb.Outputs(**outputs) if outputs else None, max_response_bytes=MAX_MESSAGE_BYTES)


def regions_request(megapixels: float, **outputs: Any) -> pb.SegmentRequest:
    return pb.SegmentRequest(
        image=photograph(megapixels), outputs=pb.Outputs(**outputs) if outputs else None,
        max_response_bytes=MAX_MESSAGE_BYTES)


def tiny_request() -> pb.SegmentRequest:
    return box_request(16 * 16 / 1e6)


@dataclass(frozen=True)
class Answer:
    code: str
    ms: float
    retry_ms: Optional[int]
    ended: float  # By time.perf_counter.

    @property
    def ok(self) -> bool:
        return self.code == "OK"

    @property
    def told_to_retry(self) -> bool:
        return self.code == "UNAVAILABLE" and self.retry_ms is not None


def answer_of(call: grpc.Future, started: float) -> Answer:
    """Waits for the call."""
    code, ended = call.code().name, time.perf_counter()
    delay = dict(call.trailing_metadata() or ()).get("grpc-retry-pushback-ms")
    return Answer(code, 1000 * (ended - started), int(delay) if delay else None, ended)


def connect(address: str) -> grpc.Channel:
    """A connection that no other channel shares."""
    return grpc.insecure_channel(
        address, [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)])


def ask(server: Server, message: bytes) -> Answer:
    started = time.perf_counter()
    return answer_of(server.call.future(message, timeout=TIMEOUT_SECONDS), started)


def open_loop(server: Server, message: bytes, offsets: Iterable[float]) -> list[Answer]:
    """Sends at those times from now, answered or not. Latency counts from when each was due."""
    answers: list[Answer] = []
    done = threading.Semaphore(0)

    def record(due: float, call: grpc.Future) -> None:
        answers.append(answer_of(call, due))
        done.release()

    start, calls = time.perf_counter(), []
    for offset in offsets:
        time.sleep(max(0.0, start + offset - time.perf_counter()))
        calls.append(server.call.future(message, timeout=TIMEOUT_SECONDS))
        calls[-1].add_done_callback(functools.partial(record, start + offset))
    for _ in calls:
        done.acquire()
    return answers


def throughput(server: Server, message: bytes, callers: int, count: int) -> float:
    """Results a second, with each caller sending as soon as it is answered."""
    start = time.perf_counter()
    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(server.call, [message] * count))
    return count / (time.perf_counter() - start)


def percentile(values: Iterable[float], rank: float) -> float:
    return float(np.percentile(list(values) or [np.nan], rank))


def scrape(address: str) -> str:
    with DIRECT.open(f"http://{address}/metrics", timeout=10) as page:
        return str(page.read().decode())


def metric(server: Server, name: str) -> float:
    """Summed over its series."""
    page = scrape(server.listening["metrics_address"])
    series = (line.rsplit(" ", 1) for line in page.splitlines())
    return sum(float(value) for labelled, value in series if labelled.split("{")[0] == name)
