"""A store of 100,000 cards, and then of a million, with 50 charges each. It needs 50 GB of disk."""

import os
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, Figure, measure, serve_words, serving
from service import latency_figure


def run(scratch: Path) -> Iterator[Figure]:
    store = scratch / "store"
    rates = []
    for first, cards in ((0, 100_000), (100_000, 1_000_000)):
        measure(BUILD / "scale_fill", store, first, cards)
        size = sum(path.stat().st_size for path in store.rglob("*") if path.is_file())
        yield Figure(f"bytes a charge on disk, {cards:,} cards", size / cards / 50, at_most=400)
        os.sync()
        with serving(*serve_words(store)) as server:
            yield Figure(f"seconds to start, {cards:,} cards", server.start_seconds, at_most=5)
            server.load(30, cards)
            rates.append(server.load(20, cards)["rate"])
            yield latency_figure(f"{cards:,} cards", server.load(10, cards, rates[-1] / 2), scratch)
            yield Figure(f"MiB resident, {cards:,} cards", server.peak_megabytes(), at_most=2048)
    detail = f"{rates[0]:,.0f} and {rates[1]:,.0f} a second"
    yield Figure("time per charge, from 100,000 cards to a million", rates[0] / rates[1], detail, at_most=1.5)
