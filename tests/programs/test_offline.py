"""replay, calibrate, evaluate, encode and simulate."""

import json
import random
from pathlib import Path

import pytest
from support import ROOT, charge, habits, refused, rows, run, scores, write, write_rows

EXAMPLE = ROOT / "config/examples/worked_example.csv"
TEXTBOOK = ROOT / "config/textbook.toml"


def test_the_textbook_encoding_gives_the_worked_example():
    expected = {row["id"]: row["expected_similarity"] for row in rows(EXAMPLE.read_text())}
    found = rows(run("replay", EXAMPLE, "--config", TEXTBOOK))[-3:]
    assert [float(row["similarity"]) for row in found] == pytest.approx([0.9993, 0.977, -0.0119], abs=0.001)
    assert all(expected[row["id"]] for row in found)


def test_where_there_is_a_gap_the_threshold_is_its_middle():
    table = [row | {"label": int(row["id"] == "overseas")} for row in rows(EXAMPLE.read_text())]
    write_rows("labelled.csv", table)
    assert "There is a gap" in run(
        "calibrate", "labelled.csv", "--config", TEXTBOOK, "--from", "2026-03-08", "--out", "m"
    )
    found = rows(run("replay", EXAMPLE, "--config", TEXTBOOK, "--model", "m"))[7:]
    assert [row["decision"] for row in found] == ["approve"] * 19 + ["decline"]


def test_calibrate_reports_overlap_impostors_and_too_little_data(history):
    write_rows("plain.csv", [{k: v for k, v in row.items() if k != "label"} for row in rows(history.read_text())])
    report = run("calibrate", "plain.csv", "--out", "m.json")
    assert all(words in report for words in ("impostors", "overlap", "it needs 10,000 genuine charges"))
    assert {row["decision"] for row in rows(run("replay", "plain.csv", "--model", "m.json"))} == {"approve", "review"}


def test_row_order_and_threads_change_no_score(history, index):
    table = list({row["time"]: row for row in rows(history.read_text()) if row["time"].endswith("-06:00")}.values())
    expected = run("replay", write_rows("sorted.csv", table), "--threads", 1, *index)
    random.Random(1).shuffle(table)
    assert run("replay", write_rows("shuffled.csv", table), "--threads", 3, *index) == expected


def test_a_backfill_resumes_and_importing_twice_changes_nothing(history, index):
    table = [{k: v for k, v in row.items() if k != "id"} for row in rows(history.read_text())]
    table.insert(100, table[100])
    write_rows("whole.csv", table)
    run("replay", write_rows("part.csv", table[:2000]), "--store", "store", *index)
    expected = run("replay", "whole.csv", *index)
    for stored in (2000, len(table)):
        assert run("replay", "whole.csv", "--store", "store", "--summary", "s.json", *index) == expected
        summary = json.loads(Path("s.json").read_text())
        assert (summary["charges"], summary["already_stored"]) == (len(table), stored)


def test_one_id_twice_in_an_import():
    assert len(scores(write_rows("same.csv", [charge("a"), charge("b", 1), charge("a")]))) == 2
    assert "differ.csv:3: its id belongs to a different charge, on line 2" in refused(
        "replay", write_rows("differ.csv", [charge("a"), charge("a", 1)])
    )


def test_rules_decide_in_order_and_are_named():
    rules = """
        [[rule]]
        name = "trusted"
        decision = "approve"
        when = { merchant = "School" }
        [[rule]]
        name = "large abroad"
        decision = "decline"
        when = { amount = { at_least = 500 }, country = { not = "USA" } }
    """
    table = [
        charge("a", 0, 900, merchant="school", country="FR"),
        charge("b", 1, 900, country="FR"),
        charge("c", 2, 900, country="US"),
    ]
    found = rows(run("replay", write_rows("f.csv", table), "--config", write("c.toml", rules)))
    assert [row["decision"] for row in found] == ["approve", "decline", "approve"]
    assert found[1]["reasons"].startswith('rule "large abroad"')


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("\n[memory]\nneighbors = 5", 'c.toml:3: memory.neighbors: is not a setting here. Did you mean "neighbours"'),
        ('[[encoder.column]]\nname = "x"\nkind = "set"\nweight = -1', "c.toml:4: encoder.column.weight"),
        ("[encoder]\ndimension = 8", "c.toml:2: encoder.dimension: the columns need"),
        ('[[encoder.column]]\nname = "x"\nkind = "text"\ntemplate = "{label}"', "c.toml:4: encoder.column.template"),
        ('[[rule]]\nname = "r"\ndecision = "review"\nwhen = { amont = 1 }', "c.toml:4: rule.when.amont"),
    ],
)
def test_a_bad_setting_is_named_with_its_file_and_line(text, complaint):
    assert complaint in refused("replay", EXAMPLE, "--config", write("c.toml", text))


def test_a_model_of_another_encoder_or_version_is_refused(model):
    assert "was calibrated with encoder" in refused("replay", EXAMPLE, "--model", model, "--config", TEXTBOOK)
    newer = write("newer.json", json.dumps(json.loads(model.read_text()) | {"precedent_model": 99}))
    assert "format version 99" in refused("replay", EXAMPLE, "--model", newer)


def test_encode_takes_any_table():
    config = write(
        "c.toml", '[encoder]\ndimension = 3\n[[encoder.column]]\nname = "size"\nkind = "magnitude"\nedges = [5]'
    )
    assert run("encode", write("t.csv", "size,colour\n1,red\n9,blue\n"), "--config", config).split() == [
        "row,v0,v1,v2",
        "1,1,0,0",
        "2,0,1,0",
    ]


def test_tuning_writes_a_configuration_that_its_model_fits():
    run("simulate", "--cards", 12, "--days", 60, "--out", "h.csv")
    assert "checked, from" in run("calibrate", "h.csv", "--tune", "--out", "m.json")
    assert scores("h.csv", "--config", "m.toml", "--model", "m.json")


def test_evaluate_measures_a_users_scores_as_they_are_defined():
    table = [row | {"label": 0, "own": 0} for card in "abc" for row in habits(card, card)]
    # Ranked: fraud, genuine, fraud. Average precision is (1 + 2/3) / 2.
    for row, label, own in zip(table[-3:], (1, 0, 1), (9, 8, 7), strict=True):
        row.update(label=label, own=own)
    run("evaluate", write_rows("f.csv", table), "--score-column", "own", "--summary", "s.json", "--report", "r.html")
    detectors = {entry["name"]: entry for entry in json.loads(Path("s.json").read_text())["detectors"]}
    assert detectors["column own"]["average_precision"] == pytest.approx(5 / 6, abs=1e-4)
    assert {"amount", "z-score on the card", "textbook encoding"} < set(detectors)
    assert "<svg" in Path("r.html").read_text()


def test_simulate_is_seeded():
    first, again, other = (run("simulate", "--seed", seed, "--cards", 5, "--days", 30) for seed in (1, 1, 2))
    assert first == again != other


def test_a_history_too_large_for_memory_gives_the_same_model_and_leaves_nothing(history, model):
    Path("temporary").mkdir()
    small = write("c.toml", "[store]\nscratch_mb = 1")
    run("calibrate", history, "--config", small, "--out", "m.json", env={"TMPDIR": "temporary"})
    assert Path("m.json").read_text() == model.read_text() and not list(Path("temporary").iterdir())
    run("calibrate", history, "--config", small, "--out", "m.json", env={"TMPDIR": "missing"}, status=1)
