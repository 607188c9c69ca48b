"""serve beside a bare server, and its latency under load."""

import os
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, Figure, measure, serve_words, serving
from matplotlib.figure import Figure as Plot

CARDS = 10_000
SECONDS = 8


def sync_ms(folder: Path) -> tuple[float, float]:
    """The median and the 99th percentile of appending a little to a file and syncing it."""
    times = []
    with (folder / "synced").open("wb", buffering=0) as file:
        for _ in range(3000):
            start = time.perf_counter()
            file.write(bytes(4096))
            os.fdatasync(file.fileno())
            times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times), statistics.quantiles(times, n=100)[98]


def latency_figure(name: str, found: dict[str, float], scratch: Path) -> Figure:
    median, slow = sync_ms(scratch)
    detail = f"p50 {found['p50_ms']:.2f}, p99 {found['p99_ms']:.2f} ms at {found['rate']:,.0f} a second"
    syncs = f"a sync takes {median:.2f} ms, p99 {slow:.2f}"
    return Figure(f"ms of p99 beyond two syncs, {name}", found["p99_ms"] - 2 * median, f"{detail}; {syncs}", at_most=2)


def run(scratch: Path) -> Iterator[Figure]:
    with serving(BUILD / "bare_server") as server:
        bare = server.load(SECONDS, CARDS)["rate"]
    measure(BUILD / "scale_fill", scratch / "filled", 0, CARDS)
    shutil.copytree(scratch / "filled.secrets", scratch / "store.secrets")

    def load(rate: float) -> dict[str, float]:
        shutil.rmtree(scratch / "store", ignore_errors=True)
        shutil.copytree(scratch / "filled", scratch / "store")
        os.sync()
        with serving(*serve_words(scratch / "store")) as server:
            server.load(3, CARDS)
            return server.load(SECONDS, CARDS, rate)

    peak = load(0)["rate"]
    yield Figure("serve's share of a bare server's rate", peak / bare, f"{peak:,.0f} against {bare:,.0f}", at_least=0.4)
    curve = {share: load(share * peak) for share in (0.1, 0.3, 0.5, 0.7, 0.9)}
    yield latency_figure("at half the peak", curve[0.5], scratch)

    plot = Plot(figsize=(7, 3.4), layout="tight")
    axes = plot.subplots()
    for key, name in (("p99_ms", "99th percentile"), ("p50_ms", "median")):
        axes.plot(
            [point["rate"] for point in curve.values()], [point[key] for point in curve.values()], "o-", label=name
        )
    axes.set(xlabel="charges a second, each synced", ylabel="latency, ms", yscale="log")
    axes.grid(alpha=0.3)
    axes.legend()
    plot.savefig(BUILD / "latency.png", dpi=110)
