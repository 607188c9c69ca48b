"""Replicas on a real Kafka broker."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle
from pathlib import Path

import pytest
from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion
from kafka_mock import library
from kafka_support import (
    NODE_KEYS,
    Brokers,
    Load,
    RetryingClient,
    administer,
    consume_all,
    create_topic,
    describe_topic,
    is_ready,
    produce,
    published,
)
from support import CARD, ROOT, charge, charges_in, eventually, habits, refused, rows, run, write
from test_released_formats import FORMATS, KEY
from test_webhooks import ENV, ON, RULE, stripe_event, to_stripe

COUNTER = '[[counter]]\nname = "n"\nby = "card"\nwindow = "90d"\n'


def all_kinds_of_request(history):
    rules = (ROOT / "config/examples/rules.toml").read_text()
    for i, request in enumerate(charges_in(history, 600)):
        if i % 37 == 0:
            yield "/v1/labels", {"id": request["id"], "label": "fraud", "time": request["time"]}
        yield "/v1/score?dry_run=true" if i % 11 == 0 else "/v1/score", request
        if i % 7 == 0:
            yield "/v1/outcomes", {"id": request["id"], "outcome": "cleared", "amount": 3, "outcome_id": f"c{i}"}
        if i % 13 == 0:
            yield "/v1/score", request | {"id": f"more{i}", "attributes": {"increment_of": request["id"]}}
        if i == 100:
            yield "/v1/rules/replace", {"text": rules}
        if i % 90 == 20 and i > 100:
            yield "/v1/lists/blocked_merchants/add", {"entries": [{"value": request["merchant"], "note": "bad"}]}
        if i % 170 == 169:
            yield "/v1/cards/reissue", {"card": request["card"], "new_card": f"new{i}"}
            yield "/v1/score", request | {"id": f"reissued{i}", "card": f"new{i}"}
        if i % 250 == 249:
            yield "/v1/cards/erase", {"card": request["card"]}
            yield "/v1/score", request


@pytest.mark.concurrent
def test_replicas_answer_as_one_machine_does(broker, node, serve, history, model):
    nodes = [node(broker, name, "--model", model) for name in "ab"]
    lone = serve("--model", model, env=NODE_KEYS)
    statuses = set()
    for (path, body), replica in zip(all_kinds_of_request(history), cycle(nodes)):
        expected, got = lone.call(path, body), replica.call(path, body)
        statuses.add(got.status)
        if path == "/v1/rules/replace":
            for server in (lone, replica):
                eventually(lambda server=server: not server.ok("/v1/rules")["counters_filling"])
        else:
            assert (got.status, got.body) == (expected.status, expected.body), (path, body)
    assert statuses == {200, 202}

    # A node without the model's file or a store still ends with all of it.
    nodes.append(node(broker, "c"))
    retry = charges_in(history, 600)[-1]
    for replica in nodes:
        assert replica.score(retry) == lone.score(retry)
        assert replica.dry_run(retry | {"id": "next"}) == lone.dry_run(retry | {"id": "next"})
        for path in ("/v1/scores?days=400", "/v1/lists", "/v1/alerts"):
            assert replica.ok(path) == lone.ok(path)
    rounds = nodes[2].metric("log_round")
    eventually(lambda: all(is_ready(each) and each.metric("log_round") > rounds + 1 for each in nodes))
    assert sum(each.metric("log_leader") for each in nodes) == 1
    for name in "abc":
        run("verify", "--store", name)


@pytest.mark.concurrent
def test_a_killed_node_loses_nothing_and_a_rolling_restart_fails_no_request(broker, node):
    nodes = [node(broker, name) for name in "ab"]
    numbers, answers = count(), {}

    def sender(client):
        def send():
            i = next(numbers)
            request = charge(f"c{i}", i / 100, 5 + i % 90, card=f"card{i % 20}")
            answers[i] = (request, client.score(request))

        return send

    with Load([sender(RetryingClient(nodes, first)) for first in (0, 1, 0, 1)], 200) as load:
        for index, loses_disk in ((0, False), (1, True)):
            load.wait_for(20)
            nodes[index].kill()
            load.wait_for(20)
            if loses_disk:
                shutil.rmtree("ab"[index])
            nodes[index] = node(broker, "ab"[index])
        for index, name in enumerate("ab"):
            assert nodes[index].stop() == 0
            nodes[index] = node(broker, name)
            load.wait_for(20)
    requests, given = map(list, zip(*answers.values(), strict=True))
    for replica in nodes:
        assert replica.ok("/v1/audit") and replica.ok("/v1/status")["charges"] == len(answers)
        assert replica.score_all(requests) == given


def test_only_a_reload_changes_the_model_and_it_changes_every_node(broker, node, model):
    first = node(broker, "a")
    first.score_all(habits())
    built_in = first.ok("/v1/status")["model"]
    second = node(broker, "b", "--model", model, "--config", write("c.toml", COUNTER))
    assert second.score(charge("before", 41))["model"] == built_in and not first.events("files_not_in_force")
    eventually(lambda: second.events("files_not_in_force"))
    assert second.stop() == 0
    second = node(broker, "b", "--model", model, "--config", "c.toml")
    assert second.score(charge("still", 42))["model"] == built_in

    assert second.ok("/v1/reload", {})["files_not_in_force"] == ["model", "rules"]
    loaded = second.ok("/v1/reload?all=true", {})["model"]
    assert first.score(charge("after", 43))["model"] == loaded != built_in
    eventually(lambda: not first.ok("/v1/rules")["counters_filling"])
    first.kill()
    first = node(broker, "a")
    assert first.score(charge("later", 44))["model"] == loaded
    assert second.ok("/v1/charges/later")["counters"] == {"n": 44}


def test_reloading_a_node_whose_files_are_old_undoes_nothing(broker, node, model, planted_model):
    nodes = []
    for name in "ab":
        shutil.copy(model, f"{name}.json")
        nodes.append(node(broker, name, "--model", f"{name}.json", "--config", write(f"{name}.toml", "")))
    shutil.copy(planted_model, "a.json")
    write("a.toml", RULE)
    fresh = nodes[0].ok("/v1/reload", {})["model"]
    assert nodes[1].ok("/v1/reload", {})["files_not_in_force"] == ["model", "rules"]
    answer = nodes[1].score(charge("bet", category="7995"))
    assert (answer["model"], answer["decision"]) == (fresh, "decline")
    shutil.copy(model, "a.json")
    assert nodes[0].ok("/v1/reload", {})["model"] != fresh


def test_a_store_of_an_old_format_seeds_replicas_that_agree(broker, node, topic):
    env = NODE_KEYS | KEY
    shutil.copytree(FORMATS / "split-v2/store", "a")
    flags = ("--snapshots", "shared")
    run("seed", "--store", "a", "--kafka", broker, "--topic", topic, *flags, env=env)
    first = node(broker, "a", env=env)
    first.ok("/v1/cards/reissue", {"card": CARD + ".0", "new_card": "new"})
    first.score(charge("x", 65))
    first.ok("/v1/cards/erase", {"card": "new"})
    first.score(charge("y", 66, card=CARD + ".0"))
    # It takes all of those in one commit.
    second = node(broker, "b", *flags, env=env)
    assert second.ok("/v1/charges/y") == first.ok("/v1/charges/y")
    rounds = first.metric("log_round")
    eventually(lambda: is_ready(second) and second.metric("log_round") > rounds + 1)


def test_changes_of_rules_on_two_nodes_at_once_each_get_a_version(broker, node):
    nodes = [node(broker, name) for name in "ab"]

    def replace(i):
        return nodes[i % 2].ok("/v1/rules/replace", {"text": RULE.replace("7995", str(7000 + i))})["rules_version"]

    with ThreadPoolExecutor(4) as pool:
        versions = list(pool.map(replace, range(12)))
    assert sorted(versions) == list(range(1, 13))
    for each in nodes:
        assert str(7000 + versions.index(12)) in each.ok("/v1/rules")["text"]


def test_a_webhooks_retry_gets_the_same_reply_from_another_node(broker, node):
    config = write("c.toml", f"[stripe]\n{ON}{RULE}")
    nodes = [node(broker, name, "--config", config, env=ENV | NODE_KEYS) for name in "ab"]
    assert to_stripe(nodes[0], stripe_event(mcc="7995")).body == {"approved": False}
    nodes[0].ok("/v1/rules/replace", {"text": ""})
    assert to_stripe(nodes[1], stripe_event(mcc="7995")).body == {"approved": False}
    assert to_stripe(nodes[1], stripe_event("evt_2", 100, mcc="7995")).body == {"approved": True}
    assert nodes[0].ok("/v1/audit") and nodes[0].ok("/v1/status")["charges"] == 2


def test_the_log_is_bounded_and_shows_nothing(broker, node, topic):
    server = node(broker, "a", "--config", write("c.toml", '[kafka]\nretention = "2d"'))
    server.score(charge(f"order-{CARD}", merchant="the grocer"))
    server.ok("/v1/labels", {"id": f"order-{CARD}", "label": "fraud"})
    server.ok("/v1/cards/erase", {"card": CARD})
    written = b"".join(record.value for record in consume_all(broker, topic))
    assert len(written) > 1000 and CARD.encode() not in written and b"the grocer" not in written
    made = describe_topic(broker, topic)
    assert (made.partitions, made.settings["retention.ms"], made.settings["flush.messages"]) == (1, "172800000", "1")
    assert server.events("log_opened")[0]["events_kept_hours"] == 49


def test_a_store_seeds_a_cluster_and_can_leave_it(broker, node, serve, topic, history):
    run("replay", history, "--store", "a", "--config", write("c.toml", COUNTER), env=NODE_KEYS)
    config = write("c.toml", COUNTER + '[kafka]\nsnapshots = "shared"\nsnapshot_interval = "1s"')
    lone = serve("--config", write("lone.toml", COUNTER), store="a", env=NODE_KEYS)
    request = charges_in(history)[-1] | {"id": "new"}
    expected = lone.dry_run(request)
    assert lone.stop() == 0
    assert "shared" in run(
        "seed", "--store", "a", "--kafka", broker, "--topic", topic, "--config", config, env=NODE_KEYS
    )

    second = node(broker, "b", "--config", config)
    assert second.score(request) == expected
    assert second.ok("/v1/charges/new")["counters"]["n"] > 10
    assert node(broker, "a", "--config", config).score(request) == expected
    eventually(lambda: len(second.events("snapshot_taken")) > 2)
    assert second.stop() == 0
    assert len([path for path in Path("shared", topic).iterdir() if path.name.isdigit()]) <= 3

    assert "ordinary store" in run("detach", "--store", "b")
    assert serve(store="b", env=NODE_KEYS).score(request) == expected
    assert len(rows(run("export", "--store", "b"))) > len(charges_in(history))


@pytest.mark.concurrent
def test_answers_go_to_a_topic_and_charges_come_from_one(broker, node, topic):
    answers, charges = topic + ".answers", topic + ".in"
    create_topic(broker, charges)
    config = write("c.toml", f'[kafka]\nanswers_topic = "{answers}"\ncharges_topic = "{charges}"')
    nodes = [node(broker, name, "--config", config) for name in "ab"]
    given = nodes[0].score_all(habits("token"))
    nodes[1].score_all(habits("token"))
    nodes[1].dry_run(charge("dry"))
    nodes[1].ok("/v1/labels", {"id": "h3", "label": "fraud"})
    produce(broker, charges, charge("t1", 50, card="token"), "{oops", charge("h1", 9), charge("t2", 51, card="token"))
    got = eventually(lambda: len(found := published(broker, answers)) >= 43 and found)
    assert [{key: each[key] for key in given[0]} for each in got[:40]] == given
    assert [(each["type"], each["id"]) for each in got[40:]] == [
        ("label", "h3"),
        ("decision", "t1"),
        ("decision", "t2"),
    ]
    eventually(lambda: [each["offset"] for server in nodes for each in server.events("charge_refused")] == [1, 2])
    assert any(server.events("card_numbers_in_topic") for server in nodes)

    # The leader dies before it can publish these.
    leader, other = sorted(nodes, key=lambda server: -server.metric("log_leader"))
    leader.score_all(habits("other", "k"))
    leader.kill()
    produce(broker, charges, charge("t3", 52, card="token"))
    got = eventually(lambda: len(found := published(broker, answers)) >= 84 and found)
    assert [each["id"] for each in got[43:]] == [f"k{day}" for day in range(40)] + ["t3"]
    eventually(lambda: other.metric("answers_unpublished") == 0)


def test_the_answers_topic_says_what_stands(broker, node, topic):
    config = f'[kafka]\nanswers_topic = "{topic}.out"\n[stripe]\n{ON}on_review = "decline"\n'
    config = write("c.toml", config + RULE.replace("decline", "review"))
    server = node(broker, "a", "--config", config, env=ENV | NODE_KEYS)
    assert to_stripe(server, stripe_event(mcc="7995")).body == {"approved": False}
    server.ok("/v1/labels", {"id": "iauth_1", "label": "fraud", "time": "2025-04-01"})
    server.ok("/v1/labels", {"id": "iauth_1", "label": "genuine", "time": "2025-03-01"})
    for _ in range(2):
        assert server.call("/v1/labels", {"id": "early", "label": "fraud"}).status == 202
    server.score(charge("early"))
    assert server.stop() == 0
    got = published(broker, topic + ".out")
    assert [each[each["type"]] for each in got] == ["review", "declined", "fraud", "genuine", "approve", "fraud"]
    assert got[3]["superseded"] and got[5]["id"] == "early" and len({each["cluster"] for each in got}) == 1
    assert "ordinary store" in run("detach", "--store", "a")


def test_answers_that_may_not_be_published_are_not_dropped_unasked(broker, node, topic):
    create_topic(broker, topic + ".out", {"max.message.bytes": 100})
    server = node(broker, "a", "--config", write("c.toml", f'[kafka]\nanswers_topic = "{topic}.out"'))
    server.score_all(habits())
    assert server.stop() == 0
    assert "40 answers that may not have reached" in refused("detach", "--store", "a")
    assert "ordinary store" in run("detach", "--store", "a", "--discard-answers")


def test_scram_logs_in_or_says_why_it_cannot(node):
    login = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
    properties = {
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.sasl_plaintext.scram-sha-512.sasl.jaas.config": login,
    }
    with Brokers(1, properties, listeners=["SASL_PLAINTEXT"]) as brokers:
        user = UserScramCredentialUpsertion("node", ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096), b"secret")
        administer(brokers.address, lambda admin: admin.alter_user_scram_credentials([user]))
        config = write("c.toml", '[kafka]\nsasl_mechanism = "SCRAM-SHA-512"\nsasl_username = "node"\ntimeout = "1s"')
        env = NODE_KEYS | {"PRECEDENT_KAFKA_PASSWORD": "secret"}
        server = node(brokers.address_of("SASL_PLAINTEXT"), "a", "--config", config, env=env, ready=False)
        is_sound = library().rd_kafka_version() >= 0x020601FF
        eventually(lambda: is_ready(server) if is_sound else "before 2.6.1" in server.log())


def test_tls_and_sasl(node):
    subject = ("-subj", "/CN=broker", "-addext", "subjectAltName=IP:127.0.0.1")
    for name in ("broker", "other"):
        words = ("-nodes", "-keyout", f"{name}.key", "-out", f"{name}.pem", *subject)
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", *words], check=True, capture_output=True)
    both = Path(write("both.pem", Path("broker.key").read_text() + Path("broker.pem").read_text())).resolve()
    login = 'org.apache.kafka.common.security.plain.PlainLoginModule required user_node="secret";'
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": both,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": Path("broker.pem").resolve(),
        "listener.name.sasl_ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
    }
    settings = '[kafka]\ntls_ca = "broker.pem"\ntls_certificate = "broker.pem"\ntls_key = "broker.key"\n'
    settings += 'sasl_mechanism = "PLAIN"\nsasl_username = "node"\ntimeout = "1s"'
    with Brokers(1, properties, listeners=["SASL_SSL"]) as brokers:

        def start(store, config, password, **options):
            env = NODE_KEYS | {"PRECEDENT_KAFKA_PASSWORD": password}
            flags = ("--config", write(store + ".toml", config))
            return node(brokers.address_of("SASL_SSL"), store, *flags, env=env, **options)

        assert start("a", settings, "secret").score(charge("one"))["decision"] == "approve"
        wrong_password = start("b", settings, "guessed", ready=False)
        wrong_broker = start("c", settings.replace('ca = "broker', 'ca = "other'), "secret", ready=False)
        for server, cause in ((wrong_password, "Authentication failed"), (wrong_broker, "certificate verify failed")):
            eventually(lambda server=server, cause=cause: cause in server.log())
            assert not is_ready(server) and "guessed" not in server.log()
