"""The options of one run, as every suite receives them."""
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional, Sequence, TypeVar

from bench.harness.server import Server

T = TypeVar("T")


@dataclass(frozen=True)
class Run:
    data: Path
    out: Path
    server: Server  # Fresh for each suite, with one worker.
    peer: bool
    limit: Optional[int]
    method: str  # As `kerf segment --method` spells it.
    only: str

    def some(self, items: Sequence[T], default: Optional[int] = None) -> list[T]:
        """As many items as --limit allows, or else `default`, spread evenly over all of them."""
        count = min(self.limit or default or len(items), len(items))
        return [items[i * len(items) // count] for i in range(count)]

    def wants(self, row: str) -> bool:
        """Whether --only lets a table's row through."""
        return self.only in row


Suite = Callable[[Run], None]
