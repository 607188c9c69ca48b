"""Stores and models that earlier releases wrote."""

import shutil
from pathlib import Path

import pytest
from support import CARD, KEYS, ROOT, refused, rows, run, scores, write, write_rows

FORMATS = ROOT / "tests/formats"
KEY = {"PRECEDENT_HASH_KEY": "a hashing key that is only for tests"}
ODD = FORMATS / "odd-v2"
ODD_CARDS = {
    f"{CARD}.0": CARD,
    "5500\xa00000\xa00000\xa00004": "5500 0000 0000 0004",
    "'378282246310005": "378282246310005",
}


@pytest.mark.parametrize("fixture", sorted(FORMATS.glob("v*")), ids=lambda path: path.name)
def test_every_released_format_opens_whole_and_scores(fixture):
    shutil.copytree(fixture / "store", "store")
    assert "is sound" in run("verify", "--store", "store")
    assert run("export", "--store", "store") == (fixture / "export.csv").read_text()
    assert Path("store/PRECEDENT").read_text() == (fixture / "store/PRECEDENT").read_text()

    run("erase", "--store", "store", env=KEY)
    assert Path("store/PRECEDENT").read_text().startswith("format 3\n")
    assert run("export", "--store", "store") == (fixture / "export.csv").read_text()
    flags = ["--store", "store", "--model", fixture / "model.json", "--config", fixture / "config.toml"]
    expected = [float(row["score"]) for row in rows((fixture / "scores.csv").read_text())]
    assert scores(fixture / "next.csv", *flags, env=KEY) == pytest.approx(expected, abs=0.01)
    assert "is sound" in run("verify", "--store", "store")


@pytest.fixture
def odd():
    """The two files of `ODD`, imported with a retention of seven years and its zone, and with no rates."""
    shutil.copytree(ODD / "store", "store")
    return ["--store", "store", "--config", write("c.toml", '[input]\ntimezone = "Europe/Berlin"')]


def test_an_upgraded_store_has_clean_text_and_knows_the_files_that_made_it(odd):
    assert "4012888888881881" not in run("export", "--store", "store", env=KEY)
    files = [ODD / "without-ids.csv", ODD / "with-ids.csv"]
    assert "124 were already in the store" in run("replay", *files, *odd, "--out", "o.csv", env=KEY)
    exported = run("export", "--store", "store")
    assert {row["merchant_name"] for row in rows(exported)} == {"Caf\xe9 Blanc", "PAY " + "*" * 16}
    assert {row["category"] for row in rows(exported)} == {"5947"}
    assert "4012888888881881" not in exported and "is sound" in run("verify", "--store", "store")
    assert "keeps at least" in refused(
        "replay", *files, "--store", "store", "--config", write("c.toml", '[store]\nretention = "550d"'), env=KEY
    )


@pytest.mark.parametrize("clean", [False, True])
def test_a_card_that_it_holds_under_an_odd_spelling_is_found_scored_and_erased(odd, serve, clean):
    cards = list(ODD_CARDS.values() if clean else ODD_CARDS)
    last = rows((ODD / "without-ids.csv").read_text())[-1] | {"merchant_name": "Caf\xe9 Blanc", "category": "5947"}
    probe = last | {"time": "2025-03-01T12:00:00+00:00"}
    more = [probe | {"card": "other", "amount": number + 1} for number in range(100)]
    found = rows(run("replay", write_rows("f.csv", [probe | {"card": cards[0]}, *more]), *odd, env=KEY))
    assert float(found[0]["similarity"]) > 0.999

    server = serve(*odd[2:], env=KEYS | KEY)
    assert server.score(probe | {"id": "next", "card": cards[1]})["similarity"] > 0.999
    assert server.ok("/v1/charges/next")["signals"]["merchant_charges_30d"] > 0
    assert len(server.ok("/v1/cards/charges", {"card": cards[1]})["charges"]) == 41
    assert server.ok("/v1/cards/erase", {"card": cards[1]}) == {"erased_charges": 41}
    # Though no configuration gave the retention.
    assert server.ok("/v1/charges/4012888888881881-0")["charge"]["time"].startswith("2021")
    server.stop()
    listed = f"{cards[0]}\n{cards[2]}\n".encode()
    assert "Erased 81 charges of 2 cards" in run("erase", "--store", "store", stdin=listed, env=KEY)


@pytest.mark.parametrize("way", ["replay", "serve"])
def test_a_card_that_it_holds_under_two_spellings_becomes_one(serve, way):
    """The store is `both.csv`, in which one card is at a cafe as a number, and at a grocer's with ".0"."""
    shutil.copytree(FORMATS / "split-v2/store", "store")
    both = FORMATS / "split-v2/both.csv"
    probes = [
        row | {"id": f"next {row['id']}", "card": CARD, "time": "2025-03" + row["time"][7:]}
        for row in rows(both.read_text())[:2]
    ]
    if way == "replay":
        answers = rows(run("replay", write_rows("f.csv", probes), "--store", "store", env=KEY))
    else:
        server = serve(env=KEYS | KEY)
        assert len(server.ok("/v1/cards/charges?limit=100", {"card": CARD})["charges"]) == 40
        answers = server.score_all(probes)
        assert len(server.ok("/v1/cards/charges?limit=100", {"card": CARD})["charges"]) == 42
        server.stop()
    assert all(float(answer["similarity"]) > 0.99 for answer in answers)
    assert "40 were already in the store" in run("replay", both, "--store", "store", "--out", "o.csv", env=KEY)
    assert "42 charges on 1 card" in run("verify", "--store", "store")
    assert "Erased 42 charges" in run("erase", "--store", "store", stdin=CARD.encode(), env=KEY)


def test_an_odd_spelling_is_still_found_in_a_store_that_an_export_seeded():
    shutil.copytree(FORMATS / "split-v2/store", "store")
    run("export", "--store", "store", "--out", "export.csv", env=KEY)
    run("replay", "export.csv", "--store", "seeded", "--out", "o.csv", env=KEY)
    assert "Erased 40 charges" in run("erase", "--store", "seeded", stdin=CARD.encode(), env=KEY)
