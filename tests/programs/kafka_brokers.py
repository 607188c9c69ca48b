"""Real Apache Kafka brokers on loopback, each run by ./x kafka."""

import random
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from support import ROOT, eventually

PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
# A dead broker is replaced as leader in about two seconds, where Kafka's defaults take about ten.
QUICK_FAILOVER = {
    "broker.heartbeat.interval.ms": 300,
    "broker.session.timeout.ms": 2000,
    "replica.lag.time.max.ms": 3000,
    "controller.quorum.fetch.timeout.ms": 1500,
    "controller.quorum.request.timeout.ms": 1000,
}
_given_ports = set()


def free_port():
    """Below the range of outgoing connections, which could otherwise take the port of a broker that is down."""
    while True:
        port = random.SystemRandom().randrange(20000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in _given_ports:
            _given_ports.add(port)
            return port


class Broker:
    """One of Brokers. It keeps its ports and its data from one start to the next."""

    def __init__(self, id, folder, listeners):
        self.id = id
        self.data = folder / str(id)
        self.output = folder / f"{id}.log"
        self.ports = {name: free_port() for name in ("PLAINTEXT", *listeners, "INTERNAL", "CONTROLLER")}
        self.advertised = {name: port for name, port in self.ports.items() if name != "CONTROLLER"}
        self.properties = {}
        self.process = None

    @property
    def address(self):
        return f"127.0.0.1:{self.advertised['PLAINTEXT']}"

    def start(self, wait=True):
        def listed(ports):
            return ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items())

        protocols = (f"{name}:{name if name in PROTOCOLS else 'PLAINTEXT'}" for name in self.ports)
        properties = {
            "node.id": self.id,
            "log.dirs": self.data,
            "listeners": listed(self.ports),
            "advertised.listeners": listed(self.advertised),
            "listener.security.protocol.map": ",".join(protocols),
            "inter.broker.listener.name": "INTERNAL",
        } | self.properties
        words = [ROOT / "x", "kafka", str(self.ports["PLAINTEXT"]), *(f"{k}={v}" for k, v in properties.items())]
        assert not self.running()
        with self.output.open("w") as output:
            self.process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        if wait:
            self.wait_ready()

    def wait_ready(self):
        # The first start may have to fetch Kafka.
        eventually(lambda: not self.running() or "Kafka Server started" in self.log(), 300)
        assert self.running(), self.log()

    def log(self):
        return self.output.read_text()

    def running(self):
        return self.process is not None and self.process.poll() is None

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        if self.running():
            self.process.kill()
            self.process.wait()

    def stop(self):
        """Gracefully: it first hands over what it leads, which needs most of the controllers."""
        self.process.terminate()
        self.resume()
        self.process.wait(120)

    def restart(self, wait=True):
        """On its old data. If it is still running, it is killed first."""
        self.kill()
        self.start(wait)


class Brokers:
    """A cluster in which every broker is a controller too.

    `listeners` adds any of SSL, SASL_PLAINTEXT and SASL_SSL, whose keys and users go in `properties`. `front` takes a
    Broker, and gives the port that its clients are told to use, as of a proxy.
    """

    def __init__(self, count=1, properties=None, listeners=(), front=None, folder=None):
        self.folder = Path(tempfile.mkdtemp(prefix="kafka-", dir=folder)).resolve()
        self.all = [Broker(id, self.folder, listeners) for id in range(1, count + 1)]
        shared = {
            "controller.quorum.voters": ",".join(f"{each.id}@127.0.0.1:{each.ports['CONTROLLER']}" for each in self),
            "offsets.topic.replication.factor": min(count, 3),
        }
        try:
            for broker in self:
                broker.properties = shared | (properties or {})
                if front:
                    broker.advertised["PLAINTEXT"] = front(broker)
            self.restart()
        except BaseException:
            self.stop()
            raise

    def __getitem__(self, index):
        return self.all[index]

    def __len__(self):
        return len(self.all)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def address(self):
        return self.address_of("PLAINTEXT")

    def address_of(self, listener):
        return ",".join(f"127.0.0.1:{broker.advertised[listener]}" for broker in self)

    def with_id(self, id):
        return next(broker for broker in self if broker.id == id)

    def pause(self):
        for broker in self:
            broker.pause()

    def resume(self):
        for broker in self:
            broker.resume()

    def kill(self):
        for broker in self:
            broker.kill()

    def restart(self):
        # None is ready until most have started.
        for broker in self:
            broker.restart(wait=False)
        for broker in self:
            broker.wait_ready()

    def stop(self):
        """For good: the data is removed."""
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)
