"""The vector index beside FAISS and hnswlib, and where a graph overtakes the scan."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, Figure


def run(_scratch: Path) -> Iterator[Figure]:
    report = json.loads(subprocess.check_output([BUILD / "index_bench", "--benchmark_format=json"]))
    micros = {entry["name"].split("/iter")[0]: entry["real_time"] / 1000 for entry in report["benchmarks"]}
    for size in (50, 500, 2000):
        own = micros[f"own/search/{size}"]
        for peer in ("faiss", "hnswlib"):
            other = micros[f"{peer}_search/{size}"]
            yield Figure(
                f"top 20 of {size}, beside {peer}", other / own, f"{own:.1f} against {other:.1f} µs", at_least=1
            )
    sizes = [int(name.rpartition("/")[2]) for name in micros if name.startswith("own/scan")]
    costs = {size: (micros[f"own/scan/{size}"], micros[f"own/graph/{size}"]) for size in sizes}
    crossover = max((size for size, (scan, graph) in costs.items() if scan < graph), default=0)
    detail = " ".join(f"{size}:{scan:.0f}/{graph:.0f}" for size, (scan, graph) in costs.items())
    yield Figure("the largest size at which the scan beats the graph", crossover, f"µs, scan/graph, {detail}")
