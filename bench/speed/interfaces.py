"""The same jobs through gRPC, HTTP and the embedded command."""
import subprocess
import tempfile
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Callable, NamedTuple

from kerf.v1 import kerf_pb2 as pb

from bench.harness.meter import measure
from bench.harness.report import Table
from bench.harness.run import Run
from bench.harness.server import BIN, Server
from bench.speed.pictures import KINDS, SIZES, Size
from bench.speed.sweep import central_box

REPEATS = 3
BOUNDARY = b"kerf-bench-7f3a9c41d2e85b60"


class Job(NamedTuple):
    boxed: bool
    output: str  # As the command's flag and the HTTP path spell it.
    outputs: pb.Outputs


JOBS = {
    "box, labels": Job(True, "labels", pb.Outputs(labels_png=True)),
    "box, cut-out": Job(True, "cutout", pb.Outputs(cutout=pb.CutoutOptions())),
    "regions, labels": Job(False, "labels", pb.Outputs(labels_png=True)),
    "regions, overlay": Job(False, "overlay", pb.Outputs(overlay=pb.OverlayOptions())),
}


def post(connection: HTTPConnection, path: str, form: bytes) -> None:
    connection.request("POST", path, form,
                       {"Content-Type": "multipart/form-data; boundary=" + BOUNDARY.decode()})
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != 200:
        raise RuntimeError(f"HTTP {reply.status}: {body.decode()}")


def round_trips(server: Server, job: Job, size: Size, picture: Path) -> list[float]:
    """Median milliseconds through each interface."""
    fields = {b"image": picture.read_bytes()}
    request = pb.SegmentRequest(image=pb.Image(encoded=fields[b"image"]), outputs=job.outputs)
    command = [str(BIN / "kerf"), "segment", str(picture), "--quiet", f"--{job.output}", "-"]
    if job.boxed:
        box = central_box(size)
        request.objects.targets.add(box=box)
        corner_and_size = f"{box.x},{box.y},{box.width},{box.height}"
        fields[b"box"] = corner_and_size.encode()
        command += ["--box", corner_and_size]
    part = b'--%s\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
    form = b"".join(part % (BOUNDARY, *field) for field in fields.items()) + b"--%s--" % BOUNDARY
    with closing(HTTPConnection(server.listening["http_address"])) as connection:
        calls: list[Callable[[], float]] = [
            lambda: server.segment(request).wall_ms,
            lambda: measure(partial(post, connection, f"/v1/segment/{job.output}", form)).wall_ms,
            lambda: measure(partial(subprocess.check_output, command)).wall_ms]
        return [median(call() for _ in range(REPEATS)) for call in calls]


def interfaces(run: Run) -> None:
    """Round trips through gRPC, HTTP and the embedded command, from 64x64 to 48 MP."""
    table = Table("Milliseconds by interface", "job", "gRPC", "HTTP", "embedded command")
    # The command uses every core, so this server does too.
    with Server("--http-address", "127.0.0.1:0") as server, tempfile.TemporaryDirectory() as folder:
        picture = Path(folder) / "picture.jpg"
        for size_name, size in SIZES.items():
            rows = {f"{size_name}: {name}": job for name, job in JOBS.items()}
            if any(map(run.wants, rows)):
                picture.write_bytes(KINDS["close-up"](size))
            for row in filter(run.wants, rows):
                table.row(row, *round_trips(server, rows[row], size, picture))
