"""The outside embedder, on a mock. With PRECEDENT_EMBEDDER_URL set, also the real one that `./x embedder` starts."""

import json
import os
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import charge, files_hold, habits, refused, rows, run, scores, write, write_rows

COLUMN = '[[encoder.column]]\nname = "merchant_name"\nkind = "text"\nembedder = "remote"\nsize = 64\n'


class Mock(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.calls.append((time.monotonic(), texts, self.headers["Authorization"]))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "hang":
            self.server.released.wait()
            return
        data = [
            {"index": i, "embedding": [1 + random.Random(f"{text}{d}").gauss(0, 0.3) for d in range(24)]}
            for i, text in reversed(list(enumerate(texts)))
        ]
        if fault == "no zero":
            del data[-1]["index"]
        body = json.dumps({"data": {"short": data[1:], "twice": data + data, "junk": 1}.get(fault, data)}).encode()
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Retry-After", "1" if fault == 429 else "0")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mock():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mock)
    server.calls, server.faults, server.released = [], [], threading.Event()
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    write_rows("f.csv", [row | {"merchant_name": f"shop {i % 5}"} for i, row in enumerate(habits())])
    yield server
    server.released.set()
    server.shutdown()
    server.server_close()


def config(mock, settings="", model="mock"):
    url = f"http://127.0.0.1:{mock.server_port}/v1/embeddings"
    return ["--config", write("c.toml", f'[embedder]\nurl = "{url}"\nmodel = "{model}"\n{settings}\n{COLUMN}')]


def test_texts_are_batched_matched_by_index_and_cached_by_model(mock):
    vectors = run("encode", "f.csv", *config(mock), env={"PRECEDENT_EMBEDDER_KEY": "k"})
    assert [(len(texts), key) for _, texts, key in mock.calls] == [(5, "Bearer k")]
    assert run("encode", "f.csv", *config(mock)) == vectors and len(mock.calls) == 1
    assert run("encode", "f.csv", *config(mock, "batch = 1", "another")) == vectors and len(mock.calls) == 6
    assert not files_hold("cache", "shop 1")


def test_retries_honour_retry_after(mock):
    mock.faults += [429, 500, "hang"]
    assert len(scores("f.csv", *config(mock, 'timeout = "1s"'))) == 40
    assert len(mock.calls) == 4 and mock.calls[1][0] - mock.calls[0][0] >= 1


@pytest.mark.parametrize(
    "faults, settings, complaint",
    [
        ([401], "", "answered 401"),
        ([503, 503], "retries = 1", "answered 503"),
        (["short"], "", "left a text out"),
        (["twice"], "", "an index twice"),
        (["junk"], "", "not a list of embeddings"),
        ([None], "dimension = 384", "gave 24 components where 384 were expected"),
    ],
)
def test_a_bad_reply_stops_an_offline_run(mock, faults, settings, complaint):
    mock.faults += faults
    assert complaint in run("replay", "f.csv", "--out", "out.csv", *config(mock, settings), status=1)
    assert len(mock.calls) == len(faults) and not Path("out.csv").exists()


def test_no_url_no_remote_column(mock):
    assert "needs an [embedder] section" in refused("replay", "f.csv", "--config", write("c.toml", COLUMN))


@pytest.mark.concurrent
@pytest.mark.parametrize("fault", ["hang", 500])
def test_a_charge_is_answered_and_marked_when_the_embedder_is_slow_or_down(mock, serve, fault):
    flags = [*config(mock, 'deadline = "1s"'), "--model", "m.json"]
    run("calibrate", "f.csv", *flags[:2], "--out", "m.json")
    assert len(json.loads(Path("m.json").read_text())["text_means"]["merchant_name"]) == 64
    run("replay", "f.csv", "--store", "store", *flags)
    server = serve(*flags)
    assert server.score(charge("known", 50, merchant_name="shop 1"))["similarity"] > 0.9
    assert server.score(charge("unrelated", 50, merchant_name="elsewhere"))["similarity"] < 0.7
    mock.faults.append(fault)
    assert "scored without merchant_name" in server.score(charge("late", 50, merchant_name="new"))["reasons"][-1]
    mock.released.set()


@pytest.mark.skipif("PRECEDENT_EMBEDDER_URL" not in os.environ, reason="needs `./x embedder`")
def test_a_real_model_finds_rows_by_meaning():
    write("f.csv", "shop\nShell petrol station\nRoyal Oak hotel and rooms\nCity dental surgery\nCorner bakery\n")
    write("c.toml", f'[embedder]\nurl = "{os.environ["PRECEDENT_EMBEDDER_URL"]}"\nmodel = "all-MiniLM-L6-v2"')
    for phrase, row in (("fuel for the car", "1"), ("toothache", "3"), ("fresh bread", "4")):
        assert rows(run("nearest", "f.csv", "--config", "c.toml", "--phrase", phrase))[0]["row"] == row


def test_a_reply_may_leave_out_an_index_of_zero(mock):
    mock.faults.append("no zero")
    assert run("encode", "f.csv", *config(mock)) == run("encode", "f.csv", *config(mock, model="another"))
