"""A store of 100,000 cards, and one of a million. It needs 40 GB of disk."""

from collections.abc import Iterator
from pathlib import Path

from harness import Figure, serving
from service import SECONDS, latency_figures
from stores import CHARGES_EACH, filled, serving_copy


def run(scratch: Path) -> Iterator[Figure]:
    rates = []
    for cards in (100_000, 1_000_000):
        store = filled(scratch, cards)
        size = sum(path.stat().st_size for path in store.rglob("*") if path.is_file())
        yield Figure(f"bytes a charge on disk, {cards:,} cards", size / cards / CHARGES_EACH, at_most=400)
        with serving_copy(store) as server:
            yield Figure(f"seconds to start, {cards:,} cards", server.start_seconds, at_most=5)
            server.load(2 * SECONDS, cards)
            rates.append(server.load(SECONDS, cards)["rate"])
            half = server.load(SECONDS, cards, rates[-1] / 2)
            yield Figure(f"MiB resident, {cards:,} cards", server.peak_megabytes(), at_most=2048)
            server.process.kill()
            server.process.wait()
            with serving(*server.words) as again:
                yield Figure(f"seconds to start after kill -9, {cards:,} cards", again.start_seconds, at_most=5)
            yield from latency_figures(f"{cards:,} cards", half, scratch)
    detail = f"{rates[0]:,.0f} and {rates[1]:,.0f} a second"
    yield Figure("time per charge, from 100,000 cards to a million", rates[0] / rates[1], detail, at_most=1.5)
