"""The server with more work than it can do."""
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from http import HTTPStatus
from multiprocessing import get_context
from urllib.error import HTTPError

import numpy as np
from google.protobuf.json_format import MessageToJson

from bench.harness import meter
from bench.harness.report import Table
from bench.harness.server import Server
from bench.load import traffic
from bench.load.checks import Checks
from bench.load.traffic import Answer, percentile

BURST_BUDGET_MIB = 1024


def offered(checks: Checks) -> None:
    """Goodput and latency of 0.15 MP requests that arrive at random, up to twice capacity."""
    message = traffic.box_request(traffic.SMALL).SerializeToString()
    rng, seconds, goodputs = np.random.default_rng(0), checks.count(20), []
    table = Table("Offered load, one worker", "of capacity", "offered / s", "results / s",
                  "refused %", "p50 ms", "p99 ms")
    # One worker, so that on two cores this process does not take its time from the server's.
    with Server("--workers", "1") as server:
        capacity = traffic.throughput(server, message, 8, checks.count(600))
        for share in (0.25, 0.5, 0.8, 1, 1.5, 2):
            offsets = np.sort(rng.uniform(0, seconds, round(share * capacity * seconds)))
            start = time.perf_counter()
            answers = traffic.open_loop(server, message, offsets)
            results = [answer.ms for answer in answers if answer.ok]
            goodputs.append(len(results) / (time.perf_counter() - start))
            refused = 100 - 100 * len(results) / len(answers)
            table.row(share, share * capacity, goodputs[-1], refused,
                      percentile(results, 50), percentile(results, 99))
    checks.at_least("goodput at twice capacity, over its peak", goodputs[-1] / max(goodputs), 0.9)


def probe_ms(listening: dict[str, str]) -> float:
    """A health check on a new connection, as a kubelet makes it, and then a scrape."""
    start = time.perf_counter()
    with traffic.connect(listening["grpc_address"]) as channel:
        channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=10)
    traffic.scrape(listening["metrics_address"])
    return 1000 * (time.perf_counter() - start)


def send_at_once(server: Server, message: bytes, count: int) -> tuple[list[Answer], float]:
    """The answers, and the slowest probe meanwhile from a process that is not busy sending."""
    with ProcessPoolExecutor(1, get_context("spawn")) as prober, ThreadPoolExecutor(1) as sender:
        slowest = prober.submit(probe_ms, server.listening).result()
        work = sender.submit(traffic.open_loop, server, message, [0] * count)
        while not work.done():
            slowest = max(slowest, prober.submit(probe_ms, server.listening).result())
            time.sleep(0.1)
    return work.result(), slowest


def burst(checks: Checks) -> None:
    """400 requests of 12 MP at once, within a memory budget of 1 GiB."""
    table = Table("A burst of 12 MP requests", "upload", "calls", "results", "told to retry",
                  "peak MB", "slowest probe, ms")
    # This process holds a copy of every upload, and raw ones are 36 MB each.
    for name, raw, count in (("JPEG", False, 400), ("raw", True, 100)):
        message = traffic.box_request(traffic.LARGE, raw).SerializeToString()
        count = count // 4 if checks.quick else count
        with Server("--memory-budget", f"{BURST_BUDGET_MIB}MiB") as server:
            answers, probe = send_at_once(server, message, count)
            peak = meter.memory_mb(server.process.pid, "VmHWM")
        results = sum(answer.ok for answer in answers)
        retries = sum(answer.told_to_retry for answer in answers)
        table.row(name, count, results, retries, peak, probe)
        checks.at_most(f"{name} burst: peak MB", peak, BURST_BUDGET_MIB * traffic.MIB)
        checks.at_most(f"{name} burst: calls with neither a result nor a retry delay",
                       count - results - retries, 0)
        checks.at_most(f"{name} burst: slowest probe, ms", probe, 1000)


def post_or_retry_later(server: Server, body: bytes) -> bool:
    """Whether there was a result."""
    try:
        return bool(server.post("/v1/segment", body, "application/json"))
    except HTTPError as error:
        if error.code != HTTPStatus.SERVICE_UNAVAILABLE:
            raise
        return False


def json_burst(checks: Checks) -> None:
    """Large JSON uploads, and large JSON replies, at once within a memory budget of 1 GiB."""
    table = Table("A burst of JSON", "mostly", "calls", "results", "peak MB")
    for name, request, count in (
            ("uploads", traffic.box_request(11, raw=True), 30),
            ("replies", traffic.regions_request(40, labels_raw=True), 6)):
        bodies = [MessageToJson(request).encode()] * count
        with Server("--memory-budget", f"{BURST_BUDGET_MIB}MiB", "--http-address",
                    "127.0.0.1:0") as server, ThreadPoolExecutor(count) as pool:
            results = sum(pool.map(partial(post_or_retry_later, server), bodies))
            peak = meter.memory_mb(server.process.pid, "VmHWM")
        table.row(name, count, results, peak)
        checks.at_most(f"burst of JSON {name}: peak MB", peak, BURST_BUDGET_MIB * traffic.MIB)


def fairness(checks: Checks) -> None:
    """One caller of each size while a burst of the other size keeps the queue full."""
    table = Table("Fairness", "caller", "alone, ms", "p50 in the burst, ms", "worst, ms", "failed")
    seconds = checks.count(20)
    for name, own, crowd in (("small", traffic.SMALL, traffic.LARGE),
                             ("large", traffic.LARGE, traffic.SMALL)):
        message, other = (traffic.box_request(size).SerializeToString() for size in (own, crowd))
        with Server() as server, ThreadPoolExecutor(1) as pool:
            alone = traffic.ask(server, message).ms
            rate = 2 * traffic.throughput(server, other, 4, 8)
            work = pool.submit(traffic.open_loop, server, other, np.arange(0, seconds, 1 / rate))
            answers = []
            while not work.done():
                answers.append(traffic.ask(server, message))
        failed = sum(not answer.ok for answer in answers)
        worst = max(answer.ms for answer in answers)
        table.row(name, alone, percentile((answer.ms for answer in answers), 50), worst, failed)
        checks.at_most(f"{name} requests failed during the other size's burst", failed, 0)
        checks.at_most(f"slowest {name} request during the other size's burst, ms", worst, 2000)
