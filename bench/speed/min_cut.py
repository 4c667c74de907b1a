"""Tabulates the C++ benchmark in bench/min_cut."""
import json
import subprocess

from bench.harness.report import Table, times
from bench.harness.run import Run
from bench.harness.server import BIN

IMAGES = 50


def min_cut(run: Run) -> None:
    """Kerf's min-cut solver beside libmaxflow, on the same graphs."""
    output = subprocess.check_output([
        str(BIN / "min_cut_bench"), str(run.data / "objects" / "grabcut50"),
        str(run.limit or IMAGES), "--benchmark_format=json",
        f"--benchmark_filter={run.only}.*/{'' if run.peer else 'kerf'}"])
    results = {each["name"]: each for each in json.loads(output)["benchmarks"]}
    cpu_ms = {name: each["cpu_time"] / each["graphs"] for name, each in results.items()}
    table = Table("Min-cut", "graphs", "count", "Kerf, CPU ms", "libmaxflow, CPU ms", "ratio")
    for name, each in results.items():
        row, solver = name.split("/")
        if solver == "kerf":
            peer = cpu_ms.get(f"{row}/libmaxflow")
            table.row(row, int(each["graphs"]), cpu_ms[name], peer, times(peer, cpu_ms[name]))
