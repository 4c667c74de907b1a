"""The CPU time and peak memory of a process."""
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Measured(Generic[T]):
    value: T
    cpu_ms: float
    wall_ms: float
    peak_mb: float


def cpu_ms(pid: int) -> float:
    """User and system time of all the process's threads so far."""
    clock = (~pid << 3) | 2  # What clock_getcpuclockid(3) gives; Python does not wrap it.
    return time.clock_gettime_ns(clock) / 1e6


def memory_mb(pid: int, field: str = "VmRSS") -> float:
    """Resident memory now, or at its peak with the field VmHWM."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6


def reset_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def measure(call: Callable[[], T]) -> Measured[T]:
    """Runs a peer's bare call here. Its memory is what it adds to this process."""
    pid = os.getpid()
    reset_peak(pid)
    resident = memory_mb(pid)
    wall, cpu = time.perf_counter(), time.thread_time()
    value = call()
    wall, cpu = time.perf_counter() - wall, time.thread_time() - cpu
    return Measured(value, 1000 * cpu, 1000 * wall, memory_mb(pid, "VmHWM") - resident)
