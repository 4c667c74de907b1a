"""Every method, hint and output, each as a request and as the command's flags."""
from dataclasses import dataclass, field

import cv2
import numpy as np
from kerf.v1 import kerf_pb2 as pb
from kerf.v1 import shapes_pb2 as shapes

from bench.harness import images
from bench.objects.samples import BACKGROUND, OBJECT, UNKNOWN
from bench.speed.pictures import Size


@dataclass(frozen=True)
class Task:
    request: pb.SegmentRequest  # Lacks its image and outputs.
    flags: list[str]
    files: dict[str, bytes] = field(default_factory=dict)  # That the flags name.


@dataclass(frozen=True)
class Output:
    wanted: pb.Outputs
    flags: list[str]
    path: str = "/v1/segment"
    objects_only: bool = False


@dataclass(frozen=True)
class Job:
    task: Task
    output: Output

    def request(self, picture: bytes) -> pb.SegmentRequest:
        request = pb.SegmentRequest(image=pb.Image(encoded=picture), outputs=self.output.wanted)
        request.MergeFrom(self.task.request)
        return request


def picture_output(kind: str, file_format: str) -> Output:
    wanted = pb.Outputs()
    getattr(wanted, kind).format = pb.ImageFormat.Value(f"IMAGE_FORMAT_{file_format.upper()}")
    return Output(wanted, [f"--{kind}", "-", "--format", file_format.lower()],
                  f"/v1/segment/{kind}", objects_only=kind == "cutout")


LABELS = Output(pb.Outputs(labels_png=True), ["--labels", "-"], "/v1/segment/labels")
OUTPUTS = {
    "labels as PNG": LABELS,
    "raw labels": Output(pb.Outputs(labels_raw=True), ["--raw-labels", "-"]),
    "RLE": Output(pb.Outputs(rle=True), ["--json", "--rle"]),
    "polygons": Output(pb.Outputs(polygons={}), ["--json", "--polygons"]),
    "confidence": Output(pb.Outputs(confidence=True), ["--json"], objects_only=True),
    "matte": Output(pb.Outputs(alpha_png=True), ["--alpha", "-"], "/v1/segment/alpha", True),
    **{f"{name} as {file_format}": picture_output(kind, file_format)
       for name, kind in (("cut-out", "cutout"), ("overlay", "overlay"))
       for file_format in ("PNG", "WebP", "JPEG")},
}


def listed(*numbers: float) -> str:
    return ",".join(map(str, numbers))


def discs(size: Size, *rings: tuple[float, int]) -> bytes:
    """A PNG of central discs, each given by its radius, as a share of the height, and its value."""
    pixels = np.full(size[::-1], BACKGROUND, np.uint8)
    for radius, value in rings:
        cv2.circle(pixels, (size[0] // 2, size[1] // 2), int(radius * size[1]), value, cv2.FILLED)
    return images.png(pixels)


def stroke(size: Size, background: bool, *points: tuple[float, float]) -> shapes.Stroke:
    return shapes.Stroke(points=[shapes.Point(x=x * size[0], y=y * size[1]) for x, y in points],
                         background=background, width=max(1, size[1] / 100))


def cut(target: pb.Target, method: str = "auto") -> Task:
    files = {"trimap": target.trimap, "mask": target.earlier_mask.png}
    files = {name: file for name, file in files.items() if file}
    flags = [word for name in files for word in (f"--{name}", name)]
    if target.HasField("box"):
        flags += ["--box", listed(target.box.x, target.box.y, target.box.width, target.box.height)]
    for line in target.strokes:
        flags += ["--brush", str(line.width), f"--{'background-' * line.background}stroke",
                  listed(*(number for point in line.points for number in (point.x, point.y)))]
    task = pb.ObjectsTask(targets=[target], method=f"OBJECT_METHOD_{method.upper()}")
    return Task(pb.SegmentRequest(objects=task),
                ["--method", method, *(flags or ["--main-object"])], files)


def divide(method: str) -> Task:
    task = pb.RegionsTask(method=f"REGION_METHOD_{method.upper().replace('-', '_')}")
    return Task(pb.SegmentRequest(regions=task), ["--method", method])


def tasks(size: Size) -> dict[str, Task]:
    width, height = size
    box = pb.Target(
        box=shapes.Box(x=0.15 * width, y=0.15 * height, width=0.7 * width, height=0.7 * height))
    return {
        "box": cut(box),
        "trimap": cut(pb.Target(trimap=discs(size, (0.4, UNKNOWN), (0.15, OBJECT)))),
        "strokes": cut(pb.Target(strokes=[stroke(size, False, (0.4, 0.5), (0.6, 0.5)),
                                          stroke(size, True, (0.1, 0.9), (0.1, 0.1), (0.9, 0.1))])),
        "correction": cut(pb.Target(earlier_mask=shapes.Mask(png=discs(size, (0.3, OBJECT))),
                                    strokes=[stroke(size, True, (0.5, 0.3))])),
        "main object": cut(pb.Target()),
        "box by ncst": cut(box, "ncst"),
        "box by grabcut": cut(box, "grabcut"),
        "regions": divide("auto"),
        "regions by multi-component": divide("multi-component"),
        "regions by map-ml": divide("map-ml"),
    }


def jobs(size: Size) -> dict[str, Job]:
    """Each method and hint with labels, and then each other output of a box and of regions."""
    every = tasks(size)
    found = {name: Job(task, LABELS) for name, task in every.items()}
    for task in ("box", "regions"):
        for name, output in OUTPUTS.items():
            if output is not LABELS and (task == "box" or not output.objects_only):
                found[f"{task}, {name}"] = Job(every[task], output)
    return found
