"""A file may label an authorisation on any of its rows."""

import json
from pathlib import Path

from support import rows, run, write, write_rows


def with_increments(history, name, first_label):
    """Each fraud gets an increment, which is labelled as one."""
    table = []
    for row in rows(history.read_text()):
        row = {column: row[column] for column in ("id", "card", "time", "amount", "merchant", "label")}
        if row["label"] == "1" and float(row["amount"]) > 0:
            table += [row | {"label": first_label, "increment_of": ""}]
            table += [row | {"id": row["id"] + "+", "increment_of": row["id"]}]
        else:
            table += [row | {"increment_of": ""}]
    return write_rows(name, table)


def test_a_fraud_on_an_increment_is_its_authorisations_too(history):
    config = write("c.toml", '[[rule]]\nname = "all"\ndecision = "review"\nwhen = { amount = { above = 0 } }')
    found = []
    for label in ("1", "0", ""):
        file = with_increments(history, "charges.csv", label)
        said = run("calibrate", file, "--out", "model.json")
        run("backtest", file, "--config", config, "--summary", "rules.json")
        run("evaluate", file, "--no-ablation", "--summary", "figures.json")
        hits = json.loads(Path("rules.json").read_text())["rules"][0]["hits"]
        found.append((said.splitlines()[0], hits, json.loads(Path("figures.json").read_text())["test"]))
    assert found[0] == found[1] == found[2]
    plain = run("calibrate", history, "--out", "model.json").splitlines()[0]
    assert found[0][0] == plain


def test_a_file_can_withdraw_a_fraud_on_an_increment(serve):
    lines = [
        "id,card,time,amount,merchant,increment_of,label,label_time",
        "stay,a,2025-01-01T10:00:00Z,50,hotel,,,",
        "more,a,2025-01-01T11:00:00Z,10,hotel,stay,fraud,2025-01-03T00:00:00Z",
        "more,,,,,,genuine,2025-01-05T00:00:00Z",
        "other,b,2025-01-01T10:00:00Z,50,hotel,,fraud,2025-01-03T00:00:00Z",
        "extra,b,2025-01-01T11:00:00Z,10,hotel,other,genuine,2025-01-05T00:00:00Z",
        "later,c,2025-02-01T10:00:00Z,5,shop,,,",
    ]
    run("replay", write("charges.csv", "\n".join(lines)), "--store", "store")
    server = serve()
    labels = [server.ok(f"/v1/charges/{id}")["label"] for id in ("stay", "more", "other")]
    assert labels == ["genuine", "genuine", "fraud"]
