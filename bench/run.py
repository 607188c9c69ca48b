"""Runs the benchmarks, prints their figures, and writes them to build/bench/figures.json."""

import argparse
import dataclasses
import importlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, Figure

PARTS = ["replay", "index", "service", "rules", "lopsided", "tables", "cluster", "partitions"]
LONG_PARTS = ["spill", "scale"]


def ticks() -> tuple[int, int]:
    """The processors' time so far: what a hypervisor gave to others, and all of it."""
    counts = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    return counts[-1], sum(counts)


def figures_of(part: str) -> Iterator[Figure]:
    before = ticks()
    # Beside the build, because the usual temporary folder may be in memory, where a sync is free.
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        yield from importlib.import_module(part).run(Path(scratch))
    stolen, total = (now - then for now, then in zip(ticks(), before, strict=True))
    yield Figure(f"share of processor time that the host took during {part}", stolen / total)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./x bench", description=__doc__)
    choices = f"{', '.join(PARTS)} and, only if named, {', '.join(LONG_PARTS)}"
    parser.add_argument("parts", nargs="*", metavar="PART", help=choices)
    parts = parser.parse_args().parts or PARTS
    if not set(parts) <= {*PARTS, *LONG_PARTS}:
        parser.error(f"the parts are {choices}")
    figures = []
    for part in parts:
        for figure in figures_of(part):
            print(figure.row(), flush=True)
            figures.append(dataclasses.asdict(figure))
    (BUILD / "figures.json").write_text(json.dumps(figures, indent=2) + "\n")


if __name__ == "__main__":
    main()
