"""A card's number, security code and track data reach no store, response or output."""

from pathlib import Path

import pytest
from support import CARD, charge, files_hold, rows, run, write, write_rows

LOOK_ALIKE = "5500000000000004"
SECRETS = {"pan": CARD, "cvv": "937", "track2": f"{CARD}=25121010000", "memo": f"paid with {CARD}"}


def test_through_the_service(serve):
    server = serve()
    request = charge(f"{CARD}-1", merchant_name=f"PAYMENT {CARD}", attributes=SECRETS)
    answer = server.score(request)
    assert server.score(request) == answer
    assert server.score(request | {"id": f"{CARD}-2"})["id"] != answer["id"]
    assert server.score(charge(LOOK_ALIKE))["id"] == LOOK_ALIKE
    for id in (request["id"], answer["id"], LOOK_ALIKE):
        said = server.ok("/v1/labels", {"id": id, "label": "fraud", "note": "4111.1111.1111.1111, cvv 937"})
        stored = server.ok(f"/v1/charges/{id}")
        assert stored["label"] == "fraud" and CARD not in str([answer, said, stored])
        assert not any(letter.isdigit() for letter in stored["labels"][0]["note"])
    assert server.ok(f"/v1/charges/{CARD}-1")["charge"]["attributes"] == {"memo": "paid with " + "*" * 16}
    assert not files_hold("store", CARD) and CARD not in server.log() + run("export", "--store", "store")


def test_through_files_whose_labels_name_the_original_ids():
    table = [
        charge(id, merchant_name=f"PAYMENT {CARD}") for id in (f"{CARD}-1", f"{CARD}-2", LOOK_ALIKE, LOOK_ALIKE + "0")
    ]
    write_rows("charges.csv", table)
    write("early.csv", f"id,label\n{CARD}-1,fraud\n{LOOK_ALIKE},fraud\n")
    write("late.csv", f"id,label\n{CARD}-2,genuine\n{LOOK_ALIKE}0,genuine\n")
    said = run("replay", "early.csv", "charges.csv", "--store", "store", "--out", "scores.csv", "--summary", "s.json")
    run("replay", "late.csv", "--store", "store")
    exported = run("export", "--store", "store")
    assert [row["label"] for row in rows(exported) if row["label"]] == ["fraud", "genuine"] * 2
    assert CARD not in said + exported + Path("scores.csv").read_text() + Path("s.json").read_text()
    assert not files_hold("store", CARD)
    assert "4 were already in the store" in run("replay", "charges.csv", "--store", "store", "--out", "scores.csv")


@pytest.mark.parametrize("card", ["token", CARD])
@pytest.mark.parametrize("listed, expected", [(f'"{CARD}"', [1, 0, 0]), (f'{{ not = ["{CARD}"] }}', [0, 1, 1])])
def test_a_rule_tells_apart_numbers_that_are_not_kept(serve, card, listed, expected):
    rule = f'[[rule]]\nname = "mule"\ndecision = "decline"\nwhen = {{ attributes = {{ payee = {listed} }} }}'
    config = ["--config", write("c.toml", rule)]
    payees = [CARD, "4111110000091111", LOOK_ALIKE]
    server = serve(*config)
    answers = [server.score(charge(f"to {n}", card=card, attributes={"payee": to})) for n, to in enumerate(payees)]
    assert [answer["decision"] == "decline" for answer in answers] == expected
    assert not files_hold("store", CARD) and CARD not in run("export", "--store", "store")
    write_rows("f.csv", [charge(f"to {n}", card=card, payee=to) for n, to in enumerate(payees)])
    assert [row["decision"] == "decline" for row in rows(run("replay", "f.csv", *config))] == expected


def test_an_ip_and_an_account_are_hashed_and_still_meet_rules_and_retries(serve):
    rule = '[[rule]]\nname = "proxy"\ndecision = "decline"\nwhen = { attributes = { ip = "203.0.113.9" } }'
    server = serve("--config", write("c.toml", rule))
    request = charge("one", attributes={"ip": "203.0.113.9", "account": "acct-77120", "reference": "customer 5"})
    assert server.score(request)["decision"] == "decline" == server.score(request)["decision"]
    exported = run("export", "--store", "store")
    assert "customer 5" in exported
    assert not any(files_hold("store", secret) or secret in exported for secret in ("203.0.113.9", "acct-77120"))
