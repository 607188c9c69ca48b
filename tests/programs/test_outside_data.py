"""Checks on data that is not part of the project. They run when PRECEDENT_DATA, or ../shared/data, has it."""

import json
import os
from pathlib import Path

import pytest
from support import ROOT, run

DATA = Path(os.environ.get("PRECEDENT_DATA", ROOT.parent / "shared/data"))
BIRMINGHAM = sorted(DATA.glob("birmingham/*.csv"))
pytestmark = [pytest.mark.release_only, pytest.mark.skipif(not BIRMINGHAM, reason="the data is not here")]


def summary_of(*words):
    run("replay", *words, "--out", "scores.csv", "--summary", "s.json")
    summary = json.loads(Path("s.json").read_text())
    return summary["charges"], summary["cards"], summary["amount_total"]


def test_birminghams_exports_replay_as_they_were_saved():
    config = ["--config", ROOT / "config/examples/birmingham.toml"]
    encoding = ["--encoding", "windows-1252"]
    maps = ["--map=card=CARD NUMBER", "--map=time=TRANS DATE", "--map=amount=ORIGINAL GROSS AMT"]
    run("calibrate", *BIRMINGHAM, *config, "--out", "m.json")
    run("init", *BIRMINGHAM, *encoding, "--out", "c.toml")
    for flags in ([*config, "--model", "m.json"], maps + encoding, ["--config", "c.toml"]):
        assert summary_of(*BIRMINGHAM, *flags) == (51_591, 1_028, 10_972_629.03)


def test_init_reads_a_card_and_a_date_that_are_spread_over_columns():
    run("init", DATA / "tabformer_user0.csv", "--out", "c.toml")
    assert summary_of(DATA / "tabformer_user0.csv", "--config", "c.toml")[:2] == (19_963, 5)
