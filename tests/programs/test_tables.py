"""compare and nearest."""

import json
import random
from pathlib import Path

import pytest
from support import CARD, refused, rows, run, write, write_rows


def houses(count=300):
    chance = random.Random(1)
    table = []
    for number in range(count):
        area, quality, town = (
            chance.randint(500, 3000),
            chance.randint(1, 9),
            chance.choice(["North", "South", "Old Mill"]),
        )
        price = round(60 * area + 15000 * quality + 50000 * (town == "North") + chance.gauss(0, 8000))
        table.append(
            {"Id": number, "Area": area, "Quality": quality, "Town": town, "Noise": chance.random(), "Price": price}
        )
    return table


def compare(table, *flags, target="Price"):
    run("compare", write_rows("t.csv", table), "--target", target, "--folds", 3, "--summary", "s.json", *flags)
    summary = json.loads(Path("s.json").read_text())
    best = {}
    for result in summary["results"]:
        best[result["encoder"]] = max(best.get(result["encoder"], -9), result["score"])
    return summary, best


def test_every_encoding_meets_every_model_and_leaks_are_left_out():
    table = [row | {"Rate": round(row["Price"] / row["Area"], 2), "Tax": row["Price"] // 50} for row in houses()]
    summary, best = compare(table, "--report", "r.html")
    assert len({(result["encoder"], result["model"]) for result in summary["results"]}) == 12
    assert {entry["column"] for entry in summary["left_out"]} == {"Id", "Rate", "Tax"}
    assert best["direct"] > 0.95 and best["hybrid"] > 0.95 and best["typed"] > 0.85
    assert "<svg" in Path("r.html").read_text()


def test_a_search_keeps_what_helps_and_beats_plain_named_values():
    summary, best = compare(houses(), "--search")
    assert [entry["column"] for entry in summary["search"]["columns"] if entry["adds"] > 0.02] == [
        "Area",
        "Quality",
        "Town",
    ]
    assert best["text"] > 0.85 > compare(houses())[1]["text"]


@pytest.mark.release_only
def test_with_the_target_shuffled_nothing_scores():
    table = houses()
    prices = [row["Price"] for row in table]
    random.Random(2).shuffle(prices)
    _, best = compare([row | {"Price": price} for row, price in zip(table, prices, strict=True)], "--search")
    assert max(best.values()) < 0.05


def test_classification_and_ranked_templates():
    table = [row | {"Price": "dear" if row["Price"] > 200_000 else "cheap"} for row in houses()]
    templates = write(
        "templates.txt", "# comment\nNoise: {Noise:.1f}.\nArea: {Area|<1200 small|<2200 middling|large}.\n"
    )
    summary, best = compare(table, "--templates", templates)
    assert summary["metric"] == "accuracy" and best["direct"] > 0.9
    assert summary["templates"][0]["template"].startswith("Area")


@pytest.mark.parametrize("column, why", [("Price", "the target"), ("label", "the label"), ("card", "the card")])
def test_a_template_may_not_name_the_target_the_label_or_the_card(column, why):
    write_rows("t.csv", [row | {"label": row["Id"] % 2, "card": "c"} for row in houses(50)])
    assert f"because it is {why}" in refused("compare", "t.csv", "--target", "Price", "--template", f"{{{column}}}")


def test_nearest_finds_a_rows_twin_and_a_phrase_and_shows_no_card():
    table = [row | {"card": CARD} for row in houses()]
    table[200] = table[9] | {"Id": 200}
    write_rows("t.csv", table)
    assert rows(run("nearest", "t.csv", "--row", 10))[0]["row"] == "201"
    listed = run("nearest", "t.csv", "--phrase", "old mill", "--top", 5)
    assert [row["Town"] for row in rows(listed)] == ["Old Mill"] * 5 and CARD not in listed


def test_a_stray_word_in_a_numeric_target_is_named_and_a_spreadsheet_error_is_missing():
    table = houses(60)
    table[3]["Price"] = "#DIV/0!"
    assert compare(table)[0]["rows"] == 59
    table[3]["Price"], table[7]["Price"] = 1, "ask"
    assert 'row 8 has "ask"' in refused("compare", write_rows("t.csv", table), "--target", "Price")
