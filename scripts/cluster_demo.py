"""./x cluster: two replicas on a real broker. Under load, one is killed, and comes back without its disk."""

import os
import shutil
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial

from kafka_support import Brokers, Load, RetryingClient, start_node
from support import Reply, Server, charges_in, run

CLIENTS = 4
RATE = 400
STEPS = 200


def heading(text: str) -> None:
    print(f"\n== {text}\n", flush=True)


def show(stack: ExitStack) -> bool:
    def start(store: str) -> Server:
        began = time.monotonic()
        node = start_node(brokers.address, "precedent", store)
        stack.callback(node.kill)
        print(f"  Replica {store} is ready at {node.url}, after {time.monotonic() - began:.1f} s.")
        return node

    def send(client: RetryingClient) -> None:
        charge = next(charges)
        replies.append((charge, client.call("/v1/score", charge)))

    heading("1. An Apache Kafka broker, and two replicas")
    run("simulate", "--seed", 7, "--cards", 600, "--days", 90, "--out", "charges.csv")
    charges = iter(charges_in("charges.csv"))
    brokers = stack.enter_context(Brokers(folder="."))
    print(f"  The broker is at {brokers.address}.")
    nodes = [start("A"), start("B")]

    heading(f"2. Simulated charges from {CLIENTS} clients, which try the other replica when theirs fails")
    replies: list[tuple[dict[str, object], Reply]] = []
    clients = [RetryingClient(nodes, first=number % 2, patience=20) for number in range(CLIENTS)]
    with Load([partial(send, client) for client in clients], RATE) as load:
        load.wait_for(STEPS)
        nodes[0].kill()
        shutil.rmtree("A")
        print(f"  After {len(replies):,} charges, A is killed with -9, and its store is deleted.")
        load.wait_for(STEPS)
        print(f"  After {len(replies):,}, it is started again, and reads the log.")
        nodes[0] = start("A")
        load.wait_for(STEPS)

    heading("3. Every charge again, to both replicas")
    answered = [(charge, reply.body) for charge, reply in replies if reply.status == 200]
    # A charge that was lost would be scored afresh by a retry, so each is first looked up.
    lost = sum(node.call(f"/v1/charges/{charge['id']}").status != 200 for node in nodes for charge, _ in answered)
    again = [node.score_all([charge for charge, _ in answered]) for node in nodes]
    different = sum(not first == a == b for (_, first), a, b in zip(answered, *again, strict=True))
    failed = len(replies) - len(answered)
    for name, value in {
        "requests": f"{len(replies):,}",
        "attempts that were retried": sum(client.retries for client in clients),
        "requests that failed": failed,
        "longest wait for an answer": f"{1000 * max(client.longest_pause for client in clients):.0f} ms",
        "charges that a replica lacks": lost,
        "answers unlike the first": different,
    }.items():
        print(f"  {name:<30}{value:>8}")
    return not (failed or lost or different)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        os.chdir(stack.enter_context(tempfile.TemporaryDirectory()))
        if not show(stack):
            sys.exit("\nSomething is wrong: the last figures should show no failure, loss or difference.")
    print("\nNothing was lost, and both replicas give the same answers.")


if __name__ == "__main__":
    main()
