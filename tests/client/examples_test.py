"""The Python and Node examples, against the real server."""
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from tests.support.programs import BOXES, DISCS, ROOT, ProgramTest, noise, picture, pixels

METHOD = "/kerf.v1.SegmentationService/SegmentStream"
PUSHBACK = [("grpc-retry-pushback-ms", "200")]


class Doorman(grpc.GenericRpcHandler):
    """Fails one call for each list of trailers, and passes later ones on to the real server."""

    def __init__(self, channel, failures, code):
        self.channel, self.failures, self.code, self.arrivals = channel, failures, code, []

    def service(self, _):
        return grpc.unary_stream_rpc_method_handler(self.answer)

    def answer(self, request, context):
        self.arrivals.append((time.monotonic(), context.time_remaining()))
        if self.failures:
            context.set_trailing_metadata(self.failures.pop(0))
            context.abort(grpc.StatusCode[self.code], "not now")
        yield from self.channel.unary_stream(METHOD)(request)


class PythonExampleTest(ProgramTest):
    command = [sys.executable, ROOT / "client/examples/segment.py"]

    def setUp(self):
        super().setUp()
        picture().save("in.png")
        subprocess.run(["protoc", "-I", ROOT / "proto", "--python_out=.",
                        *ROOT.glob("proto/kerf/v1/*.proto")], check=True)
        self.address = self.server().address

    def run_example(self, address, box=BOXES[0], code=0):
        done = subprocess.run([*self.command, address, "in.png", "out.png", box],
                              capture_output=True, text=True, timeout=120,
                              env=os.environ | {"PYTHONPATH": "."})
        self.assertEqual(done.returncode, code, done.stderr)
        return done

    def doorman(self, failures, code="UNAVAILABLE"):
        doorman = Doorman(self.enterContext(grpc.insecure_channel(self.address)), failures, code)
        server = grpc.server(ThreadPoolExecutor(1), [doorman])
        address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        self.addCleanup(server.stop, 0)
        return doorman, address

    def test_it_streams_progress_and_saves_the_cutout(self):
        self.assertIn("iteration 1: energy", self.run_example(self.address).stdout)
        self.assert_mask(pixels("out.png")[..., 3] > 127, DISCS[0])
        self.assertIn("INVALID_ARGUMENT", self.run_example(self.address, "900,0,5,5", 1).stderr)

    def test_a_large_cutout_arrives_in_chunks(self):
        large = picture([DISCS[0] & False]).resize((1700, 1500))
        large.paste(noise(1500, 1300).point([*range(256)] * 2 + [0] * 256), (100, 100))
        large.save("in.png", compress_level=0)
        self.run_example(self.address, "50,50,1600,1400")
        self.assertGreater(Path("out.png").stat().st_size, 4 << 20)
        self.assertEqual(pixels("out.png").shape, (1500, 1700, 4))

    def test_it_waits_as_told_and_sets_a_deadline(self):
        doorman, address = self.doorman([PUSHBACK, PUSHBACK])
        self.run_example(address)
        (first, had), (second, _), _ = doorman.arrivals
        self.assertGreaterEqual(second - first, 0.2)
        self.assertLess(had, 31)

    def test_a_lost_connection_is_retried_once(self):
        doorman, address = self.doorman([[]] * 5)
        self.assertIn("UNAVAILABLE", self.run_example(address, code=1).stderr)
        self.assertEqual(len(doorman.arrivals), 2)

    def test_a_call_that_no_server_answered_counts_as_lost(self):
        """The library, through the command, keeps the same rule."""
        for code in "CANCELLED", "UNKNOWN", "INTERNAL":
            for trailers, exit_code in ([], 0), ([("x-request-id", "mine")], 1):
                doorman, address = self.doorman([trailers], code)
                self.run_example(address, code=exit_code)
                doorman.failures.append(trailers)
                self.kerf("segment", "in.png", "--json", "--server", address, code=exit_code)
                self.assertEqual(doorman.failures, [])

    def test_it_turns_to_another_replica(self):
        _, address = self.doorman([PUSHBACK] * 1000)
        self.run_example(f"ipv4:{address},{self.address}")


class NodeExampleTest(PythonExampleTest):
    command = ["node", ROOT / "client/examples/segment.js"]
