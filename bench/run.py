"""Runs the benchmarks, prints their figures, and writes them to build/bench/figures.json."""

import argparse
import dataclasses
import importlib
import json
import tempfile
from pathlib import Path

from harness import BUILD

PARTS = ["replay", "index", "service", "lopsided", "tables"]
LONG_PARTS = ["spill", "scale"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./x bench", description=__doc__)
    choices = f"{', '.join(PARTS)} and, only if named, {', '.join(LONG_PARTS)}"
    parser.add_argument("parts", nargs="*", metavar="PART", help=choices)
    parts = parser.parse_args().parts or PARTS
    if not set(parts) <= {*PARTS, *LONG_PARTS}:
        parser.error(f"the parts are {choices}")
    figures = []
    for part in parts:
        # Beside the build, because the usual temporary folder may be in memory, where a sync is free.
        with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
            for figure in importlib.import_module(part).run(Path(scratch)):
                print(figure.row(), flush=True)
                figures.append(dataclasses.asdict(figure))
    (BUILD / "figures.json").write_text(json.dumps(figures, indent=2) + "\n")


if __name__ == "__main__":
    main()
