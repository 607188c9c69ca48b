"""Errors and delays at the brokers, from librdkafka's mock cluster."""

from pathlib import Path

import pytest
from confluent_kafka import KafkaError
from kafka_mock import FETCH, PRODUCE
from kafka_support import NODE_KEYS, MockCluster, RetryingClient, is_ready
from support import charge, eventually, habits, write
from test_webhooks import ENV, ON, RULE, stripe_event, to_stripe

QUICK = '[kafka]\ntimeout = "1s"\n'


@pytest.fixture
def mock(topic):
    with MockCluster(3) as cluster:
        cluster.create_topic(topic)
        cluster.set_leader(topic, 1)
        yield cluster


def charges_stored(server):
    server.ok("/v1/audit")
    return server.ok("/v1/status")["charges"]


@pytest.mark.concurrent
def test_errors_and_changes_of_leader_change_no_answer(mock, node, serve, topic):
    client = RetryingClient([node(mock.address, name) for name in "ab"])
    faults = [
        lambda: mock.push_errors(PRODUCE, KafkaError.NOT_ENOUGH_REPLICAS, KafkaError.REQUEST_TIMED_OUT),
        lambda: mock.push_errors(PRODUCE, KafkaError._TRANSPORT),
        lambda: mock.set_leader(topic, 2),
        lambda: mock.push_errors(FETCH, KafkaError._TRANSPORT, KafkaError.NOT_LEADER_FOR_PARTITION),
        lambda: mock.push_errors(FETCH, KafkaError.OFFSET_OUT_OF_RANGE),
        lambda: mock.push_errors(PRODUCE, KafkaError.CLUSTER_AUTHORIZATION_FAILED),
        lambda: mock.push_errors(PRODUCE, KafkaError.OUT_OF_ORDER_SEQUENCE_NUMBER),
        lambda: (mock.set_down(2), mock.set_leader(topic, 3)),
    ]
    answers = []
    for i, request in enumerate(habits()):
        if i % 5 == 0:
            faults[i // 5]()
            client.move_on()
        answers.append(client.score(request))
    assert answers == serve(env=NODE_KEYS).score_all(habits())
    for server in client.nodes:
        eventually(lambda server=server: is_ready(server))
        assert RetryingClient([server]).ok("/v1/audit") and server.ok("/v1/status")["charges"] == 40


def test_a_request_that_timed_out_may_have_been_done_and_its_retry_is_safe(mock, node):
    server = node(mock.address, "a", "--config", write("c.toml", QUICK))
    mock.set_rtt(2500)
    assert server.call("/v1/score", charge("slow")).status == 503
    mock.set_rtt(0)
    client = RetryingClient([server])
    assert client.score(charge("slow")) == client.score(charge("slow"))
    assert server.ok("/v1/status")["charges"] == 1


def test_a_record_that_can_be_read_is_not_answered_until_it_is_acknowledged(mock, node):
    server = node(mock.address, "a", "--config", write("c.toml", QUICK))
    for _ in range(2):
        mock.delay_next(PRODUCE, 2500)
    assert server.call("/v1/score", charge("read")).status == 503
    eventually(lambda: server.ok("/v1/status")["charges"] == 1)


def test_without_brokers_it_refuses_or_falls_back_and_then_resumes(mock, node):
    config = write("c.toml", f'{QUICK}[stripe]\n{ON}deadline = "300ms"\n{RULE}')
    server = node(mock.address, "a", "--config", config, env=ENV | NODE_KEYS)
    mock.set_down()
    assert to_stripe(server, stripe_event(mcc="7995")).body == {"approved": True}
    assert server.call("/v1/score", charge("one")).status == 503
    eventually(lambda: not is_ready(server) and server.events("not_ready"))
    assert [server.call(path).status for path in ("/healthz", "/v1/status", "/metrics", "/v1/alerts")] == [200] * 3 + [
        503
    ]

    # The reply that was given outlives the process.
    server.kill()
    nodes = [node(mock.address, name, "--config", config, env=ENV | NODE_KEYS, ready=False) for name in "ab"]
    assert not any(map(is_ready, nodes))
    mock.set_up()
    eventually(lambda: all(map(is_ready, nodes)) and nodes[0].metric("webhooks_unstored") == 0)
    assert to_stripe(nodes[1], stripe_event(mcc="7995")).body == {"approved": True}
    assert charges_stored(nodes[1]) == 1


def test_a_reload_that_took_effect_after_its_503_is_not_given_again(mock, node):
    first, second = (node(mock.address, name, "--config", write(f"{name}.toml", QUICK)) for name in "ab")
    write("a.toml", QUICK + RULE)
    mock.set_rtt(1500)
    assert first.call("/v1/reload", {}).status == 503
    mock.set_rtt(0)
    eventually(lambda: "7995" in RetryingClient([second]).ok("/v1/rules")["text"])
    write("b.toml", QUICK + RULE.replace("7995", "5947"))
    for server in (second, first):
        RetryingClient([server]).ok("/v1/reload", {})
    assert "5947" in RetryingClient([first]).ok("/v1/rules")["text"]


def test_a_key_can_be_revoked_without_brokers(mock, node):
    env = {name: value for name, value in NODE_KEYS.items() if name != "PRECEDENT_API_KEY"}
    server = node(mock.address, "a", "--config", write("c.toml", QUICK), env=env)
    old = Path("a.secrets/api.key").read_text().strip()
    mock.set_down()
    write("a.secrets/api.key", "another-scoring-key")
    assert server.call("/v1/reload", {}).status == 503
    assert server.call("/v1/score", charge("one"), key=old).status == 401


def test_a_record_that_is_too_large_is_not_worth_a_retry(mock, node):
    server = node(mock.address, "a")
    mock.push_errors(PRODUCE, *[KafkaError.MSG_SIZE_TOO_LARGE] * 3)
    reply = server.call("/v1/score", charge("one"))
    assert reply.status == 413 and "max.message.bytes" in reply.body["detail"]
