"""What a node refuses to follow, and why it stops."""

import ctypes
import hmac
import os
import shutil
import struct

import pytest
from confluent_kafka import Producer
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from kafka_support import (
    NODE_KEYS,
    client_settings,
    consume_all,
    create_topic,
    delete_records,
    delete_topic,
    is_ready,
    offsets,
    produce,
)
from support import CARD, KEYS, ROOT, charge, eventually, habits, refused, run, write


@pytest.fixture
def refusal(broker, topic):
    def start(store, *flags, env=NODE_KEYS):
        words = ("--kafka", broker, "--topic", topic, "--listen", "127.0.0.1:0")
        return refused("serve", "--store", store, *words, *flags, env=env)

    return start


def stopped_because(server):
    assert server.process.wait(40) == 2
    return server.events("node_stopped")[0]["cause"]


def cipher(session):
    return AESGCM(hmac.digest(NODE_KEYS["PRECEDENT_HASH_KEY"].encode(), b"\xfflog" + session, "sha256"))


def record_of_format(broker, topic, format):
    """By the envelope that the manual gives."""
    first = consume_all(broker, topic)[0].value
    cluster = cipher(first[:16]).decrypt(first[16:24] + bytes(4), first[24:], None)[:8]
    session, serial = os.urandom(16), struct.pack("<Q", 1)
    return session + serial + cipher(session).encrypt(serial + bytes(4), cluster + bytes([format, 2, 99]), None)


def delete_key(store, key):
    """Behind Precedent's back, through RocksDB's C interface."""
    rocksdb, error = ctypes.CDLL("librocksdb.so"), ctypes.c_char_p()

    def call(name, *arguments):
        function = getattr(rocksdb, "rocksdb_" + name)
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    database = call("open", call("options_create"), f"{store}/data-1".encode(), ctypes.byref(error))
    assert error.value is None
    call("delete", database, call("writeoptions_create"), key, ctypes.c_size_t(len(key)), ctypes.byref(error))
    call("close", database)


def test_a_node_unlike_the_others_never_joins(broker, node, refusal):
    server = node(broker, "a")
    assert "PRECEDENT_HASH_KEY" in refusal("keyless", env=KEYS)
    assert "not started with this hashing key" in refusal("stranger", env=KEYS | {"PRECEDENT_HASH_KEY": "x" * 32})
    other = ("--config", write("c.toml", '[store]\nretention = "900d"\n[currency]\nbase = "EUR"'))
    assert "[currency], store.retention" in refusal("b", *other)
    corrected = node(broker, "b")
    assert corrected.score_all(habits()) == server.score_all(habits())
    assert corrected.stop() == 0
    assert "[currency], store.retention" in refusal("b", *other)
    node(broker, "b")


def test_only_the_log_changes_a_replica(broker, node, refusal, history, topic):
    run("replay", history, "--store", "full", env=NODE_KEYS)
    assert "precedent seed" in refusal("full")
    assert node(broker, "a").stop() == 0
    assert "already has records" in refused(
        "seed", "--store", "full", "--kafka", broker, "--topic", topic, env=NODE_KEYS
    )
    textbook = ("--config", ROOT / "config/textbook.toml")
    for words in (["serve", "--listen", "127.0.0.1:0"], ["replay", history], ["erase"], ["reencode", *textbook]):
        assert "precedent detach" in refused(*words, "--store", "a", env=NODE_KEYS)
    assert "--kafka" in refused("serve", "--store", "s", "--topic", "cards")
    assert "HOST:PORT" in refused("serve", "--store", "s", "--kafka", "broker")


def test_an_empty_node_of_a_seeded_cluster_needs_its_snapshot(broker, node, refusal, history, topic):
    run("replay", history, "--store", "full", env=NODE_KEYS)
    seed = ("seed", "--store", "full", "--kafka", broker, "--topic", topic, "--snapshots")
    assert "cannot make" in refused(*seed, write("a file", ""), env=NODE_KEYS)
    run(*seed, "shared", env=NODE_KEYS)
    os.makedirs("empty/lost+found")
    said = refusal("empty", "--snapshots", "misspelt")
    assert "no_snapshot" in said and "began with a store that was not empty" in said
    assert node(broker, "empty", "--snapshots", "shared").ok("/v1/status")["charges"] > 1000


def test_a_snapshot_is_taken_even_if_the_leader_has_no_folder(broker, node):
    leader = node(broker, "a")
    eventually(lambda: leader.metric("log_leader"))
    other = node(broker, "b", "--snapshots", "shared")
    eventually(lambda: other.events("snapshot_taken"))


def test_a_copy_of_a_record_and_a_stray_transaction_change_nothing(broker, node, topic):
    server = node(broker, "a")
    server.ok("/v1/cards/erase", {"card": CARD})
    records = [record.value for record in consume_all(broker, topic)]
    answers = server.score_all(habits())
    assert server.stop() == 0
    server = node(broker, "a")
    stray = Producer(client_settings(broker) | {"transactional.id": topic})
    stray.init_transactions(30)
    stray.begin_transaction()
    for record in records:
        stray.produce(topic, record, partition=0)
    stray.flush(30)
    assert server.score_all(habits()) == answers
    stray.commit_transaction(30)
    for each in (server, node(broker, "b")):
        assert len(each.ok("/v1/cards/charges?limit=100", {"card": CARD})["charges"]) == 40


@pytest.mark.parametrize(
    "setting", [("cleanup.policy", "compact"), ("unclean.leader.election.enable", "true"), ("retention.ms", "-1")]
)
def test_a_topic_that_could_lose_or_hoard_events_is_refused(broker, refusal, topic, setting):
    create_topic(broker, topic, dict([setting]))
    assert "=".join(setting) in refusal("a")


def test_an_expired_log_is_a_refusal_and_a_backup_is_the_way_on(broker, node, refusal, topic):
    server, behind = node(broker, "a"), node(broker, "b")
    assert behind.stop() == 0
    answers = server.score_all(habits())
    end = offsets(broker, topic)[1]
    server.ok("/v1/audit")
    run("backup", "--store", "a", "--out", "copy")
    delete_records(broker, topic, end)
    for store in ("b", "empty"):
        assert f"has expired up to offset {end}" in refusal(store)
    run("restore", "copy", "--store", "c")
    assert node(broker, "c").score_all(habits()) == answers


def test_a_log_that_was_replaced_is_not_followed(broker, node, refusal, topic):
    server = node(broker, "a")
    server.score(charge("one"))
    position = offsets(broker, topic)[1]
    delete_topic(broker, topic)
    assert "does not exist" in stopped_because(server)
    fresh = node(broker, "b")
    for request in habits()[: position + 5]:
        fresh.score(request)
    assert "is not the one that this store followed" in refusal("a")


def test_a_stray_record_is_passed_over_and_one_too_new_stops_the_node(broker, node, refusal, topic):
    server = node(broker, "a")
    produce(broker, topic, "x" * 100, b"")
    server.score(charge("one"))
    assert server.metric("log_foreign_records") == 2
    (offset,) = produce(broker, topic, record_of_format(broker, topic, 2))
    assert f"record {offset} of the log has format 2" in stopped_because(server)
    assert "Upgrade this node" in refusal("a")
    assert "1 charge" in run("verify", "--store", "a")


@pytest.mark.parametrize("others", ["b", "bc"])
def test_a_node_that_has_diverged_stops(broker, node, refusal, others):
    sound = [node(broker, name) for name in others]
    odd = node(broker, "a")
    odd.score_all(habits())
    assert odd.stop() == 0
    delete_key("a", b"n" + bytes(8))  # The merchant's counts.
    odd = node(broker, "a")
    sound[0].score(charge("next", 41))
    assert "diverged" in stopped_because(odd)
    assert "diverged" in refusal("a")
    shutil.rmtree("a")
    replaced = node(broker, "a")
    eventually(lambda: all(map(is_ready, sound)) and replaced.metric("log_round") > 3)
