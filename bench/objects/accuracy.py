"""Accuracy and cost on the data sets, as they are and altered."""
from dataclasses import replace

from bench.harness.run import Run
from bench.objects import segments, variants
from bench.objects.compare import Comparison, run_peer
from bench.objects.products import BACKDROPS, PRODUCT_COUNT, product_shot
from bench.objects.samples import load, save

MAIN_ROW = "grabcut50 / box"
ROWS = [MAIN_ROW, "grabcut50 / loose", "ecssd / box", "ecssd / loose", "voc / box",
        "textures / box", "grabcut50 / lasso", "grabcut50 / scribbles", "voc / scribbles"]
BERKELEY_NAMES = r"^\d+$"
# The peer takes about a minute on each.
LARGE_IMAGES = 4
INTRICATE_IMAGES = 30


def objects(run: Run) -> None:
    """Every set with each of its hints."""
    table = Comparison(f"Objects: {run.method}")
    for row in filter(run.wants, ROWS):
        table.add(run, row, run.some(load(run.data, row)))
        if row == MAIN_ROW:
            table.add_part("its Berkeley images", BERKELEY_NAMES)


def unseen(run: Run) -> None:
    """Objects in photographs that no constant was fitted to."""
    table = Comparison("Unseen photographs")
    for percent in (5, 20):
        if run.wants(row := f"bsds300 / box padded by {percent}%"):
            table.add(run, row, run.some(segments.unseen(run.data, percent / 100)))


def papers(run: Run) -> None:
    """The ncst and grabcut methods."""
    table = Comparison("The papers' methods")
    for row in filter(run.wants, [MAIN_ROW, "textures / box"]):
        samples = run.some(load(run.data, row))
        theirs = run_peer(run, samples)
        for method in ("ncst", "grabcut"):
            table.add(replace(run, method=method), f"{row} by {method}", samples, theirs)
            table.add_part("its Berkeley images", BERKELEY_NAMES)


def large(run: Run) -> None:
    """Photographs enlarged to 12 MP, beside their originals."""
    table = Comparison("12 MP")
    samples = run.some(load(run.data, MAIN_ROW), LARGE_IMAGES)
    table.add(run, "originals", samples)
    table.add(run, "enlarged to 12 MP", [variants.enlarged(sample) for sample in samples])


def robustness(run: Run) -> None:
    """The same photographs altered, boxes from tight to very loose, and intricate objects."""
    table = Comparison(f"Robustness, from {MAIN_ROW}")
    samples = run.some(load(run.data, MAIN_ROW))
    for row in filter(run.wants, variants.VARIANTS):
        table.add(run, row, [variants.VARIANTS[row](sample) for sample in samples])
    if run.wants(row := "thin parts and holes"):
        pool = [s for name in (MAIN_ROW, "ecssd / box", "voc / box") for s in load(run.data, name)]
        pool.sort(key=variants.intricacy)
        table.add(run, row, run.some(pool[-INTRICATE_IMAGES:]))


def main_object(run: Run) -> None:
    """No hint at all, on photographs and on generated product shots, which it also saves."""
    table = Comparison("The main object")
    for row in filter(run.wants, ["ecssd / none", "grabcut50 / none"]):
        table.add(run, row, run.some(load(run.data, row)))
    if run.wants(row := "product shots"):
        samples = [product_shot(index) for index in range(PRODUCT_COUNT)[:run.limit]]
        save(samples, run.out / "objects" / "products")
        table.add(run, row, samples)
        for kind in (*BACKDROPS, "pale"):
            table.add_part(f"the {kind} ones", kind)
