"""serve beside a bare server, and its latency under load."""

import os
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, Figure, serving
from matplotlib.figure import Figure as Plot
from stores import filled, serving_copy

CARDS = 10_000
SECONDS = 15
BARE = BUILD / "bare_server"


def sync_ms(folder: Path) -> float:
    """The median time to append a little to a file and sync it."""
    times = []
    with (folder / "synced").open("wb", buffering=0) as file:
        for _ in range(3000):
            start = time.perf_counter()
            file.write(bytes(4096))
            os.fdatasync(file.fileno())
            times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def latency_figures(name: str, found: dict[str, float], scratch: Path) -> Iterator[Figure]:
    with serving(BARE, "file", scratch / "log") as server:
        floor = server.load(SECONDS, CARDS, found["rate"])
    sync = sync_ms(scratch)
    for title, run, target in (
        (f"ms of p99 beyond two syncs, {name}", found, 2),
        ("  a bare server that only syncs a file", floor, None),
    ):
        detail = f"p50 {run['p50_ms']:.2f}, p99 {run['p99_ms']:.2f} ms at {run['rate']:,.0f} a second"
        yield Figure(title, run["p99_ms"] - 2 * sync, f"{detail}; a sync takes {sync:.2f} ms", at_most=target)


def plot_curve(curve: list[dict[str, float]]) -> None:
    plot = Plot(figsize=(7, 3.4), layout="tight")
    axes = plot.subplots()
    for key, name in (("p99_ms", "99th percentile"), ("p50_ms", "median")):
        axes.plot([point["rate"] for point in curve], [point[key] for point in curve], "o-", label=name)
    axes.set(xlabel="charges a second, each synced", ylabel="latency, ms", yscale="log")
    axes.grid(alpha=0.3)
    axes.legend()
    plot.savefig(BUILD / "latency.png", dpi=110)


def run(scratch: Path) -> Iterator[Figure]:
    store = filled(scratch, CARDS)

    def bare_rate(*words: object) -> float:
        with serving(BARE, *words) as server:
            return server.load(SECONDS, CARDS)["rate"]

    def load(rate: float, seconds: float = SECONDS) -> dict[str, float]:
        with serving_copy(store) as server:
            server.load(3, CARDS)
            return server.load(seconds, CARDS, rate)

    def share(name: str, rate: float, target: float | None = None) -> Figure:
        return Figure(name, rate / bare, f"{rate:,.0f} against {bare:,.0f} a second", at_least=target)

    bare = bare_rate()
    peak = load(0)["rate"]
    yield share("serve's share of a bare server's rate", peak, 0.4)
    yield share("  the bare server, once it syncs a file", bare_rate("file", scratch / "log"))
    yield share("  the bare server, once it commits a charge's keys", bare_rate("rocksdb", scratch / "keys", CARDS))
    # Each load's middle run of three, taken in turns, so that one bad minute on a shared host does not shape the curve.
    runs: dict[float, list[dict[str, float]]] = {part: [] for part in (0.1, 0.3, 0.7, 0.9, 0.5)}
    for part in [*runs] * 3:
        runs[part].append(load(part * peak, SECONDS * 2 / 3))
    curve = {part: sorted(found, key=lambda run: run["p99_ms"])[1] for part, found in runs.items()}
    yield from latency_figures("at half the peak", curve[0.5], scratch)
    plot_curve([curve[part] for part in sorted(curve)])
