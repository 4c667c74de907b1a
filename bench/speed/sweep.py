"""Every method and hint, on every size and kind of picture."""
from statistics import median

import cv2
import grpc
import numpy as np
from kerf.v1 import kerf_pb2 as pb
from kerf.v1 import shapes_pb2 as shapes

from bench.harness import images
from bench.harness.report import Cell, Table, times
from bench.harness.run import Run
from bench.objects.samples import BACKGROUND, OBJECT, UNKNOWN
from bench.speed.pictures import KINDS, SIZES, Size


def central_box(size: Size) -> shapes.Box:
    width, height = size
    return shapes.Box(x=0.15 * width, y=0.15 * height, width=0.7 * width, height=0.7 * height)


def discs(size: Size, *rings: tuple[float, int]) -> bytes:
    """A PNG of central discs, each given by its radius, as a share of the height, and its value."""
    pixels = np.full(size[::-1], BACKGROUND, np.uint8)
    for radius, value in rings:
        cv2.circle(pixels, (size[0] // 2, size[1] // 2), int(radius * size[1]), value, cv2.FILLED)
    return images.png(pixels)


def stroke(size: Size, background: bool, *points: tuple[float, float]) -> shapes.Stroke:
    return shapes.Stroke(points=[shapes.Point(x=x * size[0], y=y * size[1]) for x, y in points],
                         background=background, width=max(1, size[1] / 100))


def jobs(size: Size) -> dict[str, pb.SegmentRequest]:
    """Requests that lack only their image."""
    def cut(target: pb.Target, method: str = "AUTO") -> pb.SegmentRequest:
        task = pb.ObjectsTask(targets=[target], method=f"OBJECT_METHOD_{method}")
        return pb.SegmentRequest(objects=task)

    def divide(method: str) -> pb.SegmentRequest:
        return pb.SegmentRequest(regions=pb.RegionsTask(method=f"REGION_METHOD_{method}"))

    box = pb.Target(box=central_box(size))
    return {
        "box": cut(box),
        "trimap": cut(pb.Target(trimap=discs(size, (0.4, UNKNOWN), (0.15, OBJECT)))),
        "strokes": cut(pb.Target(strokes=[stroke(size, False, (0.4, 0.5), (0.6, 0.5)),
                                          stroke(size, True, (0.1, 0.9), (0.1, 0.1), (0.9, 0.1))])),
        "correction": cut(pb.Target(earlier_mask=shapes.Mask(png=discs(size, (0.3, OBJECT))),
                                    strokes=[stroke(size, True, (0.5, 0.3))])),
        "main object": cut(pb.Target()),
        "box, ncst": cut(box, "NCST"),
        "box, grabcut": cut(box, "GRABCUT"),
        "regions": divide("AUTO"),
        "regions, multi-component": divide("MULTI_COMPONENT"),
        "regions, map-ml": divide("MAP_ML"),
    }


def sweep(run: Run) -> None:
    """Every method and hint, from 64x64 to 48 MP, on photographs, screenshots, art and noise."""
    table = Table("CPU ms by size and kind", "job", *KINDS, "worst / median", "peak MB")
    for size_name, size in SIZES.items():
        rows = {f"{size_name}: {name}": request for name, request in jobs(size).items()}
        pictures = [make(size) for make in KINDS.values()] if any(map(run.wants, rows)) else []
        for row in filter(run.wants, rows):
            cells: list[Cell] = []
            peak_mb = 0.0
            for picture in pictures:
                rows[row].image.encoded = picture
                try:
                    reply = run.server.segment(rows[row])
                    cells.append(reply.cpu_ms)
                    peak_mb = max(peak_mb, reply.peak_mb)
                except grpc.RpcError as error:
                    cells.append(error.code().name)
            cpu_ms = [cell for cell in cells if isinstance(cell, float)] or [0.0]
            table.row(row, *cells, times(max(cpu_ms), median(cpu_ms)), peak_mb)
