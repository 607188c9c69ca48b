"""Topics, the nodes that share one, and a client that retries. Records are written and read in the first partition."""

import http.client
import json
import threading
import time
from collections import namedtuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic
from kafka_brokers import QUICK_FAILOVER as QUICK_FAILOVER
from kafka_brokers import Broker as Broker
from kafka_brokers import Brokers as Brokers
from kafka_mock import MockCluster as MockCluster
from support import ADMIN, KEYS, Caller, Reply, Server, eventually

NODE_KEYS = KEYS | {"PRECEDENT_HASH_KEY": "a-hashing-key-that-all-the-nodes-share"}
SECONDS = 30

Topic = namedtuple("Topic", "partitions leader replicas in_sync settings")
Record = namedtuple("Record", "offset key value headers")


def client_settings(address):
    """An address is HOST:PORT,... or, for TLS or SASL, a dictionary of librdkafka's settings."""
    given = address if isinstance(address, dict) else {"bootstrap.servers": address}
    return {"client.id": "tests", "log_level": 0} | given


def administer(address, request):
    # The client must outlive its request.
    admin = AdminClient(client_settings(address))
    (future,) = request(admin).values()
    return future.result(SECONDS)


def topics(address):
    """The metadata of each, by name."""
    return AdminClient(client_settings(address)).list_topics(timeout=SECONDS).topics


def create_topic(address, topic, settings=None, partitions=1, replicas=1):
    wanted = NewTopic(topic, partitions, replicas, config={k: str(v) for k, v in (settings or {}).items()})
    administer(address, lambda admin: admin.create_topics([wanted]))
    eventually(lambda: topic in topics(address))


def describe_topic(address, topic):
    partitions = eventually(lambda: topics(address).get(topic), SECONDS).partitions
    entries = administer(address, lambda admin: admin.describe_configs([ConfigResource("topic", topic)]))
    first = partitions[0]
    return Topic(len(partitions), first.leader, first.replicas, first.isrs, {k: v.value for k, v in entries.items()})


def wait_in_sync(address, count):
    """Until every topic has a leader, and `count` replicas in sync. A broker's metadata may be a moment old."""

    def in_sync():
        found = admin.list_topics(timeout=SECONDS)
        own = [each.partitions for name, each in found.topics.items() if not name.startswith("__")]
        parts = [part for partitions in own for part in partitions.values()]
        return all(own) and all(part.leader in found.brokers and len(part.isrs) == count for part in parts)

    admin = AdminClient(client_settings(address))
    eventually(in_sync, 120)


def delete_topic(address, topic):
    administer(address, lambda admin: admin.delete_topics([topic]))
    eventually(lambda: topic not in topics(address))


def delete_records(address, topic, before):
    """As retention would."""
    administer(address, lambda admin: admin.delete_records([TopicPartition(topic, 0, before)]))


def produce(address, topic, *values, key=None, headers=None):
    """Gives their offsets. What is not bytes or text is sent as JSON."""
    producer = Producer(client_settings(address) | {"enable.idempotence": True})
    reports = []
    for value in values:
        data = value if isinstance(value, bytes | str) else json.dumps(value)
        producer.produce(topic, data, key, partition=0, headers=headers, on_delivery=lambda *got: reports.append(got))
    assert producer.flush(SECONDS) == 0, "the brokers did not take them"
    for error, _ in reports:
        if error:
            raise KafkaException(error)
    return [message.offset() for _, message in reports]


def consumer_of(address):
    # The group is never joined, but the client demands one.
    settings = {"group.id": "tests", "enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 10}
    return Consumer(client_settings(address) | settings)


def offsets(address, topic):
    """The first that is kept, and the next to be written."""
    consumer = consumer_of(address)
    try:
        return consumer.get_watermark_offsets(TopicPartition(topic, 0), SECONDS)
    finally:
        consumer.close()


def consume_all(address, topic):
    consumer, records = consumer_of(address), []
    try:
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
        while True:
            message = consumer.poll(SECONDS)
            assert message is not None, f"the end of {topic} never came"
            if not message.error():
                records.append(Record(message.offset(), message.key(), message.value(), dict(message.headers() or ())))
            elif message.error().code() == KafkaError._PARTITION_EOF:
                return records
            else:
                raise KafkaException(message.error())
    finally:
        consumer.close()


def published(address, topic):
    """A topic's answers, each once, in the order of each of the log's partitions."""
    if topic not in topics(address):
        return []
    answers = {}
    for record in consume_all(address, topic):
        answer = json.loads(record.value)
        assert answers.setdefault((answer["partition"], answer["number"]), answer) == answer
        assert record.key.decode() == answer["id"]
    assert all(number == 0 or (partition, number - 1) in answers for partition, number in answers)
    return [answers[place] for place in sorted(answers)]


def is_ready(node):
    assert node.process.poll() is None, node.log()
    return node.call("/readyz").status == 200


def start_node(address, topic, store, *flags, wait_ready=True, env=NODE_KEYS):
    node = Server("--kafka", address, "--topic", topic, *flags, store=store, env=env)
    try:
        if wait_ready:
            eventually(lambda: is_ready(node))
    except BaseException:
        node.kill()
        raise
    return node


class RetryingClient(Caller):
    """Keeps to one node until it fails, is silent for `timeout` seconds or gives a 503, and then tries the next.

    A client is for one thread. Its list of nodes is not copied, so that a node can be replaced while it runs.
    """

    def __init__(self, nodes, first=0, timeout=3.0, patience=120.0):
        self.nodes, self.index, self.timeout, self.patience = nodes, first, timeout, patience
        self.requests, self.retries, self.longest_pause = 0, 0, 0.0

    def move_on(self):
        self.index = (self.index + 1) % len(self.nodes)

    def call(self, path, body=None, key=ADMIN):
        start = time.monotonic()
        while True:
            for _ in self.nodes:
                if reply := self._attempt(self.nodes[self.index], path, body, key):
                    self.requests += 1
                    self.longest_pause = max(self.longest_pause, time.monotonic() - start)
                    return reply
                self.retries += 1
                self.move_on()
            assert time.monotonic() - start < self.patience, f"no node answered {path} in {self.patience:g} s"
            time.sleep(0.02)

    def _attempt(self, node, path, body, key):
        # The port of a node that has exited may be another program's by now.
        if node.process.returncode is not None:
            return None
        connection = http.client.HTTPConnection("127.0.0.1", node.port, timeout=self.timeout)
        try:
            data = None if body is None else json.dumps(body).encode()
            connection.request("GET" if body is None else "POST", path, data, {"Authorization": f"Bearer {key}"})
            reply = connection.getresponse()
            text = reply.read().decode()
        except OSError, http.client.HTTPException:
            return None
        finally:
            connection.close()
        if reply.status == 503:
            return None
        return Reply(reply.status, json.loads(text) if "json" in reply.headers["Content-Type"] else text, reply.headers)


class Load:
    """Calls each function on a thread of its own, up to `rate` times a second in all, until the block ends."""

    def __init__(self, steps, rate):
        self.stopping = threading.Event()
        self.done, self.errors = [0] * len(steps), []
        seconds = len(steps) / rate
        # Daemons, so that a failure need not wait for a client to run out of patience.
        self.threads = [
            threading.Thread(target=self._repeat, args=(*each, seconds), daemon=True) for each in enumerate(steps)
        ]

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, failure, *_):
        self.stopping.set()
        if not failure:
            for thread in self.threads:
                thread.join()
            self.check()

    def check(self):
        """Raises the first error of any function."""
        if self.errors:
            raise self.errors[0]

    def wait_for(self, steps):
        """Until each function has returned so many more times."""
        goals = [done + steps for done in self.done]
        eventually(lambda: self.check() or all(done >= goal for done, goal in zip(self.done, goals, strict=True)), 180)

    def _repeat(self, index, step, seconds):
        due = 0
        try:
            while not self.stopping.wait(max(0, due - time.monotonic())):
                due = time.monotonic() + seconds
                step()
                self.done[index] += 1
        except Exception as error:
            self.errors.append(error)
