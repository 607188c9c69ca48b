"""A charge's whole life, over HTTP."""

import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import (
    ANALYST,
    ANSWER_KEY,
    CARD,
    charge,
    charges_in,
    eventually,
    habits,
    rows,
    run,
    scores,
    write,
    write_rows,
)

ODD = charge("odd", 40.1, 1800, merchant="jeweller")


def test_serve_continues_a_backfill_with_replays_scores(serve, history, model, index):
    charges = charges_in(history, 3000)
    table = [{k: v for k, v in row.items() if k not in ANSWER_KEY} for row in rows(history.read_text())[:3000]]
    expected = scores(write_rows("all.csv", table), "--model", model, *index)
    run("replay", write_rows("old.csv", table[:2000]), "--model", model, "--store", "store", *index)
    server = serve("--model", model, *index)
    answers = [server.score(request) for request in charges[2000:2100]]
    assert server.stop() == 0
    answers += serve("--model", model, *index).score_all(charges[2100:])
    assert [answer["score"] for answer in answers] == expected[2000:]


@pytest.mark.concurrent
def test_a_retry_gets_the_first_answer_and_learns_nothing(serve):
    server = serve()
    server.score_all(habits())
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(server.score, [ODD] * 32))
    assert answers == [answers[0]] * 32
    assert answers[0]["decision"] == "review" and answers[0]["precedents"][0]["id"].startswith("h")
    server.kill()
    server = serve()
    assert server.score(ODD | {"amount": "1800.00"}) == answers[0]
    assert server.ok("/v1/status")["charges"] == 41
    for change in ({"amount": 1801}, {"card": "another"}):
        assert server.call("/v1/score", ODD | change).status == 409
    mixed = server.score_all([ODD | {"amount": 1}, charge("new", 41)])
    assert mixed[0]["problem"]["status"] == 409 and "score" in mixed[1]


def test_a_dry_run_learns_nothing(serve):
    server = serve()
    server.score_all(habits())
    tried = server.dry_run(ODD)
    assert server.call("/v1/charges/odd").status == 404
    assert server.call("/v1/score?dryrun=true", ODD).status == 400
    assert server.score(ODD) == tried


def test_a_charge_keeps_its_answer_labels_and_outcomes(serve):
    server = serve()
    server.score_all(habits())
    answer = server.score(ODD | {"id": "a/b c"})
    later = ODD | {"id": "later", "time": ODD["time"] + 3600}
    assert server.dry_run(later)["score"] >= answer["score"]
    server.ok("/v1/outcomes", {"id": "a/b c", "outcome": "cleared", "amount": 1750})
    label = {"id": "a/b c", "label": "genuine", "note": "called"}
    assert [server.ok("/v1/labels", label, key=ANALYST)["changed"] for _ in range(2)] == [True, False]
    assert server.dry_run(later)["decision"] == "approve"

    stored = server.ok("/v1/charges/a%2Fb%20c")
    assert answer.items() <= stored.items() and stored["signals"]["novelty"] > 0
    assert [(entry["label"], entry["by"], entry["note"]) for entry in stored["labels"]] == [
        ("genuine", "desk-1", "called")
    ]
    assert stored["outcomes"][0]["amount"] == 1750
    assert server.call("/v1/labels", label | {"id": "unknown"}).status == 202


def test_a_reissued_card_keeps_the_memory(serve):
    server = serve()
    server.score_all(habits() + habits("other", "o"))
    expected = server.dry_run(ODD)
    server.ok("/v1/cards/reissue", {"card": CARD, "new_card": "new"})
    assert server.dry_run(ODD | {"card": "new"}) == expected
    assert server.call("/v1/cards/reissue", {"card": CARD, "new_card": "other"}).status == 409


def test_an_export_replays_to_the_same_scores_and_carries_verdicts(serve, history):
    server = serve()
    answers = server.score_all([c | {"attributes": {"memo": "=1+1"}} for c in charges_in(history, 1500)])
    server.ok("/v1/labels", {"id": answers[900]["id"], "label": "fraud", "note": "a, b"})
    server.ok("/v1/outcomes", {"id": answers[5]["id"], "outcome": "cleared", "amount": 3})
    run("export", "--store", "store", "--out", "export.csv")
    assert scores("export.csv") == [answer["score"] for answer in answers]
    assert "1 of them labelled fraud" in run("calibrate", "export.csv", "--out", "m.json")
    text = Path("export.csv").read_text()
    assert "card-" not in text and rows(text)[0]["memo"] == "'=1+1"
    run("replay", "export.csv", "--store", "copy")
    assert [row["label_time"] for row in rows(run("export", "--store", "copy"))] == [
        r["label_time"] for r in rows(text)
    ]


@pytest.mark.concurrent
def test_reloading_drops_no_request_and_a_bad_file_changes_nothing(serve, model):
    write("c.toml", "")
    write("m.json", model.read_text())
    server = serve("--config", "c.toml", "--model", "m.json")
    with ThreadPoolExecutor(4) as pool:
        traffic = pool.map(server.score, [charge(f"c{i}", i / 50, card=str(i % 9)) for i in range(400)])
        write("c.toml", '[[rule]]\nname = "no"\ndecision = "decline"\nwhen = { merchant = "casino" }')
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: server.events("reloaded"))
        assert len(list(traffic)) == 400
    casino = charge("casino", 9, merchant="casino")
    assert server.dry_run(casino)["rule"] == "no"

    write("c.toml", "")
    for bad in ("{", json.dumps(json.loads(model.read_text()) | {"encoder": "another"})):
        write("m.json", bad)
        assert server.call("/v1/reload", b"").status == 409
    assert server.dry_run(casino)["decision"] == "decline"
    assert [(entry["by"], entry["action"]) for entry in server.ok("/v1/audit")["entries"]] == [("SIGHUP", "reload")]


def test_a_shadow_model_is_recorded_and_never_used(serve, model):
    strict = json.loads(model.read_text()) | {"thresholds": {"review": 0, "decline": 0, "from_labels": True}}
    server = serve("--shadow", write("strict.json", json.dumps(strict)))
    assert server.score_all(habits())[-1]["decision"] == "approve"
    assert server.ok("/v1/charges/h39")["shadow"]["decision"] == "decline"
    metrics = dict(line.rsplit(" ", 1) for line in server.ok("/metrics").splitlines() if line[0] != "#")
    assert float(metrics['precedent_shadow_decisions_total{agrees="false"}']) >= 39
    assert float(metrics["precedent_score_count"]) == 40
    assert float(metrics['precedent_score_calibrated_share{le="20"}']) == pytest.approx(0.01)


@pytest.mark.concurrent
def test_alerts_are_filtered_and_paged_and_a_ring_is_found_from_one_case(serve):
    server = serve()
    for card in "abc":
        server.score_all(habits(card, card) + [ODD | {"id": f"odd-{card}", "card": card, "amount": 1700 + ord(card)}])

    def listed(query):
        return [alert["charge"]["id"] for alert in server.ok(f"/v1/alerts?{query}")["alerts"]]

    first = server.ok("/v1/alerts?order=time&limit=2")
    assert listed(f"order=time&cursor={first['cursor']}") == ["odd-a"]
    assert listed("min_amount=1799&merchant=JEWEL") == ["odd-c"]
    assert listed("decision=decline") == listed("until=2025-02-01") == []
    assert {entry["id"] for entry in server.ok("/v1/charges/odd-a/similar?limit=2")["charges"]} == {"odd-b", "odd-c"}
    server.ok("/v1/labels", {"id": "odd-b", "label": "fraud"})
    assert listed("order=time") == ["odd-c", "odd-a"]
    counts = server.ok("/v1/scores?days=60")
    assert (sum(counts["charges"]), sum(counts["frauds"][20:])) == (123, 1)
    page = server.ok("/v1/cards/charges?limit=40", {"card": "a"})
    assert server.ok(f"/v1/cards/charges?cursor={page['cursor']}", {"card": "a"})["charges"][0]["charge"]["id"] == "a0"


def test_a_reload_says_what_it_could_not_apply_and_which_attributes_it_has_not_seen(serve):
    server = serve("--config", write("c.toml", ""))
    server.score(charge("a", attributes={"plan": "basic"}))
    rule = '[[rule]]\nname = "r"\ndecision = "decline"\nwhen = { attributes = { plan = "basic", tier = 1 } }\n'
    write("c.toml", rule + '[store]\nretention = "900d"\n[currency]\nbase = "USD"\n')
    loaded = server.ok("/v1/reload", b"")
    assert loaded["not_applied_until_restart"] == ["currency.base", "store.retention"]
    assert loaded["attributes_not_seen_since_start"] == ["tier"]
    assert "\nprecedent_settings_awaiting_restart 2\n" in server.ok("/metrics")
    write("c.toml", rule.replace("tier", "label_note"))
    assert "is not an attribute" in server.call("/v1/reload", b"").body["detail"]


@pytest.mark.parametrize("again", [[], ["--label-delay", "7.5d"]])
def test_importing_a_file_again_leaves_a_verdict_standing(serve, again):
    started = int(time.time()) - 7 * 86400 + 3600
    write_rows("f.csv", [charge("a", time=started, label=0), charge("b", time=started, label=1)])
    run("replay", "f.csv", "--store", "store")
    server = serve()
    verdicts = {"a": "fraud", "b": "genuine"}
    for id, label in verdicts.items():
        server.ok("/v1/labels", {"id": id, "label": label})
    server.stop()
    run("replay", "f.csv", "--store", "store", *again)
    server = serve()
    server.score(charge("later", time=int(time.time()) + 80_000))
    assert {id: server.ok(f"/v1/charges/{id}")["label"] for id in verdicts} == verdicts


def test_an_export_says_which_charges_were_declined_and_calibrate_fits_them_as_neither():
    rule = write("c.toml", '[[rule]]\nname = "r"\ndecision = "decline"\nwhen = { amount = { at_least = 50 } }')
    run("replay", write_rows("f.csv", habits()), "--store", "store", "--config", rule)
    run("export", "--store", "store", "--out", "export.csv")
    assert "10 were declined and have no label" in run("calibrate", "export.csv", "--from", "2025-01-01", "--out", "m")


def test_charges_that_come_already_expired_go_whatever_their_batches(serve):
    old = [charge(str(i), 1 + i / 1000) for i in range(40)]
    for store, size in (("singly", 1), ("together", 40)):
        server = serve(store=store)
        server.score(charge("now", 700))
        for start in range(0, 40, size):
            server.score_all(old[start : start + size])
        assert [server.call("/v1/score", old[i] | {"amount": 1}).status for i in (3, 39)] == [200, 409]
