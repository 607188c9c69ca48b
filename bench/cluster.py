"""Replicas beside a lone serve and a bare round trip through Kafka, and their pauses when something dies."""

import itertools
import json
import statistics
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import ADMIN_KEY, BUILD, PRECEDENT, Figure, Running, serving
from kafka_support import NODE_KEYS, Brokers, Load, RetryingClient, create_topic, describe_topic, wait_in_sync
from support import charge

CARDS = 10_000
CHARGES = 100_000
SECONDS = 10
MODEST_RATE = 500
BARE = BUILD / "bare_round_trip"


def new_topic() -> str:
    return uuid.uuid4().hex


@contextmanager
def started(scratch: Path, brokers: Brokers | None = None, topic: str = "") -> Iterator[Running]:
    """A server with an empty store, once it is ready: a replica, if it has brokers."""
    flags = ["--kafka", brokers.address, "--topic", topic or new_topic()] if brokers else []
    with TemporaryDirectory(dir=scratch) as folder:
        words = [PRECEDENT, "serve", "--store", f"{folder}/store", "--listen", "127.0.0.1:0", *flags]
        with serving(*words, PRECEDENT_HASH_KEY=NODE_KEYS["PRECEDENT_HASH_KEY"]) as server:
            RetryingClient([server]).ok("/readyz")
            yield server


def microseconds_each(loaded: Running, measured: Running) -> float:
    """Of processor time, at the peak rate. A charge costs more as its card fills, so all runs take about as many."""
    before = measured.processor_seconds()
    while loaded.answered < CHARGES:
        loaded.load(0.5, CARDS)
    # A follower answers this only once it has applied the rest.
    RetryingClient([measured]).ok("/v1/score", charge("last"), key=ADMIN_KEY)
    return 1e6 * (measured.processor_seconds() - before) / loaded.answered


def cost_figures(scratch: Path, brokers: Brokers) -> Iterator[Figure]:
    runs = []
    for _ in range(3):
        with started(scratch) as server:
            alone = microseconds_each(server, server)
        with started(scratch, brokers) as server:
            taking = microseconds_each(server, server)
        topic = new_topic()
        with started(scratch, brokers, topic) as server, started(scratch, brokers, topic) as follower:
            runs.append((alone, taking, microseconds_each(server, follower)))
    alone, taking, following = map(statistics.median, zip(*runs, strict=True))
    for name, cost, target in (
        ("a replica's share of a lone serve's charges a processor second", taking, 0.7),
        ("  a replica that only follows", following, None),
    ):
        yield Figure(name, alone / cost, f"{cost:.0f} against {alone:.0f} us a charge", at_least=target)


def log_figures(scratch: Path, brokers: Brokers) -> Iterator[Figure]:
    topic = new_topic()
    with started(scratch, brokers, topic) as server:
        start = time.monotonic()
        while server.answered < 3 * CHARGES:
            server.load(2, CARDS)
        served = time.monotonic() - start
    size = sum(file.stat().st_size for file in brokers[0].data.glob(f"{topic}-0/*.log"))
    yield Figure("bytes a charge in the log, at the peak rate", size / server.answered, "on each broker that has it")
    start = time.monotonic()
    with started(scratch, brokers, topic):
        replayed = time.monotonic() - start
    detail = f"{server.answered / replayed:,.0f} against {server.answered / served:,.0f} a second"
    yield Figure("a new node's rate through the log, beside the peak served", served / replayed, detail)


def latency_figures(scratch: Path, brokers: Brokers) -> Iterator[Figure]:
    def served(through: Brokers | None) -> dict[str, float]:
        with started(scratch, through) as server:
            server.load(2, CARDS, MODEST_RATE)
            return server.load(SECONDS, CARDS, MODEST_RATE)

    def bare() -> dict[str, float]:
        # As on the topic that a node makes.
        create_topic(brokers.address, topic := new_topic(), {"flush.messages": 1})
        words = [BARE, brokers.address, topic, SECONDS, MODEST_RATE]
        found: dict[str, float] = json.loads(subprocess.check_output(list(map(str, words))))
        return found

    # The middle of three, taken in turns, so that one bad minute on a shared host does not decide it.
    runs = [(served(None), served(brokers), bare()) for _ in range(3)]
    for name in ("p50", "p99"):
        alone, replica, trip = (statistics.median(run[f"{name}_ms"] for run in one) for one in zip(*runs, strict=True))
        detail = f"{replica:.2f} against {alone:.2f} ms at {MODEST_RATE} a second; a round trip takes {trip:.2f} ms"
        yield Figure(f"{name} that a replica adds, in bare round trips", (replica - alone) / trip, detail, at_most=2)


def pause_figures(scratch: Path, brokers: Brokers) -> Iterator[Figure]:
    numbers = itertools.count()
    topic = new_topic()

    def pause(name: str, fault: Callable[[], object]) -> Figure:
        def send() -> None:
            number = next(numbers)
            client.ok("/v1/score", charge(str(number), number / 1000, card=f"card-{number % 500}"), key=ADMIN_KEY)

        client = RetryingClient([first, second])
        with Load([send], rate=100) as load:
            load.wait_for(100)
            fault()
            load.wait_for(300)
        return Figure(name, client.longest_pause, f"{client.retries} attempts were retried, and no request failed")

    def leader_pause(name: str, fault: str) -> Figure:
        wait_in_sync(brokers.address, len(brokers))
        leader = brokers.with_id(describe_topic(brokers.address, topic).leader)
        figure = pause(name, getattr(leader, fault))
        leader.start()
        return figure

    with started(scratch, brokers, topic) as first, started(scratch, brokers, topic) as second:
        yield pause("seconds of a retrying client's longest pause, with no fault", lambda: None)
        yield leader_pause("  when the leader of three brokers is stopped", "stop")
        yield leader_pause("  when it is killed, at Kafka's default timeouts", "kill")
        wait_in_sync(brokers.address, len(brokers))
        yield pause("  when the client's node is killed", first.process.kill)


def run(scratch: Path) -> Iterator[Figure]:
    with Brokers(1, folder=scratch) as brokers:
        yield from cost_figures(scratch, brokers)
        yield from log_figures(scratch, brokers)
        yield from latency_figures(scratch, brokers)
    with Brokers(3, folder=scratch) as brokers:
        yield from pause_figures(scratch, brokers)
