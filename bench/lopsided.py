"""Whether one card with a million charges slows the others."""

import json
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, Figure, Running, measure, serve_words, serving

CARDS = 10_000


def flood_one_card(server: Running, charges: int) -> None:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for start in range(0, charges, 1000):
        batch = [
            {"id": f"busy-{i}", "card": "busy", "time": 1735689600 + 4 * i, "amount": 5 + i * 7919 % 9000 / 100}
            for i in range(start, start + 1000)
        ]
        url, body = f"http://127.0.0.1:{server.port}/v1/score/batch", json.dumps({"charges": batch}).encode()
        opener.open(urllib.request.Request(url, body, {"Authorization": "Bearer bench"})).close()


def run(scratch: Path) -> Iterator[Figure]:
    rates = []
    for charges in (0, 1_000_000):
        store = scratch / f"store-{charges}"
        measure(BUILD / "scale_fill", store, 0, CARDS)
        with serving(*serve_words(store)) as server:
            flood_one_card(server, charges)
            server.load(3, CARDS)
            rates.append(server.load(8, CARDS)["rate"])
    yield Figure("other cards' time per charge, beside one with a million", rates[0] / rates[1])
