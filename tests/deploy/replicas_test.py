"""Three servers under load, through a rolling restart and a SIGKILL, with no failed request."""
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.deploy.tools import DEPLOY, ToolTest, free_address, get, patiently, replaced
from tests.support.programs import eventually, picture

BATCH = 600
MOST_BATCHES = 20
# What a replica must serve before it counts as back in use.
SHARE = 30


class ReplicasTest(ToolTest):
    def setUp(self):
        super().setUp()
        self.ports = [(free_address(), free_address()) for _ in range(3)]
        self.replicas = [self.start(index) for index in range(3)]
        self.started = list(self.replicas)
        picture().resize((400, 240)).save("photo.jpg")
        Path("photos").mkdir()
        for index in range(BATCH):
            Path(f"photos/{index}.jpg").hardlink_to("photo.jpg")

    def start(self, index):
        grpc, metrics = self.ports[index]
        return self.server(f"--grpc-address={grpc}", f"--metrics-address={metrics}", "--workers=1",
                           "--shutdown-delay=2")

    def await_share(self, replica):
        patiently(lambda: replica.metric("kerf_requests_total", '"OK"') >= SHARE, 60)

    def replace(self, index):
        self.replicas[index] = self.start(index)
        self.started.append(self.replicas[index])
        self.await_share(self.replicas[index])

    def disturb(self):
        for replica in self.replicas:
            self.await_share(replica)
        for index, replica in enumerate(self.replicas):
            replica.process.terminate()
            self.assertEqual(replica.process.wait(60), 0)
            self.replace(index)
        victim = self.replicas[0]
        eventually(lambda: victim.metric("kerf_queue_depth") >= 2)
        victim.process.kill()
        victim.process.wait()
        self.replace(0)

    def keep_calling(self, address, enough):
        """With 16 calls in flight. The command's exit code is 1 if any one of them fails."""
        for batches in range(1, MOST_BATCHES + 1):
            done = self.kerf("segment", "photos", "--box=30,50,140,140", "--json", "--quiet",
                             f"--server={address}")
            self.assertEqual(len(done.stdout.splitlines()), BATCH)
            if enough.is_set():
                break
        return batches * BATCH

    def assert_survives(self, address):
        enough = threading.Event()
        with ThreadPoolExecutor() as pool:
            load = pool.submit(self.keep_calling, address, enough)
            try:
                self.disturb()
            finally:
                enough.set()
                answered = load.result()
        served = [sum(line.get("code") == "OK" for line in replica.log())
                  for replica in self.started]
        print(f"{answered} requests, none failed; each process in turn served {served}")

    def test_with_the_client_balancing(self):
        self.assert_survives(",".join(grpc for grpc, _ in self.ports))

    def test_behind_haproxy(self):
        front = free_address()
        addresses = {f"kerf{number}:50051 port 9464": f"{grpc} port {metrics.split(':')[1]}"
                     for number, (grpc, metrics) in enumerate(self.ports, 1)}
        statistics = free_address()
        Path("haproxy.cfg").write_text(
            replaced((DEPLOY / "haproxy.cfg").read_text(), addresses | {"127.0.0.1:50050": front})
            + f"listen statistics\n  bind {statistics}\n  stats uri /\n")
        self.daemon("haproxy", "-db", "-f", "haproxy.cfg",
                    is_ready=lambda: get(f"http://{statistics}/")[0] == 200)
        self.assert_survives(front)
