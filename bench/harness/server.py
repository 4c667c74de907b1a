"""A real kerf-server on loopback, and what each request costs it."""
import json
import subprocess
import tempfile
import time
import urllib.request
from functools import partial
from pathlib import Path
from typing import Callable

import grpc
from kerf.v1 import kerf_pb2 as pb

from bench.harness import meter
from bench.harness.meter import Measured

ROOT = Path(__file__).parents[2]
BIN = ROOT / "build" / "bin"
MAX_MESSAGE_BYTES = 2**31 - 1
# The server logs and frees after it has replied, and that belongs to the request too.
SETTLE_SECONDS = 0.003
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server:
    """Runs from construction until the end of a `with` block."""

    def __init__(self, *flags: str) -> None:
        self._log = tempfile.NamedTemporaryFile()
        addresses = ["--grpc-address", "127.0.0.1:0", "--metrics-address", "127.0.0.1:0"]
        self.process = subprocess.Popen([BIN / "kerf-server", *addresses, *flags], stderr=self._log)
        # Holds grpc_address, metrics_address and, if asked for, http_address.
        self.listening = self._await_listening()
        self.channel = grpc.insecure_channel(
            self.listening["grpc_address"],
            [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)])
        # Takes and returns bytes, so that Python's own serialising is never timed.
        self.call = self.channel.unary_unary("/kerf.v1.SegmentationService/Segment")
        # The first request pays for the connection and for the libraries' lazy set-up.
        pixels = pb.RawPixels(width=16, height=16, data=bytes(range(256)) * 3)
        self.segment(pb.SegmentRequest(image=pb.Image(raw=pixels)))

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.channel.close()
        self.process.kill()
        self.process.wait()
        self._log.close()

    def _await_listening(self) -> dict[str, str]:
        while self.process.poll() is None:
            for line in Path(self._log.name).read_text().split("\n")[:-1]:
                if '"listening"' in line:
                    return dict(json.loads(line))
            time.sleep(0.01)
        raise RuntimeError(f"kerf-server did not start:\n{Path(self._log.name).read_text()}")

    def post(self, path: str, body: bytes, content_type: str) -> bytes:
        """To the gateway, on a new connection. Raises HTTPError unless the reply is a result."""
        request = urllib.request.Request(f"http://{self.listening['http_address']}{path}", body,
                                         {"Content-Type": content_type})
        with DIRECT.open(request) as reply:
            return bytes(reply.read())

    def measure(self, send: Callable[[], bytes]) -> Measured[bytes]:
        """CPU time and peak memory are the whole server process's; wall time is the caller's."""
        pid = self.process.pid
        meter.reset_peak(pid)
        cpu, wall = meter.cpu_ms(pid), time.perf_counter()
        reply = send()
        wall = time.perf_counter() - wall
        time.sleep(SETTLE_SECONDS)
        return Measured(reply, meter.cpu_ms(pid) - cpu, 1000 * wall, meter.memory_mb(pid, "VmHWM"))

    def segment(self, request: pb.SegmentRequest) -> Measured[pb.SegmentResponse]:
        request.max_response_bytes = MAX_MESSAGE_BYTES
        reply = self.measure(partial(self.call, request.SerializeToString()))
        return Measured(pb.SegmentResponse.FromString(reply.value), reply.cpu_ms, reply.wall_ms,
                        reply.peak_mb)
