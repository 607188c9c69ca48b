"""HTTP as clients other than Python's speak it."""

import http.client
import json
import socket
import time
from email.utils import parsedate_to_datetime

from support import ADMIN, charge, habits


def exchange(server, text):
    """All that the server sends until it closes the connection."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(text.encode())
        return connection.makefile("rb").read().decode()


def test_pipelined_head_and_old_requests_are_framed_rightly(serve):
    requests = [
        "HEAD /healthz HTTP/1.1\r\nHost: x\r\n\r\n",
        "GET /healthz HTTP/1.0\r\nConnection: keep-alive\r\n\r\n",
        "GET /healthz HTTP/1.0\r\n\r\n",
    ]
    head, kept, closed = exchange(serve(), "".join(requests)).split("HTTP/1.1 200 OK\r\n")[1:]
    assert head.endswith("Content-Length: 15\r\n\r\n") and "Connection" not in head
    assert "Connection: keep-alive\r\n" in kept and "Connection: close\r\n" in closed
    assert kept.endswith('\r\n\r\n{"status":"ok"}') and closed.endswith('\r\n\r\n{"status":"ok"}')


def test_a_chunked_body_is_the_same_request(serve):
    server = serve()
    body = json.dumps(charge("a")).encode()
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.request("POST", "/v1/score", iter([body[:9], body[9:]]), {"AUTHORIZATION": f"Bearer {ADMIN}"})
    assert json.load(connection.getresponse()) == server.score(charge("a"))
    connection.close()


def test_an_answer_gives_back_any_id_and_amount_exactly(serve):
    server = serve()
    awkward = 'q"\\\n\x7fé😀</'
    past = [request | {"amount": "1234.5678"} for request in habits(prefix=awkward)]
    server.score_all(past)
    answer = server.score(charge(awkward, 45.7, "1234.5678"))
    assert answer["id"] == awkward
    cited = answer["precedents"][0]
    assert (cited["id"], cited["amount"], cited["similarity"]) == (f"{awkward}39", 1234.5678, 1.0)
    assert cited["time"] == "2025-02-09T16:48:00Z"


def test_a_response_is_dated_a_target_may_be_absolute_and_a_trailer_holds_no_key(serve):
    server = serve()
    assert abs(parsedate_to_datetime(server.call("/healthz").headers["Date"]).timestamp() - time.time()) < 600
    assert " 200 " in exchange(server, "GET http://x:80/healthz?a=/ HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n")
    head = "POST /v1/reload HTTP/1.1\r\nHost: x\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n"
    key = f"Authorization: Bearer {ADMIN}\r\n"
    assert " 200 " in exchange(server, f"{head}{key}\r\n0\r\n\r\n")
    assert " 401 " in exchange(server, f"{head}\r\n0\r\n{key}\r\n")
