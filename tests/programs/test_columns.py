"""Every column counts, keys are remembered across cards, and breaches are found."""

import json
from pathlib import Path

import pytest
from support import ANALYST, ANSWER_KEY, charge, files_hold, refused, rows, run, scores, write, write_rows

pytestmark = pytest.mark.release_only
RENAMED = {"device": "fingerprint", "entry_mode": "pos_mode", "cvv_check": "cvc_result", "network_score": "risk_score"}


def alerts_in(table, *flags):
    return [row["decision"] != "approve" for row in rows(run("replay", write_rows("t.csv", table), *flags))]


def unlabelled(table):
    return [{name: value for name, value in row.items() if name not in ANSWER_KEY} for row in table]


def share(table, alerts, **wanted):
    chosen = [alert for row, alert in zip(table, alerts, strict=True) if wanted.items() <= row.items()]
    return sum(chosen) / len(chosen)


def test_without_labels_planted_incidents_teach_it_attacks_that_it_never_saw(feed, planted_model):
    table = rows(feed.read_text())
    alerts = alerts_in(unlabelled(table), "--model", planted_model)
    assert share(table, alerts, fraud="0") < 0.015
    assert share(table, alerts, scenario="device_ring") > 0.7


def test_the_built_in_model_sees_across_cards_and_only_adds_to_the_formula(feed):
    table = unlabelled(rows(feed.read_text()))
    key = rows(feed.read_text())
    alerts = alerts_in(table)
    without_devices = alerts_in([row | {"device": ""} for row in table])
    assert share(key, alerts, fraud="0") < 0.02
    for scenario in ("device_ring", "slow_ramp"):
        assert share(key, alerts, scenario=scenario) > 0.4 > share(key, without_devices, scenario=scenario), scenario


def test_a_portable_model_keeps_nothing_of_its_history_but_trees(feed):
    run("calibrate", feed, "--portable", "--out", "m.json")
    model = json.loads(Path("m.json").read_text())
    read = {node[1] for node in model["fusion"]["nodes"] if len(node) > 1}
    assert "device.age" in read and not read & {"amount", "hour", "network_score.value", "merchant.cards_1d"}
    assert not model["population"]["histograms"] and model["thresholds"]["decline"] is None
    assert {column["name"] for column in model["columns"] if column["values"]} == {
        "entry_mode",
        "cvv_check",
        "three_ds",
    }


@pytest.mark.parametrize("shared", [lambda n: ("mobile", "desktop", "tablet")[n % 3], lambda n: f"till {n % 40}"])
def test_the_built_in_model_takes_no_kind_of_device_for_a_ring(feed, shared):
    table = rows(feed.read_text())
    changed = [row | {"device": row["device"] and shared(n)} for n, row in enumerate(unlabelled(table))]
    assert share(table, alerts_in(changed), fraud="0") < 0.02


def test_a_retry_is_known_after_its_attribute_is_declared_hashed(serve):
    first = serve()
    answer = first.score(charge("one", attributes={"device": "phone"}))
    assert first.stop() == 0
    second = serve("--config", write("c.toml", '[[attribute]]\nname = "device"\nhashed = true'))
    assert second.score(charge("one", attributes={"device": "phone"}))["score"] == answer["score"]
    assert second.call("/v1/score", charge("one", attributes={"device": "other"})).status == 409


@pytest.mark.parametrize("change", ["", "never seen"])
def test_a_column_that_stops_or_changes_raises_few_alerts(feed, planted_model, change):
    table = rows(feed.read_text())
    for column in ("entry_mode", "cvv_check", "network_score") + (() if change else ("device",)):
        changed = [row | {column: change} if row["time"] > "2025-04-01" else row for row in table]
        alerts = alerts_in(unlabelled(changed), "--model", planted_model)
        assert share(table, alerts, fraud="0") < 0.02 and share(table, alerts, scenario="online_spree") > 0.7, column


@pytest.mark.parametrize("calibrated", [False, True])
def test_a_column_that_begins_raises_few_alerts_and_claims_nothing_of_the_time_before(feed, planted_model, calibrated):
    table = rows(feed.read_text())
    changed = [row | {"device": ""} if row["time"] < "2025-03-15" else row for row in unlabelled(table)]
    answers = rows(run("replay", write_rows("t.csv", changed), *(["--model", planted_model] if calibrated else [])))
    for first, last in (("2025-03-15", "2025-03-18"), ("2025-03-29", "2025-04-05")):
        pairs = zip(table, answers, strict=True)
        since = [own for row, own in pairs if first < row["time"] < last and row["device"] and row["fraud"] == "0"]
        assert sum(answer["decision"] != "approve" for answer in since) < 0.03 * len(since), first
    assert not any("this device in the last 90 days" in answer["reasons"] for answer in answers)


def test_the_built_in_model_does_not_take_a_young_store_for_an_attack():
    table = [
        charge(f"c{n}", n / 9000, 5 + n * 37 % 90, card=f"card {n % 1500}", device=f"phone {n % 1500}", online="true")
        for n in range(9000)
    ]
    assert sum(alerts_in(table)) < 90


def test_init_proposes_columns_under_other_names(feed):
    table = [{RENAMED.get(name, name): value for name, value in row.items()} for row in rows(feed.read_text())]
    run("init", write_rows("renamed.csv", table), "--out", "c.toml")
    proposed = Path("c.toml").read_text()
    assert 'name = "fingerprint"\nkind = "key"\npersonal = true' in proposed
    assert 'name = "risk_score"\nkind = "number"\nhigher_is_riskier = true' in proposed
    assert 'name = "cvc_result"\nkind = "category"\nrisky = ["mismatch"]' in proposed
    assert 'name = "scenario"' not in proposed and 'name = "fraud"' not in proposed
    assert "this fingerprint was used on" in run("replay", "renamed.csv", "--config", "c.toml")


def test_attributes_are_checked_against_the_configuration_the_file_and_the_model(history, model):
    def declared(text):
        return "--config", write("c.toml", "[[attribute]]\n" + text)

    assert "kind: is needed" in refused("replay", history, *declared('name = "channel"'))
    assert "neither an attribute" in refused("replay", history, *declared('name = "label"\nkind = "key"'))
    assert "channel" in refused("replay", history, *declared('name = "channel"\nkind = "key"'))
    shown = declared('name = "device"\nkind = "shown"')
    assert 'reads "device" as a key' in refused("replay", history, "--model", model, *shown)


def test_a_column_that_is_the_card_is_not_also_the_account():
    table = [{"account": "a secret", "time": 1735689600 + 60 * n, "amount": 5} for n in range(3)]
    run("replay", write_rows("f.csv", table), "--map", "card=account", "--store", "store")
    assert "account" not in run("export", "--store", "store")


def test_a_file_whose_well_known_columns_were_not_read_before_is_not_learned_twice():
    for ids in (True, False):
        table = [charge(f"c{n}", n, device="phone") for n in range(5)]
        write_rows("f.csv", [{name: value for name, value in row.items() if ids or name != "id"} for row in table])
        flags = ["f.csv", "--store", f"store-{ids}", "--out", "s.csv"]
        run("replay", *flags, "--config", write("c.toml", "[input.columns]\ndevice = []"))
        assert "5 were already in the store" in run("replay", *flags)


def test_an_export_keeps_attributes_that_nothing_reads(serve):
    server = serve()
    server.score(charge("one", attributes={"plan": "gold"}))
    assert server.stop() == 0
    run("export", "--store", "store", "--out", "e.csv")
    assert "1 were already" in run("replay", "e.csv", "--store", "store", "--out", "s.csv")
    run("replay", "e.csv", "--store", "fresh")
    assert "gold" in run("export", "--store", "fresh")


def test_a_first_verdict_costs_no_detection(feed, planted_model):
    table = rows(feed.read_text())
    first = next(row["id"] for row in table[len(table) // 2 :] if row["label"])
    few = [row if row["id"] == first else row | {"label": "", "label_time": ""} for row in table]
    run("calibrate", write_rows("few.csv", few), "--out", "m.json")
    with_one, with_none = (alerts_in(unlabelled(table), "--model", model) for model in ("m.json", planted_model))
    assert share(table, with_one, fraud="1") > 0.9 * share(table, with_none, fraud="1")


def test_keys_survive_a_restart_and_go_with_an_erased_card(serve):
    def tried(n):
        return charge(f"c{n}", n / 1000, 1, card=f"card {n}", attributes={"device": "one script"})

    first = serve()
    first.score_all([tried(n) for n in range(12)])
    first.kill()
    second = serve()
    assert "this device was used on 13 cards in the last 24 hours" in second.dry_run(tried(12))["reasons"]
    for n in range(12):
        second.ok("/v1/cards/erase", {"card": f"card {n}"})
    assert second.dry_run(tried(12))["decision"] == "approve"
    assert second.stop() == 0
    run("erase", "--store", "store", stdin=b"nobody\n")
    assert not files_hold("store", "one script")
    run("verify", "--store", "store")


def test_the_same_scores_come_with_and_without_a_store(feed, planted_model):
    table = write_rows("part.csv", rows(feed.read_text())[:30_000])
    small = ["--config", write("c.toml", "[store]\ncache_mb = 1"), "--model", planted_model]
    assert scores(table, *small, "--store", "store") == scores(table, *small)


def test_a_breach_is_found_in_files_and_in_the_store_and_none_without_one(serve):
    feed = Path("feed.csv")
    run("simulate", "--seed", 2, "--out", feed)
    table = rows(feed.read_text())
    visits = [row for row in table if row["scenario"] == "breached_visit"]
    breached = max(visits, key=lambda row: row["time"])["merchant"]
    assert breached in run("breaches", feed, "--out", "exposed.csv", "--summary", "b.json")
    run("replay", feed, "--store", "store", "--out", "s.csv")
    by_id = {row["id"]: row for row in table}
    for found in (json.loads(Path("b.json").read_text()), serve().ok("/v1/breaches", key=ANALYST)):
        [breach] = [each for each in found["breaches"] if each["merchant"] == breached]
        exposed = [by_id[id] for id in breach["exposed"]]
        assert {row["merchant"] for row in exposed} == {breached}
        assert 0 < len({row["card"] for row in exposed}) == len(exposed) <= breach["cards"] - breach["defrauded"]
    without = write_rows("sound.csv", [row for row in table if row["scenario"] != "breach"])
    assert run("breaches", without).startswith("No merchant")
    assert "no label column" in refused("breaches", write_rows("plain.csv", unlabelled(table[:9])))


def breach_at_cafe(shares_customers):
    def visit(card, day, merchant, label=""):
        return charge(f"{card} {day} {merchant}", day + card / 1000, card=f"c{card}", merchant=merchant, label=label)

    table = [visit(card, day, f"shop {card % 9}") for card in range(600) for day in range(card % 5, 70, 5)]
    table += [visit(card, 20 + card % 5, "cafe") for card in range(40)]
    table += [visit(card, 1, "kiosk") for card in (range(30, 40) if shares_customers else [38, 39, *range(300, 308)])]
    return table + [visit(card, 40, "kiosk", "1") for card in range(25)]


@pytest.mark.parametrize("shares_customers", [True, False])
def test_frauds_at_one_shop_show_a_breach_unless_the_shop_is_a_neighbour(serve, shares_customers):
    run("replay", write_rows("f.csv", breach_at_cafe(shares_customers)), "--store", "store", "--out", "s.csv")
    assert ("cafe" in run("breaches", "f.csv")) != shares_customers
    assert ("cafe" in json.dumps(serve().ok("/v1/breaches", key=ANALYST))) != shares_customers
