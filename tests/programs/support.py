"""Runs the real program. PRECEDENT names the build under test."""

import contextlib
import csv
import http.client
import io
import itertools
import json
import os
import re
import subprocess
import tempfile
import time
from collections import namedtuple
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("PRECEDENT", ROOT / "build/release/precedent")).resolve()
SOAK = int(os.environ.get("PRECEDENT_SOAK", "1"))
SCORING, ANALYST, ADMIN = "scoring-key", "analyst-key", "admin-key"
KEYS = {"PRECEDENT_API_KEY": SCORING, "PRECEDENT_ANALYST_KEYS": f"desk-1:{ANALYST}", "PRECEDENT_ADMIN_KEY": ADMIN}
CARD = "4111111111111111"
ATTRIBUTES = ("entry_mode", "cvv_check", "three_ds", "device", "network_score")
ANSWER_KEY = ("label", "label_time", "scenario", "incident", "fraud")

Reply = namedtuple("Reply", "status body headers")


def run(*words, status=0, stdin=b"", env=None):
    done = subprocess.run([PROGRAM, *map(str, words)], input=stdin, capture_output=True, env=os.environ | (env or {}))
    assert done.returncode == status, done.stderr.decode()
    return done.stdout.decode() if status == 0 else done.stderr.decode()


def refused(*words, **options):
    return run(*words, status=2, **options)


def write(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def write_rows(name, table, **dialect):
    with open(name, "w", newline="") as file:
        out = csv.DictWriter(file, list(table[0]), **dialect)
        out.writeheader()
        out.writerows(table)
    return name


def scores(*words, **options):
    return [float(row["score"]) for row in rows(run("replay", *words, **options))]


def charges_in(path, count=None):
    """A simulated file's charges, as requests."""
    table = rows(Path(path).read_text())[:count]
    return [
        {k: v for k, v in row.items() if v and k not in (*ANSWER_KEY, *ATTRIBUTES)}
        | {"attributes": {k: row[k] for k in ATTRIBUTES if row[k]}}
        for row in table
    ]


def charge(id, day=0.0, amount=40, card=CARD, **more):
    return {
        "id": id,
        "card": card,
        "time": 1735689600 + int(day * 86400),
        "amount": amount,
        "merchant": "grocer",
    } | more


def habits(card=CARD, prefix="h", **more):
    return [charge(f"{prefix}{day}", day + 0.7, 35 + day % 7 * 3, card, **more) for day in range(40)]


def files_hold(folder, marker):
    """A running server may replace a file during the search, which then starts again."""
    while True:
        with contextlib.suppress(FileNotFoundError):
            return any(marker.encode() in path.read_bytes() for path in Path(folder).rglob("*") if not path.is_dir())


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


class Caller:
    """For a class whose `call` gives a Reply."""

    def ok(self, path, body=None, **options):
        reply = self.call(path, body, **options)
        assert reply.status == 200, reply.body
        return reply.body

    def score(self, request):
        return self.ok("/v1/score", request)


class Server(Caller):
    def __init__(self, *flags, store="store", env=KEYS, tls=None, wait=True):
        self.errors = Path(tempfile.mkstemp(dir=".", suffix=".log")[1])
        self.tls = tls
        words = [PROGRAM, "serve", "--store", store, "--listen", "127.0.0.1:0", *map(str, flags)]
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen(words, stderr=errors, env=os.environ | env)
        if wait:
            eventually(lambda: self.process.poll() is not None or self.events("listening"))
            assert self.process.poll() is None, self.log()
            self.url = self.events("listening")[0]["url"]
            self.port = int(self.url.rpartition(":")[2])

    def log(self):
        return self.errors.read_text()

    def events(self, name):
        return [json.loads(line) for line in self.log().split("\n")[:-1] if f'"event":"{name}"' in line]

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=60, context=self.tls)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def call(self, path, body=None, key=ADMIN, headers=None):
        connection = self.connect()
        try:
            data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
            sent = ({"Authorization": f"Bearer {key}"} if key else {}) | (headers or {})
            connection.request("GET" if body is None else "POST", path, data, sent)
            reply = connection.getresponse()
            text = reply.read().decode()
        finally:
            connection.close()
        return Reply(reply.status, json.loads(text) if "json" in reply.headers["Content-Type"] else text, reply.headers)

    def dry_run(self, request):
        return self.ok("/v1/score?dry_run=true", request)

    def score_all(self, requests):
        batches = itertools.batched(requests, 500, strict=False)
        return [answer for batch in batches for answer in self.ok("/v1/score/batch", {"charges": batch})["answers"]]

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def metric(self, name):
        return float(re.search(rf"^precedent_{name} (.*)$", self.ok("/metrics"), re.M)[1])
