"""kill -9 under concurrent load, also while graphs are promoted and saved, and during recovery."""

import http.client
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import SOAK, charge, run, write

CLIENTS = 4
# Without the cohort no card depends on another, so the order in which clients interleave changes no score.
CONFIG = "[store]\ngraph_from = 30\ncache_mb = 0\n[memory]\ncohort = false\n"


def script(client, seed):
    """One client's endless requests, on cards and merchants of its own."""
    chance = random.Random(f"{seed} {client}")
    for step in range(10**9):
        card = f"{client}-{step // 150}"
        yield "/v1/score", charge(f"{client}-{step}", step / 30, chance.randint(5, 90), card, merchant=f"m{client}")
        if chance.random() < 0.1:
            yield "/v1/labels", {"id": f"{client}-{step}", "label": "genuine"}
        if chance.random() < 0.1:
            yield "/v1/outcomes", {"id": f"{client}-{step}", "outcome": "reversed"}
        if step % 300 == 149:
            yield "/v1/cards/erase", {"card": card}


class Client:
    def __init__(self, number, seed):
        self.script = script(number, seed)
        self.next = next(self.script)
        self.answered = []

    def send_until_killed(self, server):
        try:
            while True:
                self.answered.append((*self.next, server.ok(*self.next)))
                self.next = next(self.script)
        except OSError, http.client.HTTPException:
            return


def state_of(server, id):
    reply = server.call(f"/v1/charges/{id}")
    if reply.status == 404:
        return "erased"
    return reply.body["score"], len(reply.body["labels"]), len(reply.body["outcomes"])


@pytest.mark.parametrize("seed", range(SOAK))
def test_twenty_kills_lose_nothing_and_change_no_score(serve, seed):
    flags = ["--config", write("c.toml", CONFIG)]
    chance = random.Random(seed)
    clients = [Client(number, seed) for number in range(CLIENTS)]
    for kill in range(20):
        if kill % 4 == 0:
            recovering = serve(*flags, wait=False)
            time.sleep(chance.uniform(0, 0.08))
            recovering.kill()
            continue
        server = serve(*flags)
        with ThreadPoolExecutor(CLIENTS) as pool:
            sending = [pool.submit(client.send_until_killed, server) for client in clients]
            time.sleep(chance.uniform(0.02, 0.25))
            server.kill()
        for future in sending:
            future.result()

    assert "is sound" in run("verify", "--store", "store")
    survivor, unbroken = serve(*flags), serve(*flags, store="unbroken")
    for client in clients:
        assert client.answered
        client.answered.append((*client.next, survivor.ok(*client.next)))
        for path, body, answer in client.answered:
            expected = unbroken.ok(path, body)
            assert path != "/v1/score" or answer == expected
        for id in {body["id"] for _, body, _ in client.answered if "id" in body}:
            assert state_of(survivor, id) == state_of(unbroken, id)
