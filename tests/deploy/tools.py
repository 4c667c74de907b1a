"""Starts other people's servers on loopback for the deployment checks."""
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

from tests.support.programs import ROOT, ProgramTest

DEPLOY = ROOT / "deploy"
CHART = DEPLOY / "helm" / "kerf"


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def get(url):
    """The status and the body. The status is 0 if nothing answers."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(url, timeout=30) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read().decode()
    except OSError:
        return 0, ""


def patiently(condition, seconds=180):
    """Like `eventually`, for conditions that are slow to come or costly to ask."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return value


def replaced(text, replacements):
    for old, new in replacements.items():
        assert old in text, old
        text = text.replace(old, new)
    return text


class ToolTest(ProgramTest):
    def tool(self, *command, succeeds=True, stdin=None):
        """What it prints: stdout, or stderr if it is meant to fail."""
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=180)
        self.assertEqual(done.returncode == 0, succeeds, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout if succeeds else done.stderr

    def daemon(self, *command, is_ready):
        """Runs until the test ends, and logs to NAME.log."""
        log = Path(f"{Path(command[0]).name}.log")
        with log.open("w") as output:
            process = subprocess.Popen(command, stdout=output, stderr=output)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        patiently(lambda: process.poll() is not None or is_ready())
        self.assertIsNone(process.poll(), log.read_text())
        return process
