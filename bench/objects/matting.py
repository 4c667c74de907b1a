"""Soft edges: the alpha matte from a trimap, beside OpenCV's information-flow matting."""
from functools import partial
from statistics import fmean

import cv2
import numpy as np

from bench.harness import images
from bench.harness.images import Pixels
from bench.harness.meter import Measured, measure
from bench.harness.report import Table, times, write_sheet
from bench.harness.run import Run
from bench.objects.samples import UNKNOWN, Sample

SHEET_IMAGES = 4


def load_matting(run: Run) -> list[Sample]:
    """Here the truth is an opacity."""
    folder = run.data / "matting"
    return [Sample(file.stem, file.read_bytes(), images.read(folder / "alpha" / file.name),
                   (folder / "trimap" / file.name).read_bytes())
            for file in run.some(sorted((folder / "images").iterdir()))]


def sad(alpha: Pixels, sample: Sample) -> float:
    """The sum of absolute differences, in thousands of pixels."""
    return float(cv2.norm(alpha, sample.truth, cv2.NORM_L1)) / 255 / 1000


def kerf_matte(run: Run, sample: Sample) -> Measured[Pixels]:
    request = sample.request(run.method)
    request.outputs.alpha_png = True
    reply = run.server.segment(request)
    alpha = images.decode(reply.value.objects[0].alpha_png)
    return Measured(alpha, reply.cpu_ms, reply.wall_ms, reply.peak_mb)


def peer_matte(sample: Sample) -> Measured[Pixels]:
    pixels, marks = sample.pixels(), sample.marks()
    return measure(partial(cv2.alphamat.infoFlow, pixels, marks))


def alpha_accuracy(run: Run, row: str) -> float:
    """One less the mean error of opacity over the unknown pixels, for the accuracy check."""
    return fmean(1 - 1000 * sad(kerf_matte(run, sample).value, sample)
                 / np.count_nonzero(sample.marks() == UNKNOWN) for sample in load_matting(run))


def save(run: Run, results: list[tuple[Sample, Pixels]]) -> None:
    folder = run.out / "matting"
    folder.mkdir(exist_ok=True)
    for sample, alpha in results:
        (folder / f"{sample.name}.png").write_bytes(images.png(alpha))
    tiles = []
    for sample, alpha in sorted(results, key=lambda pair: -sad(pair[1], pair[0]))[:SHEET_IMAGES]:
        tiles.append((sample.name, sample.pixels()))
        for caption, grey in (("trimap", sample.marks()), ("truth", sample.truth),
                              (f"Kerf, SAD {sad(alpha, sample):.1f}", alpha)):
            tiles.append((caption, cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)))
    write_sheet(run.out / "matting-worst.jpg", tiles)


def matting(run: Run) -> None:
    """Alpha mattes from trimaps, beside cv::alphamat::infoFlow."""
    samples = load_matting(run)
    mattes = {"Kerf": [kerf_matte(run, sample) for sample in samples]}
    if run.peer:
        mattes["infoFlow"] = [peer_matte(sample) for sample in samples]
    cpu_ms = {name: fmean(matte.cpu_ms for matte in found) for name, found in mattes.items()}
    table = Table("Soft edges", "method", "images", "SAD, thousands", "CPU ms", "speed", "peak MB")
    for name, found in mattes.items():
        table.row(name, len(samples),
                  fmean(sad(matte.value, sample) for matte, sample in zip(found, samples)),
                  cpu_ms[name], times(cpu_ms.get("infoFlow"), cpu_ms[name]),
                  max(matte.peak_mb for matte in found))
    save(run, [(sample, matte.value) for sample, matte in zip(samples, mattes["Kerf"])])
