"""A node that holds one of four partitions, beside one that holds them all and a replica without partitions."""

import statistics
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import ADMIN_KEY, PRECEDENT, Figure, Running, serving
from kafka_support import NODE_KEYS, Brokers, RetryingClient
from support import charge, eventually

CARDS = 1000
# The same for every layout, since a charge costs less in a larger batch. Four nodes and a broker share the cores.
RATE = 1500
SECONDS = 12


def stored_bytes(folder: Path) -> int:
    """Of a backup, since a live store's size depends on when it was last compacted."""
    with TemporaryDirectory(dir=folder.parent) as copies:
        for store in list(folder.glob("partition-*")) or [folder]:
            words = [PRECEDENT, "backup", "--store", store, "--out", Path(copies, store.name)]
            subprocess.run(list(map(str, words)), check=True, capture_output=True)
        return sum(file.stat().st_size for file in Path(copies).rglob("*.sst"))


def heard_of(client: RetryingClient) -> int:
    return int(client.ok("/v1/status", key=ADMIN_KEY)["charges"])


def started(stack: ExitStack, folder: Path, brokers: Brokers, partitions: int, holds: list[str]) -> list[Running]:
    flags = ["--kafka", brokers.address, "--topic", uuid.uuid4().hex, "--partitions", partitions]
    words = [PRECEDENT, "serve", "--listen", "127.0.0.1:0", *flags]
    key = NODE_KEYS["PRECEDENT_HASH_KEY"]
    nodes = [
        stack.enter_context(serving(*words, "--store", folder / hold, "--hold", hold, PRECEDENT_HASH_KEY=key))
        for hold in holds
    ]
    for node in nodes:
        RetryingClient([node]).ok("/readyz")
    return nodes


def costs(scratch: Path, brokers: Brokers, partitions: int, holds: list[str]) -> tuple[float, float]:
    """Microseconds and bytes on the costliest node, for each of the cluster's charges. The nodes take turns at the
    requests, and none is sent to the node that holds its card on purpose."""
    with TemporaryDirectory(dir=scratch) as folder, ExitStack() as stack:
        nodes = started(stack, Path(folder), brokers, partitions, holds)
        before, answered = [node.processor_seconds() for node in nodes], 0
        for node in islice(cycle(nodes), SECONDS):
            node.answered = answered
            node.load(1, CARDS, RATE)
            answered = node.answered
        clients = [RetryingClient([node]) for node in nodes]
        eventually(lambda: min(map(heard_of, clients)) >= answered)
        seconds = max(node.processor_seconds() - start for node, start in zip(nodes, before, strict=True))
        time.sleep(3)  # Until heartbeats have confirmed the last shared changes, which are then deleted.
        return 1e6 * seconds / answered, max(stored_bytes(Path(folder, hold)) for hold in holds) / answered


def lags(scratch: Path, brokers: Brokers) -> list[float]:
    """From a charge's answer until both nodes have heard of it."""
    with TemporaryDirectory(dir=scratch) as folder, ExitStack() as stack:
        clients = [RetryingClient([node]) for node in started(stack, Path(folder), brokers, 2, ["0", "1"])]
        seconds = []
        for number in range(100):
            clients[0].ok("/v1/score", charge(str(number), number / 1000, card=f"card-{number}"), key=ADMIN_KEY)
            start = time.monotonic()
            while min(map(heard_of, clients)) <= number:
                time.sleep(0.002)
            seconds.append(time.monotonic() - start)
        return seconds


def run(scratch: Path) -> Iterator[Figure]:
    layouts = [(4, ["0", "1", "2", "3"]), (4, ["0-3"]), (1, ["0"])]
    with Brokers(1, folder=scratch) as brokers:
        runs = [[costs(scratch, brokers, *layout) for layout in layouts] for _ in range(3)]
        for place, (name, unit) in enumerate((("processor time", "us"), ("disk", "bytes"))):
            one, four, whole = (statistics.median(run[place] for run in each) for each in zip(*runs, strict=True))
            detail = f"{one:.0f} against {four:.0f} {unit} a charge"
            yield Figure(
                f"{name} of a node with one partition of four, beside all four", one / four, detail, at_most=0.4
            )
            yield Figure("  beside a replica without partitions", one / whole, f"which takes {whole:.0f}")
        seconds = lags(scratch, brokers)
        detail = f"the median is {statistics.median(seconds):.3f}"
        yield Figure("seconds until another partition hears of a charge, at most", max(seconds), detail, at_most=1)
