"""Counters, conditions, lists, challenges and versions of the rules."""

import json
import re

import pytest
from support import (
    ANALYST,
    CARD,
    ROOT,
    SCORING,
    charge,
    eventually,
    files_hold,
    habits,
    refused,
    rows,
    run,
    write,
    write_rows,
)

EXAMPLES = ROOT / "config/examples/rules.toml"
MINUTE = 1 / 1440
COUNTER = '[[counter]]\nname = "n"\nby = "card"\nwindow = "90d"\n'


def rule(when, decision="decline", name="r", more=""):
    return f'[[rule]]\nname = "{name}"\ndecision = "{decision}"\nwhen = {{ {when} }}\n{more}\n'


def add(server, name, *entries):
    return server.ok(f"/v1/lists/{name}/add", {"entries": entries}, key=ANALYST)


def ruling(answer):
    return answer["decision"], answer.get("rule")


@pytest.fixture
def server(serve):
    started = serve("--config", EXAMPLES)
    started.score_all(habits())
    return started


def test_the_examples_count_attempts_cards_and_mismatches(server):
    tries = server.score_all(
        [charge(f"a{i}", 50 + i * 2 * MINUTE, 0, "a") for i in range(7)] + [charge("a7", 50 + 12 * MINUTE, 0, "a")]
    )
    assert [answer.get("rule") == "too many attempts" for answer in tries] == [False] * 7 + [True]
    assert "attempts is 6" in tries[-1]["reasons"]

    shared = server.score_all([charge(f"d{i}", 51, card=f"c{i}", attributes={"device": "p1"}) for i in range(4)])
    assert [answer.get("rule") for answer in shared] == [None] * 3 + ["device on many cards"]

    checks = [(0, "mismatch"), (30, "match"), (61, "mismatch"), (62, "mismatch")]
    guesses = server.score_all(
        [charge(f"g{at}", 52 + at * MINUTE, card="g", attributes={"cvv_check": cvv}) for at, cvv in checks]
    )
    assert [answer.get("rule") == "guessing the security code" for answer in guesses] == [False] * 3 + [True]


def test_the_examples_block_merchants_and_a_bin_at_one(server):
    listed = write_rows("m.csv", [{"Merchant": f"Shop-{i}", "Note": "ring"} for i in range(5000)], delimiter=";")
    flags = ("--list", "blocked_merchants", "--url", server.url)
    assert run("send", listed, *flags, env={"PRECEDENT_KEY": ANALYST}) == "Entries added: 5,000.\n"
    assert "added: 2." in run(
        "send", EXAMPLES.with_name("blocked_merchants.csv"), *flags, env={"PRECEDENT_KEY": ANALYST}
    )
    assert ruling(server.score(charge("1", 41, merchant="shop-4999"))) == ("decline", "blocked merchant")
    entry = server.ok("/v1/lists/blocked_merchants/find", {"value": "SHOP-7"})
    assert (entry["by"], entry["note"]) == ("desk-1", "ring")
    first = server.ok("/v1/lists/blocked_merchants?limit=3000")
    rest = server.ok(f"/v1/lists/blocked_merchants?limit=3000&cursor={first['cursor']}")
    assert len({entry["value"]["merchant"] for entry in first["entries"] + rest["entries"]}) == 5002
    assert server.ok("/v1/lists/blocked_merchants/remove", {"entries": [{"value": "shop-4999"}]})["removed"] == 1
    assert "rule" not in server.score(charge("2", 42, card="b", merchant="shop-4999"))

    add(server, "stopped_bins", {"value": {"bin": "411111.0", "merchant": "grocer"}})
    pairs = [("411111", "grocer"), ("411111", "cafe"), ("555555", "grocer")]
    tried = [server.dry_run(charge("x", 43, card="c", merchant=shop, attributes={"bin": bin})) for bin, shop in pairs]
    assert [answer["decision"] for answer in tried] == ["decline", "approve", "approve"]
    assert server.call("/v1/lists/travelling/add", {"entries": []}, SCORING).status == 403


def test_a_card_travels_until_its_last_day_and_leaves_lists_when_it_is_erased(server):
    add(server, "travelling", {"value": "4111 1111 1111 1111", "expires": "2025-02-14", "note": "sabbatical in Osaka"})
    abroad = {"amount": 9000, "merchant": "inn", "country": "JP", "online": False}
    assert ruling(server.dry_run(charge("x", time="2025-02-14T23:59:59Z", **abroad))) == ("approve", "travelling")
    assert server.dry_run(charge("x", time="2025-02-15T00:00:00Z", **abroad))["decision"] != "approve"
    assert server.ok("/v1/lists/travelling")["entries"][0]["value"] == {"card": None}
    assert server.stop() == 0
    run("salvage", "--store", "store")
    assert not files_hold("store", CARD) and files_hold("store", "sabbatical")
    run("erase", "--store", "store", stdin=CARD.encode())
    assert not files_hold("store", "sabbatical")
    run("verify", "--store", "store")


def test_confirmed_fraud_blocks_a_card_for_good_but_not_its_replacement(server):
    blocked = ("decline", "fraud confirmed on the card")
    server.ok("/v1/labels", {"id": "h0", "label": "fraud"})
    assert ruling(server.score(charge("later", 200))) == blocked
    server.ok("/v1/cards/reissue", {"card": CARD, "new_card": "new"})
    server.score(charge("thief", 201))
    server.ok("/v1/labels", {"id": "thief", "label": "fraud"})
    assert ruling(server.score(charge("own", 220, card="new"))) == ("approve", None)
    assert ruling(server.dry_run(charge("x", 221))) == blocked
    for label, decision in (("fraud", "decline"), ("unknown", "approve")):
        server.ok("/v1/labels", {"id": "own", "label": label})
        assert server.dry_run(charge("x", 222, card="new"))["decision"] == decision


def test_a_busy_card_does_not_outrun_its_block(serve):
    config = "[memory]\nmax_charges = 64\n" + rule("confirmed_frauds = { at_least = 1 }")
    server = serve("--config", write("c.toml", config))
    server.score(charge("stolen"))
    server.ok("/v1/labels", {"id": "stolen", "label": "fraud"})
    later = [charge(str(i), i / 10) for i in range(1, 400)]
    assert {server.score(request)["decision"] for request in later} == {"decline"}


def test_what_a_full_memory_forgets_does_not_depend_on_batches(serve):
    config = write("c.toml", "[memory]\nmax_charges = 64\n" + rule("confirmed_frauds = { at_least = 20 }"))
    servers = [serve("--config", config, store=name) for name in "ab"]
    requests = [charge(str(i), i / 10) for i in range(200)]
    for server in servers:
        server.score_all(requests[:30])
        server.ok("/v1/labels/batch", {"labels": [{"id": str(i), "label": "fraud"} for i in range(30)]})
    one_by_one = [servers[0].score(request)["decision"] for request in requests[30:]]
    assert {"approve", "decline"} <= set(one_by_one)
    assert [answer["decision"] for answer in servers[1].score_all(requests[30:])] == one_by_one


@pytest.mark.parametrize("answer, label, retry", [("confirmed", "genuine", "approve"), ("denied", "fraud", "decline")])
def test_a_challenge_asks_the_cardholder(server, answer, label, retry):
    odd = {"amount": 900, "merchant": "jeweller", "category": "5944"}
    assert ruling(server.score(charge("first", 41, **odd))) == ("challenge", "ask the cardholder")
    assert server.dry_run(charge("x", 41 + MINUTE, **odd))["decision"] != "approve"
    assert server.ok("/v1/alerts?decision=challenge")["alerts"][0]["charge"]["id"] == "first"
    server.ok("/v1/outcomes", {"id": "first", "outcome": answer}, key=SCORING)
    assert server.ok("/v1/charges/first")["label"] == label
    assert server.score(charge("retry", 41 + 2 * MINUTE, **odd))["decision"] == retry


def test_one_confirmation_lets_one_like_charge_through(serve):
    server = serve("--config", write("c.toml", rule("amount = { at_least = 100 }", "challenge")))
    server.score(charge("first", 1, 200))
    server.ok("/v1/outcomes", {"id": "first", "outcome": "confirmed"})
    unlike = [charge("x", 1.01, 300), charge("x", 1.01, 200, merchant="other"), charge("x", 2.1, 200)]
    assert {server.dry_run(other)["decision"] for other in unlike} == {"challenge"}
    assert [server.score(charge(id, 1.01, 200))["decision"] for id in "ab"] == ["approve", "challenge"]


def test_a_rule_in_shadow_is_recorded_and_decides_nothing(server):
    name = "large day, at night or online"
    server.score_all([charge("1", 41.1, 490, "s"), charge("2", 41.5, 510, "s")])
    assert server.score(charge("3", 41.99, 10, "s")).get("rule") != name
    stored = server.ok("/v1/charges/3")
    assert name in stored["rules_matched"] and stored["counters"]["spent_today"] == 1010
    metrics = server.ok("/metrics")
    assert f'rule_matches_total{{rule="{name}"}} 1' in metrics and f'rule_decisions_total{{rule="{name}"}} 0' in metrics


def decisions(config, *requests):
    table = write_rows("f.csv", requests)
    return [row["decision"] for row in rows(run("replay", table, "--config", write("c.toml", config)))]


@pytest.mark.parametrize(
    "when, more, hits",
    [
        ('any = [{ country = "USA" }, { amount = { above = 50 } }]', "", "a c"),
        ('all = [{ amount = { at_most = 50 } }, { not = { country = "US" } }]', "", "b"),
        ('country = { not = "US" }', "", "c"),
        ("hour = { at_least = 22, below = 6 }", "", "a"),
        ('weekday = ["Thursday", "friday"]', "", "b c"),
        ("time = { from = 2025-01-02, before = 2025-01-03T12:00:00Z }", "", "b"),
        ('signals = { "merchant.cards_30d" = { at_least = 2 } }', "", "b c"),
        ("amount = { above = 0 }", "expires = 2025-01-02", "a b"),
        ("amount = { above = 0 }", "shadow = true", ""),
    ],
)
def test_conditions(when, more, hits):
    three = [
        charge("a", 0, 10, "1", country="US"),
        charge("b", 1.5, 50, "2", country=""),
        charge("c", 2.5, 51, "3", country="FR"),
    ]
    decided = decisions(rule(when, more=more), *three)
    assert [id for id, decision in zip("abc", decided, strict=True) if decision == "decline"] == hits.split()


def test_a_review_does_not_weaken_a_decline_unless_it_says_so(history, model):
    declining = json.loads(model.read_text())
    declining["thresholds"] |= {"decline": 25, "from_labels": True}
    model = write("m.json", json.dumps(declining))
    everything = "amount = { above = 0 }"

    def declines(config):
        return run("replay", history, "--model", model, "--config", write("c.toml", config)).count(",decline,")

    assert declines(rule(everything, "review")) == declines("") > 0
    # A challenged charge does not vouch, which changes later scores, so each is compared with its own decision.
    for more, loosens in (("", False), ("weakens_decline = true", True)):
        config = write("c.toml", rule(everything, "challenge", more=more))
        figures = json.loads(run("backtest", history, "--model", model, "--config", config, "--summary", "-"))
        assert (figures["rules"][0]["made_looser"]["charges"] > 0) == loosens
        assert (declines(rule(everything, "challenge", more=more)) == 0) == loosens
    assert (
        declines(rule(everything, "review", more="weakens_decline = true"))
        == declines(rule(everything, "approve"))
        == 0
    )
    orders = {
        ("review", "decline"): "decline",
        ("review", "approve", "decline"): "review",
        ("approve", "decline"): "approve",
    }
    for order, decided in orders.items():
        assert decisions("".join(rule(everything, each, each) for each in order), charge("1")) == [decided]


@pytest.mark.parametrize(
    "config, cause",
    [
        (COUNTER + rule("counters = { m = { above = 1 } }"), 'Did you mean "n"'),
        (COUNTER + rule("counters = { n = 3 }"), "takes bounds"),
        (COUNTER.replace("90d", "91d"), "c.toml:4: counter.window"),
        (COUNTER + 'measure = "sum"', "counter.of"),
        (COUNTER + "where = { score = { above = 1 } }", "where.score: is not a setting"),
        (rule("lists = { vip = true }"), "[[list]]"),
        (rule("signals = { novelity = { above = 1 } }"), '"novelty"'),
        (rule("not = { " * 9 + "online = true" + " }" * 9), "nested"),
        (rule("any = []"), "list of conditions"),
        (rule("amount = { at_least = 500, below = 5 }"), "amount.below: leaves no value"),
        (rule("online = true", more='expires = "20301231"'), "must be a date"),
        (rule("online = true", more='expires = "soon"'), "must be a date"),
    ],
)
def test_a_bad_rule_is_refused_by_its_place(config, cause):
    assert cause in refused("replay", write_rows("f.csv", [charge("1")]), "--config", write("c.toml", config))


@pytest.mark.concurrent
def test_a_new_counter_fills_while_the_service_answers(serve, history):
    run("replay", history, "--store", "store", "--out", "s.csv")
    server = serve()
    server.score_all(habits(time="2025-03-30T00:00:00Z", attributes={"ip": "10.1.2.3"}))
    counter = COUNTER + 'where = { attributes = { ip = "10.1.2.3" } }\n'
    loaded = server.ok("/v1/rules/replace", {"text": counter + rule("not = { counters = { n = { above = 39 } } }")})
    assert loaded["counters_filling"] == ["n"]

    def is_on():
        assert "rule" not in server.dry_run(charge("x", 95))
        return not server.ok("/v1/rules")["counters_filling"]

    eventually(is_on)
    assert server.ok("/v1/audit")["entries"][0]["action"] == "counter_on"
    server.score(charge("next", 95))
    assert server.ok("/v1/charges/next")["counters"] == {"n": 40}
    assert not files_hold("store", "10.1.2.3")


def test_a_counter_is_said_to_be_filling_from_the_start_until_it_has_a_value(serve, history):
    run("replay", history, "--store", "store", "--out", "s.csv")
    server = serve("--config", write("c.toml", COUNTER + rule("counters = { n = { above = 0 } }")))
    eventually(lambda: not server.ok("/v1/rules")["counters_filling"])
    assert server.dry_run(charge("x", 95))["decision"] == "decline"


def test_rules_have_versions_and_a_way_back_that_outlasts_a_restart(serve):
    config = write("c.toml", rule("amount = { above = 100 }"))
    server = serve("--config", config)
    write(config, rule("amount = { above = 10 }") + rule(f'attributes = {{ memo = "{CARD}" }}', name=f"s {CARD}"))
    assert server.ok("/v1/reload", b"")["rules_version"] == 2
    entry = server.ok("/v1/audit")["entries"][0]
    detail = json.loads(entry["detail"])
    changed, added = detail["difference"]
    assert (entry["by"], added["after"]["name"][:3]) == ("admin", "s *")
    assert (changed["before"]["when"], changed["after"]["when"]) == (
        {"amount": {"above": 100}},
        {"amount": {"above": 10}},
    )
    assert server.dry_run(charge("x"))["decision"] == "decline" and not files_hold("store", CARD)

    _, path, body = detail["way_back"].split(" ", 2)
    assert server.call(path, body.encode(), ANALYST).status == 403
    assert server.ok(path, body.encode())["rules_version"] == 3
    assert server.call("/v1/rules/replace", {"text": "[[rule]]\nname = 1"}).status == 422
    assert server.call(path, {"version": 9}).status == 404
    assert server.ok("/v1/reload", b"")["rules_version"] == 3
    server.kill()
    server = serve("--config", config)
    assert server.dry_run(charge("x"))["decision"] == "approve"
    write(config, rule("amount = { above = 20 }"))
    server.ok("/v1/reload", b"")
    assert server.dry_run(charge("x"))["decision"] == "decline"
    assert [version["version"] for version in server.ok("/v1/rules/versions")["versions"]] == [4, 3, 2, 1]


def test_a_sum_is_in_one_currency_though_the_home_currency_changes(serve):
    server = serve("--config", write("c.toml", COUNTER + 'measure = "sum"\nof = "amount"'))
    server.score(charge("yen", 0, 15000, currency="JPY"))
    server.score_all(habits("other", currency="USD"))
    for id in ("a", "b"):
        server.score(charge(id, 41, 10, currency="USD"))
    first, second = (server.ok(f"/v1/charges/{id}")["counters"]["n"] for id in ("a", "b"))
    assert 80 < first < 160 and second == pytest.approx(first + 10, abs=1e-9)


def test_a_start_without_a_configuration_keeps_the_rules(serve):
    server = serve("--config", write("c.toml", rule("amount = { above = 100 }")))
    server.ok("/v1/rules/replace", {"text": rule("amount = { above = 10 }")})
    for flags in ((), ("--config", "c.toml")):
        assert server.stop() == 0
        server = serve(*flags)
        assert server.dry_run(charge("x"))["decision"] == "decline"


def test_an_expiry_that_could_be_misread_is_refused(server):
    assert server.call("/v1/lists/travelling/add", {"entries": [{"value": "c", "expires": 30}]}).status == 422
    flags = ("--list", "travelling", "--url", server.url)
    listed = write("l.csv", "Card,Expiry\nc,2030-01-01\n")
    assert 'column "Expiry"' in refused("send", listed, *flags, env={"PRECEDENT_KEY": ANALYST})


def test_a_counter_reaches_the_model():
    """Fraud here is any charge that follows two of one plan on its card within 20 days, which no other signal sees."""
    table, plans = [], {}
    for i in range(9000):
        card, day, plan = i * 7 % 150, i // 100, "x" if i * i % 23 < 3 else "y"
        if plan == "x":
            plans.setdefault(card, []).append(day)
        fraud = plan == "x" and sum(day - other < 20 for other in plans[card]) > 3
        table.append(charge(i, day, card=f"c{card}", plan=plan, label=int(fraud)))
    counter = COUNTER.replace("90d", "20d") + 'where = { attributes = { plan = "x" } }\n'
    run("calibrate", write_rows("f.csv", table), "--config", write("c.toml", counter), "--out", "m.json")
    scored = run(
        "replay", "f.csv", "--model", "m.json", "--config", write("d.toml", counter.replace('"n"', '"renamed"'))
    )
    assert re.search(r"renamed is \d", scored)
    assert 'counter "n"' in refused("replay", "f.csv", "--model", "m.json", "--config", write("e.toml", COUNTER))
