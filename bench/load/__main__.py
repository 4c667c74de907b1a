"""Loads a real server on loopback, prints each figure beside its mark, and fails on a miss."""
import argparse
import sys
from typing import Callable

from bench.load import bounds, endurance, latency, overload, scaling
from bench.load.checks import Checks

CHECKS: dict[str, Callable[[Checks], None]] = {
    "overhead": latency.overhead,
    "click": latency.click,
    "cancel": latency.cancel,
    "sizes": scaling.sizes,
    "cores": scaling.cores,
    "outputs": scaling.outputs,
    "bounds": bounds.bounds,
    "offered": overload.offered,
    "burst": overload.burst,
    "json": overload.json_burst,
    "fairness": overload.fairness,
    "uploads": endurance.uploads,
    "soak": endurance.soak,
}


def main() -> None:
    listing = "".join(f"\n  {name:10}{check.__doc__}" for name, check in CHECKS.items())
    parser = argparse.ArgumentParser(
        "scripts/check-load", description=__doc__, epilog=f"checks:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="check", help="those below (default: all)")
    parser.add_argument("--quick", action="store_true", help="a tenth of the counts, as a trial")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(CHECKS):
        parser.error(f"no such check: {', '.join(unknown)}")
    checks = Checks(arguments.quick)
    for name in arguments.names or CHECKS:
        CHECKS[name](checks)
    sys.exit(0 if checks.report() else 1)


if __name__ == "__main__":
    main()
