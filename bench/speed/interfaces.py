"""The three ways of running a job. Each returns a call that runs it once, and says what it cost."""
import resource
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Callable, NamedTuple

from google.protobuf.json_format import MessageToJson

from bench.harness.server import BIN, Server
from bench.speed.jobs import Job

BOUNDARY = b"kerf-bench-7f3a9c41d2e85b60"


class Cost(NamedTuple):
    cpu_ms: float
    wall_ms: float


Call = Callable[[], Cost]
Interface = Callable[[Server, Job, Path], Call]


def over_grpc(server: Server, job: Job, picture: Path) -> Call:
    request = job.request(picture.read_bytes())

    def call() -> Cost:
        reply = server.segment(request)
        return Cost(reply.cpu_ms, reply.wall_ms)
    return call


def over_http(server: Server, job: Job, picture: Path) -> Call:
    """A form, on a new connection."""
    fields = {b"request": MessageToJson(job.request(b"")).encode(), b"image": picture.read_bytes()}
    part = b'--%s\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
    form = b"".join(part % (BOUNDARY, *field) for field in fields.items()) + b"--%s--" % BOUNDARY
    send = partial(server.post, job.output.path, form,
                   "multipart/form-data; boundary=" + BOUNDARY.decode())

    def call() -> Cost:
        reply = server.measure(send)
        return Cost(reply.cpu_ms, reply.wall_ms)
    return call


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def by_command(_: Server, job: Job, picture: Path) -> Call:
    """The whole process, from start to exit."""
    for name, file in job.task.files.items():
        (picture.parent / name).write_bytes(file)
    command = [str(BIN / "kerf"), "segment", picture.name, "--quiet",
               *job.task.flags, *job.output.flags]

    def call() -> Cost:
        cpu, wall = children_cpu_seconds(), time.perf_counter()
        subprocess.run(command, cwd=picture.parent, capture_output=True, check=True)
        return Cost(1000 * (children_cpu_seconds() - cpu), 1000 * (time.perf_counter() - wall))
    return call


INTERFACES: dict[str, Interface] = {"gRPC": over_grpc, "HTTP": over_http, "command": by_command}
