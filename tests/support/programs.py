"""Runs the real programs for the tests that are written in Python, and draws their pictures."""
import contextlib
import json
import os
import pty
import re
import subprocess
import tempfile
import time
import unittest
import urllib.request
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]
BIN = Path(os.environ.get("KERF_BIN", ROOT / "build" / "bin"))
BOXES = ["15,25,70,70", "115,25,70,70"]


def eventually(condition):
    """Polls for up to a minute, and returns the first value that is true."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


def disc(x, radius=25):
    rows, columns = np.mgrid[:120, :200] + 0.5
    return np.hypot(columns - x, rows - 60) < radius


DISCS = [disc(50), disc(150)]


def picture(shapes=DISCS, seed=0):
    """A red shape and a yellow one on blue, with noise."""
    colours = np.full((*shapes[0].shape, 3), (40, 70, 160))
    for shape, colour in zip(shapes, [(210, 40, 40), (230, 210, 50)]):
        colours[shape] = colour
    grain = np.random.default_rng(seed).integers(-12, 13, colours.shape)
    return Image.fromarray((colours + grain).astype(np.uint8))


def noise(width, height):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


def pixels(file):
    with Image.open(file) as image:
        return np.array(image)


def decode_rle(rle):
    """COCO's compressed form, decoded without Kerf's own code."""
    counts, value, shift = [], 0, 0
    for character in rle["counts"]:
        bits = ord(character) - 48
        value |= (bits & 31) << shift
        shift += 5
        if not bits & 32:
            value -= (1 << shift) if bits & 16 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(rle["size"], order="F")


def on_terminal(*arguments):
    """What kerf shows when stderr is a terminal."""
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen([BIN / "kerf", *arguments], stderr=terminal):
        os.close(terminal)
        with open(screen, "rb", 0) as stream, contextlib.suppress(OSError):
            while piece := stream.read(4096):
                shown += piece
    return shown


class Server:
    def __init__(self, *flags):
        self._log = tempfile.NamedTemporaryFile()
        free_ports = {f"KERF_{port}_ADDRESS": "127.0.0.1:0" for port in ("GRPC", "METRICS")}
        environment = os.environ | free_ports | {"KERF_SHUTDOWN_DELAY": "0"}
        self.process = subprocess.Popen([BIN / "kerf-server", *flags], stderr=self._log,
                                        env=environment)
        eventually(lambda: self.log() or self.process.poll() is not None)
        self.listening = next((line for line in self.log() if line["event"] == "listening"), {})
        self.address = self.listening.get("grpc_address")

    def log(self):
        lines = Path(self._log.name).read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]

    def metric(self, name, label=""):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{self.listening['metrics_address']}/metrics") as reply:
            series = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", reply.read().decode(), re.M)
        assert series, f"no metric is called {name}"
        return sum(float(value) for labels, value in series if label in labels)

    def stop(self):
        """Expects a clean exit, unless the test has itself waited for the end."""
        with self._log:
            if self.process.returncode is None:
                self.process.terminate()
                assert self.process.wait(60) == 0, self.log()


class ProgramTest(unittest.TestCase):
    """Each test runs in an empty folder of its own."""

    def setUp(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder)

    def server(self, *flags):
        server = Server(*flags)
        self.addCleanup(server.stop)
        return server

    def kerf(self, *arguments, code=0, says="", **options):
        done = subprocess.run([BIN / "kerf", *arguments], capture_output=True, timeout=120,
                              **options)
        done.stderr = done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, code, done.stderr)
        self.assertIn(says, done.stderr)
        return done

    def assert_mask(self, mask, truth):
        self.assertEqual(mask.shape, truth.shape)
        self.assertGreater(((mask > 0) & truth).sum() / ((mask > 0) | truth).sum(), 0.85)

    def assert_files(self, folder, names):
        found = (file for file in Path(folder).rglob("*") if file.is_file())
        self.assertCountEqual([str(file.relative_to(folder)) for file in found], names)

    def make_certificates(self):
        """server.pem and client.pem, each with its .key, and each its own authority."""
        for name in "server", "client":
            subprocess.run(
                f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "
                f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1,DNS:kerf.test "
                f"-keyout {name}.key -out {name}.pem".split(), check=True, capture_output=True)
