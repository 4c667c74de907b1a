"""Admission trusts each job's bound on its memory, so the bounds are put to hard pictures."""
import time
from typing import Iterator

import cv2
import numpy as np
from kerf.v1 import kerf_pb2 as pb

from bench.harness import images, meter
from bench.harness.report import Table
from bench.harness.server import Server
from bench.load import traffic
from bench.load.checks import Checks

MEGAPIXELS = 6


def jobs(megapixels: float) -> Iterator[tuple[str, pb.SegmentRequest]]:
    for method in ("AUTO", "NCST", "GRABCUT"):
        request = traffic.box_request(megapixels)
        request.objects.method = pb.ObjectMethod.Value(f"OBJECT_METHOD_{method}")
        yield f"box, {method.lower()}", request
    for method in ("AUTO", "MULTI_COMPONENT", "MAP_ML"):
        request = traffic.regions_request(megapixels)
        request.regions.method = pb.RegionMethod.Value(f"REGION_METHOD_{method}")
        yield f"regions, {method.lower()}", request
    yield "regions, overlay", traffic.regions_request(megapixels, overlay={})
    yield "box, WebP cut-out", traffic.box_request(
        megapixels, cutout={"format": pb.IMAGE_FORMAT_WEBP})

    request = traffic.box_request(megapixels, cutout={})
    trimap = np.full(images.decode(request.image.encoded).shape[:2], 128, np.uint8)
    trimap[:40], trimap[-40:] = 0, 255
    request.objects.targets[0].CopyFrom(pb.Target(trimap=images.png(trimap)))
    yield "open trimap, cut-out", request
    request.objects.targets[0].Clear()
    yield "main object, cut-out", request


def noise_like(image: pb.Image) -> bytes:
    """Blotches a few pixels wide, which leave borders everywhere."""
    height, width = images.decode(image.encoded).shape[:2]
    blotches = np.random.default_rng(0).integers(0, 256, (height // 6, width // 6, 3), np.uint8)
    return images.jpeg(cv2.resize(blotches, (width, height), interpolation=cv2.INTER_NEAREST))


def reserved_and_used_mb(request: pb.SegmentRequest) -> tuple[str, float, float]:
    with Server("--max-run-time", "20") as server:
        idle, reserved = meter.memory_mb(server.process.pid), 0.0
        call = server.call.future(request.SerializeToString())
        while not call.done():
            reserved = max(reserved, traffic.metric(server, "kerf_memory_reserved_bytes"))
            time.sleep(0.1 if reserved else 0)
        return call.code().name, reserved / 1e6, meter.memory_mb(server.process.pid, "VmHWM") - idle


def bounds(checks: Checks) -> None:
    """The memory that each kind of job reserves, beside what it really uses."""
    megapixels, worst = 2 if checks.quick else MEGAPIXELS, 0.0
    noise = noise_like(traffic.photograph(megapixels))
    table = Table(f"Memory at {megapixels} MP", "job", "picture", "code", "reserved MB", "used MB")
    for name, request in jobs(megapixels):
        for picture, file in (("photograph", traffic.photograph(megapixels).encoded),
                              ("noise", noise)):
            request.image.encoded = file
            code, reserved, used = reserved_and_used_mb(request)
            table.row(name, picture, code, reserved, used)
            # A job that was refused has reserved nothing.
            worst = max(worst, used / reserved if reserved else 0)
    checks.at_most("memory that a job used, over what it reserved, worst", worst, 1)
