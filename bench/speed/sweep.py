"""Every job, on every size and kind of picture."""
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Iterator, NamedTuple

from bench.harness.report import Table, format_cell, times
from bench.harness.run import Run
from bench.harness.server import Server
from bench.speed.interfaces import INTERFACES, Call, Cost
from bench.speed.jobs import jobs
from bench.speed.pictures import KINDS, SIZES

# A short job is repeated, as one interruption would be much of its time.
REPEATS, REPEAT_FOR_MS = 3, 200


class Case(NamedTuple):
    size: str
    job: str
    kind: str


def least_cost(call: Call) -> Cost:
    costs = [call()]
    while len(costs) < REPEATS and sum(cost.cpu_ms for cost in costs) < REPEAT_FOR_MS:
        costs.append(call())
    return min(costs)


def cases(run: Run, server: Server, interfaces: list[str],
          record: Path) -> Iterator[tuple[Case, list[float]]]:
    """Each case's CPU time through each interface. The record gets the round trips too."""
    with tempfile.TemporaryDirectory() as folder, record.open("w", buffering=1) as lines:
        print(*Case._fields, "interface", *Cost._fields, sep="\t", file=lines)
        picture = Path(folder) / "picture"
        for size_name, size in SIZES.items():
            chosen = {name: job for name, job in jobs(size).items()
                      if run.wants(f"{size_name}: {name}")}
            for kind in run.some(list(KINDS)) if chosen else []:
                picture.write_bytes(KINDS[kind](size))
                for name, job in chosen.items():
                    case = Case(size_name, name, kind)
                    costs = [least_cost(INTERFACES[way](server, job, picture))
                             for way in interfaces]
                    for way, cost in zip(interfaces, costs):
                        print(*case, way, *map(format_cell, cost), sep="\t", file=lines)
                    yield case, [cost.cpu_ms for cost in costs]


def sweep(run: Run) -> None:
    """Every method, hint and output, 64x64 to 48 MP, on photographs, screenshots, art and noise."""
    cpu_ms: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for case, (ms,) in cases(run, run.server, ["gRPC"], run.out / "sweep.tsv"):
        cpu_ms[case.job][case.size][case.kind] = ms
    table = Table("Median CPU ms over the kinds", "job", *SIZES, "worst / median", "on")
    for job, sizes in cpu_ms.items():
        medians = {size: median(kinds.values()) for size, kinds in sizes.items()}
        ratio, where = max((ms / medians[size], f"{kind}, {size}")
                           for size, kinds in sizes.items() for kind, ms in kinds.items())
        table.row(job, *map(medians.get, SIZES), times(ratio, 1), where)


def interfaces(run: Run) -> None:
    """What HTTP and the embedded command add to gRPC's CPU time, for the cases of `sweep`."""
    cpu_ms: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    # The command uses every core, so this server does too.
    with Server("--http-address", "127.0.0.1:0", "--max-connection-age", "0") as server:
        for case, each in cases(run, server, list(INTERFACES), run.out / "interfaces.tsv"):
            cpu_ms[case.size][case.job].append(each)
    table = Table("CPU ms by interface, for the median job", "size", "gRPC", "HTTP adds", "at most",
                  "the command adds", "at most")
    for size, by_job in cpu_ms.items():
        cells: list[float | str] = [median(each[0] for kinds in by_job.values() for each in kinds)]
        for way in (1, 2):
            added = {job: median(each[way] - each[0] for each in kinds)
                     for job, kinds in by_job.items()}
            worst = max(added, key=added.__getitem__)
            cells += [median(added.values()), f"{format_cell(added[worst])} ({worst})"]
        table.row(size, *cells)
