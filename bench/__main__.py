"""Measures Kerf, through its server, beside its peers, and prints Markdown tables."""
import argparse
from pathlib import Path

import cv2

from bench.check import check
from bench.harness.run import Run, Suite
from bench.harness.server import ROOT, Server
from bench.objects import accuracy
from bench.objects.clicks import clicks
from bench.objects.confidence import confidence
from bench.objects.matting import matting
from bench.regions.suites import large_regions, region_papers, regions
from bench.speed.min_cut import min_cut
from bench.speed.stages import outputs, stages
from bench.speed.sweep import interfaces, sweep

SUITES: dict[str, Suite] = {
    "objects": accuracy.objects,
    "unseen": accuracy.unseen,
    "papers": accuracy.papers,
    "large": accuracy.large,
    "robustness": accuracy.robustness,
    "main-object": accuracy.main_object,
    "clicks": clicks,
    "confidence": confidence,
    "matting": matting,
    "regions": regions,
    "region-papers": region_papers,
    "large-regions": large_regions,
    "stages": stages,
    "outputs": outputs,
    "sweep": sweep,
    "interfaces": interfaces,
    "min-cut": min_cut,
    "check": check,
}


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"\n  {name:15}{suite.__doc__}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        "scripts/bench", description=__doc__, epilog=f"suites:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data folder that docs/benchmarks.md describes")
    parser.add_argument("suites", nargs="*", metavar="suite", default="objects",
                        choices=[*SUITES, "all"], help="those below, or all (default: objects)")
    parser.add_argument("--no-peer", action="store_true", help="run Kerf alone")
    parser.add_argument("--limit", type=int, metavar="N", help="use N images of each set")
    parser.add_argument("--only", default="", metavar="TEXT", help="run the rows that contain TEXT")
    parser.add_argument("--method", default="auto", help="Kerf's method (default: auto)")
    parser.add_argument("--avx2", action="store_true", help="keep the server's kernels off AVX-512")
    parser.add_argument("--out", type=Path, default=ROOT / "out" / "bench", metavar="FOLDER",
                        help="for masks and contact sheets (default: out/bench)")
    arguments = parser.parse_intermixed_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if arguments.limit is not None and arguments.limit < 1:
        parser.error("--limit must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    # argparse checks a default against the choices, and so accepts no list.
    names = [arguments.suites] if isinstance(arguments.suites, str) else arguments.suites
    flags = ["--max-instruction-set", "avx2"] if arguments.avx2 else []
    for name in SUITES if "all" in names else names:
        with Server("--workers", "1", *flags) as server:
            SUITES[name](Run(arguments.data, arguments.out, server, not arguments.no_peer,
                             arguments.limit, arguments.method, arguments.only))
    print(f"\nMasks and contact sheets are in {arguments.out}")


if __name__ == "__main__":
    main()
