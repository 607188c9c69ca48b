"""Cards spread over partitions, on a real Kafka broker."""

import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle, product
from pathlib import Path

import pytest
from kafka_support import NODE_KEYS, Load, RetryingClient, create_topic, describe_topic, is_ready, published
from support import charge, charges_in, eventually, files_hold, habits, refused, rows, run, write, write_rows
from test_cluster import all_kinds_of_request
from test_columns import breach_at_cafe
from test_released_formats import FORMATS, KEY
from test_webhooks import ENV, ON, RULE, stripe_event, to_stripe

AT_MERCHANT = '[[counter]]\nname = "n"\nby = "merchant"\nwindow = "90d"\n'
BLOCKED = '[[list]]\nname = "bad"\nof = "merchant"\n'
BLOCKED += '[[rule]]\nname = "r"\ndecision = "decline"\nwhen = { lists = { bad = true } }\n'
# Enough that every partition has some.
CARDS = [f"card{i}" for i in range(24)]


@pytest.fixture
def nodes(broker, node):
    """Starts a node for each of `holds`, with a store of that name, and waits for them all."""

    def start(*holds, flags=(), partitions=4, **options):
        flags = ("--partitions", partitions, *flags)
        started = [node(broker, hold, "--hold", hold, *flags, ready=False, **options) for hold in holds]
        eventually(lambda: all(map(is_ready, started)))
        return started

    return start


def on_each_card(prefix, day=0, **more):
    return [charge(f"{prefix}{i}", day + i / 100, card=card, **more) for i, card in enumerate(CARDS)]


def heard_of(servers, charges):
    eventually(lambda: all(server.ok("/v1/status")["charges"] == charges for server in servers))


def pages(server, path, name, body=None):
    items, cursor = [], ""
    while cursor is not None:
        page = server.ok(f"{path}&cursor={cursor}", body)
        items, cursor = items + [each | {"group": 0} for each in page[name]], page["cursor"]
    return items


@pytest.mark.concurrent
def test_any_node_takes_any_request(nodes, serve, history, model):
    cluster = nodes("0,1", "2,3", "1-2", flags=("--model", model))
    lone = serve("--model", model, env=NODE_KEYS)
    same = Counter()
    for (path, body), server in zip(all_kinds_of_request(history), cycle(cluster)):
        expected, got = lone.call(path, body), server.call(path, body)
        assert got.status == expected.status, (path, body, got.body)
        if path.startswith("/v1/score"):
            same[all(got.body[field] == expected.body[field] for field in ("decision", "precedents"))] += 1
            if "dry_run" not in path and lone.call(f"/v1/charges/{body['id']}").status == 200:
                assert cluster[same.total() % 3].score(body) == got.body
        elif path != "/v1/rules/replace":
            assert got.body == expected.body, (path, body)
    assert same[True] > 10 * same[False]
    heard_of(cluster, lone.ok("/v1/status")["charges"])
    rounds = max(server.metric("log_round") for server in cluster)
    eventually(lambda: all(is_ready(each) and each.metric("log_round") > rounds + 1 for each in cluster))
    for server in cluster:
        assert server.ok("/v1/lists") == lone.ok("/v1/lists")
        assert not server.ok("/v1/rules")["counters_filling"]
    for store in Path().glob("*/partition-*"):
        run("verify", "--store", store)


def test_a_store_that_is_spread_and_joined_again_shows_the_same(broker, topic, nodes, serve, history):
    write("c.toml", AT_MERCHANT)
    citing = [charge(f"like{i}", 68, card=f"like{i}", merchant="kiosk", label="") for i in range(6)]
    for file in (write_rows("breach.csv", breach_at_cafe(shares_customers=False) + citing), history):
        run("replay", file, "--store", "whole", "--config", "c.toml", env=NODE_KEYS)
    flags = ("--config", "c.toml")
    words = ("--kafka", broker, "--topic", topic, "--partitions", 4, *flags)
    assert "--out" in refused("seed", "--store", "whole", *words, env=NODE_KEYS)
    assert "4 partitions" in run("seed", "--store", "whole", "--out", "0,3", *words, env=NODE_KEYS)
    Path("1,2").mkdir()
    for name in ("partition-1", "partition-2"):
        Path("0,3", name).rename(Path("1,2", name))
    lone = serve("--config", "c.toml", store="whole", env=NODE_KEYS)
    cluster = nodes("0,3", "1,2", flags=flags)

    requests = charges_in(history)
    alerts = pages(lone, "/v1/alerts?limit=3", "alerts")
    assert len(alerts) > 6 and lone.ok("/v1/breaches")["breaches"] and lone.ok("/v1/charges/like0")["similar_frauds"]
    for server in cluster:
        assert pages(server, "/v1/alerts?limit=3", "alerts") == alerts
        for path in ("/v1/alerts?order=time&min_amount=50&limit=20", "/v1/scores?days=9", "/v1/breaches"):
            assert server.ok(path) == lone.ok(path)
        for request, more in product(requests[::2000] + citing, ("", "/context")):
            path = f"/v1/charges/{request['id']}{more}"
            assert server.ok(path) == lone.ok(path)
        for request in requests[::2000]:
            similar = [each.ok(f"/v1/charges/{request['id']}/similar?limit=5")["charges"] for each in (server, lone)]
            # Each partition looks as far as one machine does, so together they may find nearer ones.
            assert all(own["similarity"] >= other["similarity"] for own, other in zip(*similar, strict=True))
            asked = ("/v1/cards/charges?limit=90", "charges", {"card": request["card"]})
            assert pages(server, *asked) == pages(lone, *asked)
            assert server.score(request) == lone.score(request)
        assert server.call("/v1/charges/nobody").status == 404
    for i, request in enumerate(requests[-4:]):
        new = request | {"id": f"new{i}"}
        assert cluster[0].score(new)["precedents"] == lone.score(new)["precedents"]
        eventually(lambda: not any(server.metric("shared_changes_unforwarded") for server in cluster))
        own, other = (each.ok(f"/v1/charges/new{i}") for each in (cluster[1], lone))
        assert own["counters"] == other["counters"] and own["signals"].keys() == other["signals"].keys()

    learned = lone.ok("/v1/status")["charges"]
    for server in (lone, *cluster):
        assert server.stop() == 0
    assert "partition-1 is missing" in refused("detach", "--store", "0,3", "--out", "joined")
    assert "one partition" in refused("detach", "--store", "0,3/partition-0")
    shutil.copytree("1,2", "0,3", dirs_exist_ok=True)
    assert "ordinary store" in run("detach", "--store", "0,3", "--out", "joined")
    run("verify", "--store", "joined")
    joined, whole = (run("export", "--store", store).splitlines() for store in ("joined", "whole"))
    assert len(joined) == len(whole) and all(row.startswith("new") for row in set(joined) ^ set(whole))
    assert serve("--config", "c.toml", store="joined", env=NODE_KEYS).ok("/v1/status")["charges"] == learned


def test_what_is_seen_across_cards_reaches_every_partition(nodes):
    first, second, _ = cluster = nodes(*"012", partitions=3, flags=("--config", write("c.toml", AT_MERCHANT)))
    first.score_all(on_each_card("a"))
    heard_of(cluster, 24)
    for i, request in enumerate(on_each_card("b", 1)[:8]):
        second.score(request)
        assert first.ok(f"/v1/charges/b{i}")["counters"] == {"n": 25 + i}
        heard_of(cluster, 25 + i)

    # A new counter is filled from every partition's charges, and a list holds everywhere once it is answered.
    second.ok("/v1/rules/replace", {"text": AT_MERCHANT.replace("90d", "60d") + BLOCKED})
    second.ok("/v1/lists/bad/add", {"entries": [{"value": "casino"}]})
    assert {answer["decision"] for answer in first.score_all(on_each_card("c", 2, merchant="casino"))} == {"decline"}
    eventually(lambda: not any(server.ok("/v1/rules")["counters_filling"] for server in cluster))
    for i, request in enumerate(on_each_card("d", 3)[:8]):
        heard_of(cluster, 56 + i)
        first.score(request)
        assert second.ok(f"/v1/charges/d{i}")["counters"] == {"n": 33 + i}


def test_a_fraud_is_cited_in_other_partitions_until_its_card_is_erased(nodes):
    config = write("c.toml", '[server]\npurge_interval = "100ms"')
    first, second = nodes("0,1", "2,3", flags=("--config", config))
    first.score_all(habits(CARDS[0]))
    odd = {"amount": 2900, "merchant": "night bazaar", "category": "5944"}
    first.score(charge("the-marked-fraud", 45, card=CARDS[0], **odd))
    second.ok("/v1/labels", {"id": "the-marked-fraud", "label": "fraud"})
    tries, untried = ([charge(f"{name}{i}", 46, card=f"{name}{i}", **odd) for i in range(24)] for name in "xy")

    def citing():
        return [[each.get("id") for each in second.dry_run(request)["similar_frauds"]] for request in untried]

    eventually(lambda: citing() == [["the-marked-fraud"]] * len(tries))
    second.score_all(tries)
    for request in tries[:8]:
        [cited] = first.ok(f"/v1/charges/{request['id']}/context")["similar_frauds"]
        assert cited["charge"]["merchant"] == "night bazaar" and cited["label"] == "fraud"

    assert second.ok("/v1/cards/erase", {"card": CARDS[0]}) == {"erased_charges": 41}
    assert citing() == [[]] * len(tries)
    for request in tries[:8]:
        assert first.ok(f"/v1/charges/{request['id']}")["similar_frauds"] == [{"erased": True}]
    assert first.call("/v1/labels", {"id": "the-marked-fraud", "label": "genuine"}).status == 404
    eventually(lambda: not files_hold("0,1", "the-marked-fraud") and not files_hold("2,3", "the-marked-fraud"))


def test_a_replacement_card_has_its_past_whatever_its_partition(nodes):
    first, second = nodes("0,1", "2,3")
    for card in CARDS[:8]:
        first.score_all(habits(card, f"{card}-"))
        second.ok("/v1/cards/reissue", {"card": card, "new_card": f"new-{card}"})
    assert first.call("/v1/cards/reissue", {"card": CARDS[0], "new_card": CARDS[1]}).status == 409
    for day, server in enumerate((first, second, first), 41):
        answers = server.score_all([charge(f"{day}{card}", day, card=f"new-{card}") for card in CARDS[:8]])
        assert {answer["baseline"] for answer in answers} == {"card"}
    for card in CARDS[:8]:
        assert len(second.ok("/v1/cards/charges", {"card": f"new-{card}"})["charges"]) == 43
        assert second.ok("/v1/cards/erase", {"card": f"new-{card}"}) == {"erased_charges": 43}
        assert first.dry_run(charge("again", 50, card=f"new-{card}"))["precedents"] == []


def test_changes_to_one_card_at_once_leave_every_partition_alike(nodes):
    rules = BLOCKED.replace('"merchant"', '"card"')
    cluster = nodes(*"012", partitions=3, flags=("--config", write("c.toml", rules)))
    cluster[0].score_all(on_each_card("a"))
    calls = []
    for card in CARDS[:6]:
        calls += [("reissue", {"card": card, "new_card": card + "b"})]
        calls += [("reissue", {"card": card + "b", "new_card": card + "c"})]
    for card in CARDS[6:12]:
        calls += [("reissue", {"card": card, "new_card": card + "b"}), ("erase", {"card": card})]
    calls = [(f"/v1/cards/{name}", body) for name, body in calls]
    for card in CARDS[12:]:
        calls += [("/v1/lists/bad/add", {"entries": [{"value": card}]}), ("/v1/cards/erase", {"card": card})]
    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(lambda call, server: server.call(*call).status, calls, cycle(cluster)))
    assert set(statuses) <= {200, 409}
    assert all(server.ok("/v1/lists") == cluster[0].ok("/v1/lists") for server in cluster)
    # Whichever came first, a card and its replacement share a past or they do not, and each can be erased.
    for card in CARDS[:12]:
        names = (card, card + "b", card + "c")
        for server, name in zip(cluster, names, strict=True):
            server.score(charge(f"later-{name}", 2, card=name))
        for server, name in zip(cluster, names, strict=True):
            held = server.ok("/v1/cards/charges", {"card": name})["charges"]
            assert server.ok("/v1/cards/erase", {"card": name}) == {"erased_charges": len(held)}
            assert server.call(f"/v1/charges/later-{name}").status == 404


def test_a_batch_keeps_the_order_of_a_card_and_its_replacement(nodes):
    first, _ = nodes("0,1", "2,3", flags=("--config", write("c.toml", AT_MERCHANT.replace("merchant", "card"))))
    first.score_all(on_each_card("a"))
    for card in CARDS[:6]:
        first.ok("/v1/cards/reissue", {"card": card, "new_card": "new" + card})
        first.score_all([charge(f"b{card}", 1, card="new" + card), charge(f"c{card}", 2, card=card)])
        assert [first.ok(f"/v1/charges/{name}{card}")["counters"]["n"] for name in "bc"] == [2, 3]


def test_an_erased_id_on_another_card_is_scored_by_that_cards_past(nodes):
    first, second = nodes("0,1", "2,3")
    first.score_all([each for card in CARDS[:7] for each in habits(card, f"{card}-")])
    second.ok("/v1/cards/erase", {"card": CARDS[0]})
    for card in CARDS[1:7]:
        assert first.score(charge(f"{CARDS[0]}-3", 41, card=card))["precedents"][0]["id"].startswith(card)
    assert first.call(f"/v1/charges/{CARDS[0]}-3").status == 404


def test_the_home_currency_is_found_from_every_partitions_charges(nodes):
    config = write("c.toml", AT_MERCHANT + 'measure = "sum"\nof = "amount"')
    cluster = nodes(*"012", partitions=3, flags=("--config", config))
    for number, card in enumerate(CARDS[:6]):
        currency = "JPY" if number else "USD"
        cluster[0].score(charge(card, number, 100, card, currency=currency, merchant=card))
        heard_of(cluster, number + 1)
        assert (cluster[0].ok(f"/v1/charges/{card}")["counters"]["n"] < 2) == (currency == "JPY")


def test_a_copy_that_is_behind_is_not_joined(nodes):
    first, second = nodes("0", "1", partitions=2)
    assert second.stop() == 0
    shutil.copytree("1", "gathered")
    [second] = nodes("1", partitions=2)
    first.score_all(on_each_card("a"))
    heard_of([first], 24)
    assert first.stop() == 0
    shutil.copytree("0", "gathered", dirs_exist_ok=True)
    assert "partition-1 is behind" in refused("detach", "--store", "gathered", "--out", "joined")


def test_an_id_belongs_to_one_charge_and_a_label_waits_for_it_in_any_partition(broker, topic, nodes):
    config = write("c.toml", f'[kafka]\nanswers_topic = "{topic}.out"')
    first, second, _ = cluster = nodes(*"012", partitions=3, flags=("--config", config))
    labels = [{"id": f"a{i}", "label": "fraud"} for i in range(24)]
    assert all(each["waiting"] for each in first.ok("/v1/labels/batch", {"labels": labels})["results"])
    assert len(second.ok("/v1/waiting")["waiting"]) == 24
    second.score_all(on_each_card("a"))
    assert {first.ok(f"/v1/charges/a{i}")["label"] for i in range(24)} == {"fraud"}
    heard_of(cluster, 24)
    assert first.ok("/v1/waiting")["waiting"] == second.ok("/v1/waiting")["waiting"] == []
    assert {first.call("/v1/score", charge("a0", card=card)).status for card in CARDS[1:]} == {409}
    twice = first.score_all([charge("same", 1, card=card) for card in CARDS])
    assert ["problem" in answer for answer in twice] == [False] + [True] * 23

    answers = eventually(lambda: len(found := published(broker, f"{topic}.out")) >= 49 and found)
    assert Counter(each["type"] for each in answers) == {"decision": 25, "label": 24}
    assert {each["partition"] for each in answers} == {0, 1, 2}


def test_changes_of_rules_on_two_nodes_at_once_each_get_a_version(nodes):
    cluster = nodes("0,1", "2,3")

    def replace(i):
        return cluster[i % 2].ok("/v1/rules/replace", {"text": RULE.replace("7995", str(7000 + i))})["rules_version"]

    with ThreadPoolExecutor(4) as pool:
        versions = list(pool.map(replace, range(8)))
    assert sorted(versions) == list(range(1, 9))
    answers = cluster[1].score_all(on_each_card("a", category=str(7000 + versions.index(8))))
    assert {answer["decision"] for answer in answers} == {"decline"}


def test_a_webhook_is_answered_by_a_node_without_its_card(nodes):
    config = write("c.toml", f"[stripe]\n{ON}{RULE}")
    cluster = nodes("0", "1", partitions=2, flags=("--config", config), env=ENV | NODE_KEYS)
    for server in cluster:
        assert to_stripe(server, stripe_event(mcc="7995")).body == {"approved": False}
        assert to_stripe(server, stripe_event("evt_2", 100)).body == {"approved": True}
        assert not server.events("webhook_fallback")
    heard_of(cluster, 2)


@pytest.mark.concurrent
def test_a_killed_node_loses_nothing_and_each_change_is_shared_once(nodes):
    holds = ("0,1", "1,2", "0,2")
    cluster = nodes(*holds, partitions=3)
    numbers, answers = count(), {}

    def sender(client):
        def send():
            i = next(numbers)
            request = charge(f"c{i}", i / 100, 5 + i % 90, card=CARDS[i % 24])
            answers[i] = (request, client.score(request))

        return send

    with Load([sender(RetryingClient(cluster, first)) for first in range(3)], 150) as load:
        for index, hold in enumerate(holds):
            load.wait_for(20)
            cluster[index].kill()
            load.wait_for(20)
            if index == 1:
                shutil.rmtree(hold)
            [cluster[index]] = nodes(hold, partitions=3)
    requests, given = map(list, zip(*answers.values(), strict=True))
    heard_of(cluster, len(answers))
    for server in cluster:
        assert server.score_all(requests) == given
        eventually(lambda server=server: server.metric("shared_changes_unforwarded") == 0)


def test_a_partition_that_no_node_holds_stops_only_its_own_cards(nodes):
    flags = ("--config", write("c.toml", '[kafka]\ntimeout = "1s"'))
    first, second = nodes("0", "1", partitions=2, flags=flags)
    first.score_all(on_each_card("a"))
    assert second.stop() == 0
    with ThreadPoolExecutor(24) as pool:
        statuses = list(pool.map(lambda request: first.call("/v1/score", request).status, on_each_card("b", 1)))
    assert set(statuses) == {200, 503} and is_ready(first) and first.metric("log_silent_partitions") == 1
    here, there = statuses.index(200), statuses.index(503)
    assert first.ok(f"/v1/charges/a{here}") and first.ok("/v1/labels", {"id": f"a{here}", "label": "fraud"})
    # None of these could be answered truly.
    for path, body in (
        (f"/v1/charges/a{there}", None),
        ("/v1/alerts", None),
        ("/v1/labels", {"id": "unknown", "label": "fraud"}),
        ("/v1/cards/erase", {"card": CARDS[here]}),
    ):
        assert first.call(path, body).status == 503
    [second] = nodes("1", partitions=2, flags=flags)
    assert second.score(on_each_card("b", 1)[there]) == first.score(on_each_card("b", 1)[there])


def test_a_node_with_the_wrong_partitions_is_refused(broker, topic, nodes):
    def refusal(store, *flags, topic=topic):
        words = ("--kafka", broker, "--topic", topic, "--listen", "127.0.0.1:0")
        return refused("serve", "--store", store, *words, *flags, env=NODE_KEYS)

    assert nodes("0,1", "2,3")[0].stop() == 0
    assert describe_topic(broker, topic).partitions == describe_topic(broker, topic + ".replies").partitions == 4
    assert "--partitions" in refusal("x") and "--partitions" in refusal("y", "--partitions", 2)
    assert "has 4 partitions" in refusal("z", "--partitions", 5)
    assert "has a cluster's partitions" in refusal("0,1")
    assert "no erasure would reach it" in refusal("0,1", "--partitions", 4, "--hold", 0)
    assert "precedent seed" in refusal("x", "--partitions", 4)
    for hold in ("4", "1-", "one", ",", "-1"):
        assert "--hold" in refusal("w", "--partitions", 4, "--hold", hold)
    Path("0,1/partition-1").rename("0,1/partition-2")
    assert "a replica of partition 1" in refusal("0,1", "--partitions", 4, "--hold", "0,2")
    assert "is a replica" in refused("erase", "--store", "0,1/partition-0", stdin=b"x\n", env=NODE_KEYS)
    create_topic(broker, f"{topic}2.replies", {"retention.ms": -1}, partitions=2)
    assert "erased card's events" in refusal("v", "--partitions", 2, "--hold", 0, topic=f"{topic}2")


def test_a_store_of_an_old_format_is_partitioned_only_on_request(broker, topic, nodes):
    env = NODE_KEYS | KEY
    shutil.copytree(FORMATS / "split-v2/store", "old")
    words = ("seed", "--store", "old", "--kafka", broker, "--topic", topic, "--partitions", 2, "--out", "new")
    assert "odd spelling" in refused(*words, env=env)
    run(*words, "--forget-spellings", "--snapshots", "shared", env=env)
    server, _ = nodes("0", "1", partitions=2, flags=("--snapshots", "shared"), env=env)
    for row in rows(run("export", "--store", "old"))[::10]:
        assert server.ok(f"/v1/charges/{row['id']}")["id"] == row["id"]


def test_a_replay_scores_as_partitions_would(history, model):
    whole, spread = (rows(run("replay", history, "--model", model, "--partitions", count)) for count in (1, 4))
    assert [row["id"] for row in spread] == [row["id"] for row in whole] and spread != whole
    assert (
        sum(one["decision"] != other["decision"] for one, other in zip(whole, spread, strict=True)) < len(whole) / 100
    )
    assert "--store" in refused("replay", history, "--partitions", 2, "--store", "s")
