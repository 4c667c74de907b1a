"""Collects figures and their marks."""
from bench.harness.report import Table, format_cell


class Checks:
    def __init__(self, quick: bool) -> None:
        self.quick = quick
        self._rows: list[tuple[str, float, str, bool]] = []

    def count(self, full: int) -> int:
        """How many times to do a thing."""
        return max(1, full // 10) if self.quick else full

    def at_most(self, name: str, figure: float, mark: float) -> None:
        self._rows.append((name, figure, f"at most {format_cell(mark)}", figure <= mark))

    def at_least(self, name: str, figure: float, mark: float) -> None:
        self._rows.append((name, figure, f"at least {format_cell(mark)}", figure >= mark))

    def report(self) -> bool:
        """Prints them all, and says whether every mark was met."""
        table = Table("Marks", "check", "measured", "mark", "")
        for name, figure, mark, met in self._rows:
            table.row(name, figure, mark, "met" if met else "MISSED")
        return all(met for *_, met in self._rows)
