"""./x soak cluster: three brokers and three nodes under load, through kills, pauses and cut links.

PRECEDENT_FAULTS is the number of faults. PRECEDENT_SEED fixes the charges and the faults, though not their timing.
With PRECEDENT_PARTITIONS=3, each node holds two of three partitions.
"""

import os
import random
import shutil
import signal
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from kafka_proxy import BLACK_HOLE, DROP, ONE_WAY, Proxy
from kafka_support import (
    QUICK_FAILOVER,
    Brokers,
    Load,
    RetryingClient,
    is_ready,
    published,
    start_node,
    topics,
    wait_in_sync,
)
from support import Server, charges_in, eventually, run, write

FAULTS = int(os.environ.get("PRECEDENT_FAULTS", "300"))
SEED = int(os.environ.get("PRECEDENT_SEED", "1"))
PARTITIONS = int(os.environ.get("PRECEDENT_PARTITIONS", "1"))
LOG, ANSWERS = "log", "answers"
NODES = BROKERS = 3
CLIENTS = 6
RATE = 60
# Some outlast a request's timeout and a broker's session, and some do not.
FAULT_SECONDS = (0.1, 0.3, 0.6, 1.2, 2.5, 3.5)


class Cluster:
    """Each fault is a method, which gives the function that ends it."""

    def __init__(self, stack):
        self.chance = random.Random(SEED)
        self.proxy = stack.enter_context(Proxy())
        self.brokers = stack.enter_context(Brokers(BROKERS, QUICK_FAILOVER, front=self.proxy.front, folder="."))
        self.config = write("node.toml", f'[kafka]\nanswers_topic = "{ANSWERS}"\n')
        self.started = []
        stack.callback(lambda: [node.kill() for node in self.started])
        self.nodes = [self.start(number) for number in range(NODES)]
        self.wait_healthy()
        eventually(lambda: {LOG, ANSWERS} <= set(topics(self.brokers.address)))

    def start(self, name):
        flags = ["--config", self.config, "--partitions", PARTITIONS]
        if PARTITIONS > 1 and name != "new":
            flags += ["--hold", ",".join(str(each) for each in range(PARTITIONS) if each % NODES != name)]
        self.started.append(start_node(self.brokers.address, LOG, f"node-{name}", *flags, wait_ready=False))
        return self.started[-1]

    def restart(self, number):
        self.nodes[number] = self.start(number)

    def wait_healthy(self):
        wait_in_sync(self.brokers.address, BROKERS)
        eventually(lambda: all(map(is_ready, self.nodes)), 180)
        for broker in self.brokers:
            assert broker.running(), broker.log()

    def some_broker(self):
        """More often than not, the leader of one of the log's partitions."""
        other, leading = self.chance.choice(self.brokers), self.chance.random() < 0.5
        leader = topics(self.brokers.address)[LOG].partitions[self.chance.randrange(PARTITIONS)].leader
        return self.brokers.with_id(leader) if leading and leader > 0 else other

    def cut(self, **ends):
        return self.proxy.cut(self.chance.choice([DROP, BLACK_HOLE, ONE_WAY]), **ends)

    def kill_node(self, number):
        node = self.nodes[number]
        node.kill()
        assert node.process.returncode == -signal.SIGKILL, node.log()
        return partial(self.restart, number)

    def kill_node_twice(self, number):
        """The second time, while it recovers."""
        self.kill_node(number)()
        time.sleep(self.chance.uniform(0, 0.5))
        return self.kill_node(number)

    def lose_disk(self, number):
        restart = self.kill_node(number)
        shutil.rmtree(f"node-{number}")
        return restart

    def stop_node(self, number):
        node = self.nodes[number]
        assert node.process.poll() is None and node.stop() == 0, node.log()
        return partial(self.restart, number)

    def pause_node(self, number):
        process = self.nodes[number].process
        process.send_signal(signal.SIGSTOP)
        return partial(process.send_signal, signal.SIGCONT)

    def cut_node(self, number):
        return self.cut(client=f"precedent-{self.nodes[number].process.pid}")

    def kill_broker(self, broker):
        broker.kill()
        return broker.start

    def stop_broker(self, broker):
        broker.stop()
        return broker.start

    def pause_broker(self, broker):
        broker.pause()
        return broker.resume

    def cut_broker(self, broker):
        return self.cut(broker=broker.id)

    def cut_all_brokers(self, _):
        return self.cut()

    NODE_FAULTS = {kill_node: 4, kill_node_twice: 1, lose_disk: 1, stop_node: 2, pause_node: 3, cut_node: 5}
    BROKER_FAULTS = {kill_broker: 3, stop_broker: 1, pause_broker: 3, cut_broker: 3, cut_all_brokers: 1}

    def next_faults(self):
        """A node's or a broker's, or two at once. One node and two brokers are always left running."""

        def one_of(faults):
            return self.chance.choices(list(faults), faults.values())[0]

        nodes, brokers = self.chance.choices([(1, 0), (0, 1), (1, 1), (2, 0)], [5, 2, 2, 1])[0]
        faults = [(one_of(self.NODE_FAULTS), number) for number in self.chance.sample(range(NODES), nodes)]
        faults += [(one_of(self.BROKER_FAULTS), self.some_broker()) for _ in range(brokers)]
        self.chance.shuffle(faults)
        return faults


class Client:
    """Sends new charges, labels its own, and sends old ones again to other nodes."""

    def __init__(self, number, nodes, charges):
        self.chance = random.Random(f"{SEED} {number}")
        self.http = RetryingClient(nodes, first=number % NODES)
        self.charges = charges
        self.answered, self.labels, self.repeats = [], {}, 0

    def step(self):
        draw = self.chance.random()
        if draw < 0.8 or not self.answered:
            charge = next(self.charges, None)
            assert charge, "the simulated charges ran out"
            self.answered.append((charge, self.http.score(charge)))
            return
        # Another node must already know what this one has just answered.
        self.http.move_on()
        charge, first = self.chance.choice(self.answered if self.chance.random() < 0.5 else self.answered[-2:])
        if draw < 0.9 or charge["id"] in self.labels:
            expect(self.http.score(charge), first, "a retry's answer")
            self.repeats += 1
            return
        # With a time of its own, it is the same event for the lone server.
        label = {"id": charge["id"], "label": self.chance.choice(["fraud", "genuine"]), "time": charge["time"]}
        self.http.ok("/v1/labels", label)
        self.labels[charge["id"]] = label


def expect(found, wanted, what):
    assert found == wanted, f"{what} is\n  {found}\nand should be\n  {wanted}"


def inflict(cluster, clients):
    """Gives the count of each fault, and the longest that a client waited during each when it came alone."""
    counts, pauses, start = Counter(), defaultdict(float), time.monotonic()
    with Load([client.step for client in clients], RATE) as load, open("faults.log", "w", buffering=1) as record:
        load.wait_for(10)
        while (done := counts.total()) < FAULTS:
            for client in clients:
                client.http.longest_pause = 0
            faults = cluster.next_faults()[: FAULTS - done]
            seconds = cluster.chance.choice(FAULT_SECONDS)
            names = [fault.__name__.replace("_", " ") for fault, _ in faults]
            targets = [getattr(target, "id", target) for _, target in faults]
            print(time.strftime("%T", time.gmtime()), *zip(names, targets, strict=True), seconds, file=record)
            endings = [fault(cluster, target) for fault, target in faults]
            time.sleep(seconds)
            for end in endings:
                end()
            cluster.wait_healthy()
            load.wait_for(2)
            counts.update(names)
            name = names[0] if len(names) == 1 else "two at once"
            pauses[name] = max(pauses[name], *(client.http.longest_pause for client in clients))
            if counts.total() // 25 > done // 25:
                print(f"{counts.total()} faults in {time.monotonic() - start:.0f} s", flush=True)
    return counts, pauses


def check_events(events, answered, labels):
    wanted = Counter([("decision", id) for id in answered] + [("label", id) for id in labels])
    found = Counter((event["type"], event["id"]) for event in events)
    expect(list(wanted - found), [], "what the answers topic lacks")
    expect(list(found - wanted), [], "what the answers topic has twice, or that nobody sent")
    for event in events:
        source, fields = labels.get(event["id"]), ["label"]
        if event["type"] == "decision":
            source, fields = answered[event["id"]][1], ["score", "decision", "reasons"]
        expect([event[field] for field in fields], [source[field] for field in fields], f"published {event['id']}")


def check_holds(node, name, answered, labels):
    """It only looks them up, because a retry would bring back a charge that was lost."""
    # Several at once, since each waits for a trip through the log.
    with ThreadPoolExecutor(12) as pool:
        found = list(pool.map(lambda id: node.ok(f"/v1/charges/{id}"), answered))
    for (id, (_, answer)), held in zip(answered.items(), found, strict=True):
        expect({field: held.get(field) for field in answer}, answer, f"the answer that {name} holds")
        wanted = [labels[id]["label"]] if id in labels else []
        expect([each["label"] for each in held["labels"]], wanted, f"the labels of {id} on {name}")


def check_lone_server(events, answered, labels):
    lone = Server(store="lone")
    try:
        for event in events:
            if event["type"] == "label":
                lone.ok("/v1/labels", labels[event["id"]])
            else:
                charge, answer = answered[event["id"]]
                expect(answer, lone.score(charge), "beside a lone server's, the cluster's answer")
    finally:
        lone.kill()


def soak(stack):
    run("simulate", "--seed", SEED, "--cards", 200 + 6 * FAULTS, "--days", 60, "--out", "charges.csv")
    charges = iter(charges_in("charges.csv"))
    cluster = Cluster(stack)
    clients = [Client(number, cluster.nodes, charges) for number in range(CLIENTS)]
    counts, pauses = inflict(cluster, clients)
    print(f"\n{'fault':<18}{'count':>6}{'longest pause':>16}")
    for name in sorted({*counts, *pauses}):
        print(f"{name:<18}{counts.get(name, ''):>6}{f'{pauses[name]:.2f} s' if name in pauses else '':>16}")
    answered = {charge["id"]: (charge, answer) for client in clients for charge, answer in client.answered}
    labels = {id: label for client in clients for id, label in client.labels.items()}
    print(
        f"\n{len(answered):,} charges, {len(labels):,} labels and {sum(client.repeats for client in clients):,} old"
        f" charges were answered, after {sum(client.http.retries for client in clients):,} attempts that were not.",
        flush=True,
    )

    wanted = len(answered) + len(labels)
    events = eventually(lambda: len(found := published(cluster.brokers.address, ANSWERS)) >= wanted and found)
    check_events(events, answered, labels)
    print(f"The answers topic has all {len(events):,} events, numbered without a gap.", flush=True)
    # With partitions, an answer also depends on when the others' changes came, which only the log knows.
    if PARTITIONS == 1:
        check_lone_server(events, answered, labels)
        print("A lone server that takes them in that order gives every answer.", flush=True)
    new = cluster.start("new")
    eventually(lambda: is_ready(new), 600)
    for name, node in {"a new node": new, **{f"node {n}": node for n, node in enumerate(cluster.nodes)}}.items():
        check_holds(node, name, answered, labels)
        expect(node.ok("/v1/status")["charges"], len(answered), f"the number of charges that {name} has heard of")
    print("Each node gives every answer and label, and so does a new one that replays the log.")
    for node in (new, *cluster.nodes):
        assert node.process.poll() is None and node.stop() == 0, node.log()
    for node in cluster.started:
        assert not node.events("node_stopped"), node.log()
    print(f"None of the {len(cluster.started)} processes stopped by itself.")


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="precedent-soak-"))
    os.chdir(folder)
    print(f"{FAULTS} faults, with seed {SEED}. After a failure, the nodes' logs and stores stay in {folder}.")
    with ExitStack() as stack:
        soak(stack)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
