"""Keys, TLS, limits and bad requests."""

import fcntl
import http.client
import json
import os
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import (
    ADMIN,
    ANALYST,
    CARD,
    KEYS,
    PROGRAM,
    ROOT,
    SCORING,
    charge,
    eventually,
    files_hold,
    refused,
    run,
    write,
)

HEAD = f"POST /v1/score HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN}\r\n"


def raw(server, data):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    connection.sendall(data.encode())
    return connection


def test_each_key_may_do_only_its_own_work(serve):
    server = serve()
    work = [
        ("/v1/score", charge("a"), {SCORING}),
        ("/v1/outcomes", {"id": "a", "outcome": "approved"}, {SCORING}),
        ("/v1/labels", {"id": "a", "label": "fraud"}, {ANALYST}),
        ("/v1/charges/a", None, {ANALYST}),
        ("/v1/alerts", None, {ANALYST}),
        ("/metrics", None, {ANALYST}),
        ("/v1/cards/erase", {"card": "x"}, set()),
        ("/v1/reload", b"", set()),
    ]
    for path, body, allowed in work:
        expected = {None: 401, "admin-ke": 401, SCORING: 403, ANALYST: 403} | dict.fromkeys(allowed | {ADMIN}, 200)
        assert {key: server.call(path, body, key).status for key in expected} == expected, path
    for path in ("/healthz", "/readyz", "/openapi.json"):
        assert server.call(path, key=None).status == 200


def test_generated_keys_are_private_and_rotate_with_an_overlap(serve):
    server = serve(env={})
    assert all(os.stat(path).st_mode & 0o077 == 0 for path in ["store.secrets", *Path("store.secrets").iterdir()])
    admin, old = (Path("store.secrets", name).read_text().strip() for name in ("admin.key", "api.key"))
    assert admin not in server.log()
    for keys, expected in ((f"{old}\nnext", [200, 200]), ("next", [401, 200])):
        write("store.secrets/api.key", keys)
        server.ok("/v1/reload", b"", key=admin)
        assert [server.call("/v1/score", charge("a"), key).status for key in (old, "next")] == expected


def test_tls_is_built_in_and_needed_beyond_loopback(serve):
    assert "unencrypted" in refused("serve", "--store", "store", "--listen", "0.0.0.0:0")
    assert not Path("store").exists()
    request = (
        "req -x509 -newkey rsa:2048 -nodes -keyout k.pem -out c.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(["openssl", *request.split()], check=True, capture_output=True)
    config = write("c.toml", '[server]\ntls_certificate = "c.pem"\ntls_key = "k.pem"')
    assert serve("--config", config, tls=ssl.create_default_context(cafile="c.pem")).score(charge("a"))["id"] == "a"


def test_bad_requests_name_their_field_change_nothing_and_leak_no_card(serve):
    server = serve()
    bad = {
        "amount": ["NaN", "inf", 1e300, "", CARD + "x", {}, None],
        "time": ["2025-02-30T00:00:00Z", time.time() + 2 * 86400, CARD, True],
        "card": ["", 1.5, CARD * 20],
        "id": [None, "x" * 257],
        "lat": [91, "north"],
        "currency": [CARD],
        "online": ["maybe"],
        "attributes": [[1], {f"k{i}": 1 for i in range(300)}],
        "amuont": [1],
    }
    for field, values in bad.items():
        for value in values:
            reply = server.call("/v1/score", charge("a") | {field: value})
            assert (reply.status, reply.body["field"]) == (422, field) and CARD not in str(reply.body)
            assert reply.headers["Content-Type"] == "application/problem+json"
    good = json.dumps(charge("a")).encode()
    for body in (b"", b"[]", good[:-1], good.replace(b"40", b"NaN"), good.replace(b"grocer", b"\xff"), b"[" * 99999):
        reply = server.call("/v1/score", body)
        assert reply.status == 400 and CARD not in str(reply.body)
    batch = server.call("/v1/score/batch", {"charges": [charge("a"), charge("b", amount="x")]})
    assert batch.body["field"] == "charges[1].amount"
    assert server.call(f"/v1/charges/{CARD}").status == server.call(f"/{CARD}").status == 404
    assert server.ok("/v1/status")["charges"] == 0

    server.score(charge("a"))
    server.ok("/v1/labels", {"id": "a", "label": "fraud", "note": f"{CARD} was stolen"})
    assert CARD not in server.log() + server.ok("/metrics") + str(server.ok("/v1/charges/a"))
    assert not files_hold("store", CARD)
    assert all(json.loads(line)["level"] for line in server.log().splitlines())


def test_size_limits(serve):
    server = serve("--config", write("c.toml", "[server]\nmax_batch = 2\nmax_body_bytes = 1000"))
    assert server.call("/v1/score", b" " * 300_000).status == 413
    assert server.call("/v1/score/batch", {"charges": [charge("a")] * 3}).status == 413
    with raw(server, HEAD + "X: " + "x" * 20_000) as connection:
        assert b" 431 " in connection.recv(100)
    with raw(server, HEAD + "Transfer-Encoding: chunked\r\n\r\n" + ("200\r\n" + " " * 512 + "\r\n") * 3) as connection:
        assert b" 413 " in connection.recv(100)


def test_idle_slow_and_surplus_clients_are_let_go(serve):
    server = serve("--config", write("c.toml", '[server]\nidle_timeout = "200ms"\nrequest_timeout = "200ms"'))
    with raw(server, "") as idle, raw(server, HEAD) as slow:
        assert idle.recv(1) == slow.recv(1) == b""
    server = serve("--config", write("c.toml", "[server]\nmax_connections = 2"), store="other")
    known = f"GET /v1/status HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN}\r\n\r\n"
    with raw(server, known) as one, raw(server, known) as other:
        assert b" 200 " in one.recv(4096) and b" 200 " in other.recv(4096)
        reply = server.call("/v1/score", charge("a"))
        assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
    eventually(lambda: server.call("/v1/score", charge("a")).status == 200)


@pytest.mark.concurrent
def test_a_full_queue_refuses_and_learns_only_what_it_answered(serve):
    server = serve("--config", write("c.toml", "[server]\nmax_queue = 1"))
    batches = [{"charges": [charge(f"{b}-{i}", i / 9) for i in range(500)]} for b in range(24)]
    with ThreadPoolExecutor(24) as pool:
        statuses = [reply.status for reply in pool.map(lambda batch: server.call("/v1/score/batch", batch), batches)]
    assert set(statuses) == {200, 503}
    assert server.ok("/v1/status")["charges"] == 500 * statuses.count(200)


@pytest.mark.concurrent
def test_sigterm_answers_the_request_under_way_and_exits_0(serve):
    server = serve()
    body = json.dumps(charge("a"))
    with raw(server, HEAD + f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n") as connection:
        assert b"100 Continue" in connection.recv(100)
        server.process.terminate()
        eventually(lambda: server.events("draining"))
        with pytest.raises(ConnectionError):
            eventually(lambda: raw(server, "").close())
        connection.sendall(body.encode())
        assert b" 200 " in connection.recv(100)
    assert server.process.wait(60) == 0


def test_connections_without_a_key_keep_nobody_out(serve):
    server = serve("--config", write("c.toml", "[server]\nmax_connections = 4"))
    known = server.connect()

    def status():
        known.request("GET", "/v1/status", headers={"Authorization": f"Bearer {ADMIN}"})
        return json.load(known.getresponse())

    status()
    starts = ["", "POST /v1/sc", "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"]
    idle = [raw(server, starts[number % 3]) for number in range(600)]
    server.score(charge("a"))
    assert status()["charges"] == 1
    for connection in [known, *idle]:
        connection.close()


@pytest.mark.concurrent
def test_a_log_that_nobody_reads_holds_up_neither_requests_nor_stopping():
    words = [PROGRAM, "serve", "--store", "store", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, env=os.environ | KEYS) as process:
        try:
            fcntl.fcntl(process.stderr, fcntl.F_SETPIPE_SZ, 4096)
            port = int(json.loads(process.stderr.readline())["url"].rpartition(":")[2])
            client = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
            for _ in range(200):
                client.request("POST", "/v1/reload", b"", {"Authorization": f"Bearer {ADMIN}"})
                assert json.load(client.getresponse())["model"] == "built-in"
            client.close()
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_a_port_that_is_taken_is_a_failure_that_systemd_retries(serve):
    taken = f"127.0.0.1:{serve().port}"
    assert "cannot listen" in run("serve", "--store", "other", "--listen", taken, status=1)
    assert "RestartPreventExitStatus=2\n" in (ROOT / "packaging/precedent.service").read_text()
