"""Whether one card with a million charges slows the others."""

import json
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from harness import Figure, Running
from service import CARDS, SECONDS
from stores import filled, serving_copy


def flood_card_zero(server: Running, charges: int) -> None:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for start in range(0, charges, 1000):
        batch = [
            {"id": f"busy-{i}", "card": "0", "time": 1735689600 + 4 * i, "amount": 5 + i * 7919 % 9000 / 100}
            for i in range(start, start + 1000)
        ]
        url, body = f"http://127.0.0.1:{server.port}/v1/score/batch", json.dumps({"charges": batch}).encode()
        opener.open(urllib.request.Request(url, body, {"Authorization": "Bearer bench"})).close()


def run(scratch: Path) -> Iterator[Figure]:
    rates = []
    for charges, busy_share in ((0, 0.0), (1_000_000, 0.01)):
        with serving_copy(filled(scratch, CARDS)) as server:
            flood_card_zero(server, charges)
            server.load(3, CARDS)
            rates.append(server.load(SECONDS, CARDS, busy_share=busy_share)["rate"])
    yield Figure("time per charge, with 1% on a card that has had a million", rates[0] / rates[1])
