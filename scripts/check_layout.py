"""Checks which folders include which: no circles, each layer on those below it, and keys built only by the store."""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

MAY_USE = {
    "engine": set(),
    "store": {"engine"},
    "api/input": {"engine", "store"},
    "api/service": {"engine", "store", "api/input"},
    "api/offline": {"engine", "store", "api/input"},
    "api/cli": {"engine", "store", "api/input", "api/service", "api/offline"},
}


def layer_of(path: Path) -> str:
    return next((layer for layer in MAY_USE if path.is_relative_to(layer)), str(path.parent))


def faults_in(root: Path) -> list[str]:
    faults = []
    uses: dict[Path, set[Path]] = {}
    for file in sorted(file for top in ("engine", "store", "api") for file in (root / top).rglob("*.[ch]pp")):
        path, text = file.relative_to(root), file.read_text()
        layer = layer_of(path)
        if layer not in MAY_USE:
            faults.append(f"{path} is in no layer")
            continue
        if layer != "store" and re.search(r"\bkeys::", text):
            faults.append(f"{path} builds a key, which only the store may")
        for header in map(Path, re.findall(r'^#include "(.+)"', text, re.M)):
            if layer_of(header) not in MAY_USE[layer] | {layer}:
                faults.append(f"{path} includes {header}, which {layer} may not use")
            if header.parent != path.parent:
                uses.setdefault(path.parent, set()).add(header.parent)
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        faults.append("folders include each other in a circle: " + " <- ".join(map(str, error.args[1])))
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(faults_in(Path.cwd())) or None)
