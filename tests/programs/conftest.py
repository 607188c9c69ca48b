import uuid

import pytest
from kafka_support import NODE_KEYS, Brokers, is_ready
from support import ROOT, Server, eventually, run, write


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    path = tmp_path_factory.mktemp("history") / "history.csv"
    run("simulate", "--seed", 5, "--cards", 60, "--days", 90, "--out", path)
    return path


@pytest.fixture(scope="session")
def model(history):
    path = history.with_name("model.json")
    run("calibrate", history, "--out", path)
    return path


@pytest.fixture(scope="session")
def feed(tmp_path_factory):
    """With every attack and crowd, and labels that come late or never."""
    path = tmp_path_factory.mktemp("feed") / "feed.csv"
    run("simulate", "--seed", 7, "--cards", 600, "--days", 130, "--late-labels", "--out", path)
    return path


@pytest.fixture(scope="session")
def planted_model(feed):
    path = feed.with_name("model.json")
    ignored = write(feed.with_name("unlabelled.toml"), "[input.columns]\nlabel = []")
    run("calibrate", feed, "--config", ignored, "--out", path)
    return path


@pytest.fixture(params=["flat", "graph"])
def index(request):
    """The flags for each kind of index."""
    return ["--config", ROOT / "config/hnsw.toml"] if request.param == "graph" else []


@pytest.fixture
def serve():
    servers = []

    def start(*flags, **options):
        servers.append(Server(*flags, **options))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.poll() is None:
            assert server.stop() == 0, server.log()


@pytest.fixture(scope="session")
def broker():
    """The address of a real one."""
    with Brokers() as brokers:
        yield brokers.address


@pytest.fixture
def topic():
    return f"log-{uuid.uuid4().hex}"


@pytest.fixture
def node(serve, topic):
    """Starts a replica, and by default waits until it is ready."""

    def start(address, store, *flags, env=NODE_KEYS, ready=True):
        server = serve("--kafka", address, "--topic", topic, *flags, store=store, env=env)
        eventually(lambda: not ready or is_ready(server))
        return server

    return start
