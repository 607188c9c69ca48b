"""A store with a damaged file."""

import os
import shutil
from pathlib import Path

import pytest
from support import KEYS, ROOT, charge, charges_in, eventually, files_hold, rows, run, write, write_rows
from test_webhooks import ENV, ON, lithic_request, to_lithic

KEY = {"PRECEDENT_HASH_KEY": "a hashing key that is only for tests"}
CARDS = [f"card-{number}" for number in range(1, 61)]


def largest(folder, pattern="*.sst"):
    return max(Path(folder).rglob(pattern), key=lambda path: path.stat().st_size)


def flip(path, share):
    damaged = bytearray(path.read_bytes())
    damaged[int(share * (len(damaged) - 1))] ^= 1
    path.write_bytes(damaged)


def exported(folder):
    return {row["id"] for row in rows(run("export", "--store", folder))}


@pytest.fixture
def ids(history):
    """Makes a store whose charges are all in one table."""
    for _ in range(2):
        run("replay", history, "--store", "store", "--out", "scores.csv", env=KEY)
    return {request["id"] for request in charges_in(history)}


@pytest.mark.concurrent
def test_the_rest_is_served_the_loss_is_reported_and_salvage_makes_the_store_sound(ids, serve):
    flip(largest("store"), 0.3)
    assert "precedent salvage" in run("verify", "--store", "store", status=1)
    kept = exported("store")
    assert len(ids) - 100 < len(kept) <= len(ids) and kept <= ids
    run("backup", "--store", "store", "--out", "backup")
    assert exported("backup") == kept

    server = serve(env=KEY | {"PRECEDENT_ADMIN_KEY": "admin-key"})
    # Late enough for every label to come due, and then for every charge to expire.
    for day in (100, 700):
        answers = server.score_all([charge(f"{day}-{n}", day, card=CARDS[n % 60]) for n in range(1800)])
        assert len({CARDS[n % 60] for n, answer in enumerate(answers) if "score" not in answer}) <= 2
    assert server.ok("/v1/status")["damaged"] and "\nprecedent_store_failures_total 0\n" in server.ok("/metrics")
    eventually(lambda: server.events("store_damaged"))
    server.stop()

    assert "is sound now" in run("salvage", "--store", "store")
    assert "is sound" in run("verify", "--store", "store")
    run("replay", write_rows("next.csv", [charge(card, 701, card=card) for card in CARDS]), "--store", "store", env=KEY)


def test_replay_scores_what_it_can_and_fails_and_erasure_succeeds(ids):
    flip(largest("store"), 0.001)
    probes = write_rows("next.csv", [charge(card, 100, card=card) for card in CARDS])
    assert "could not be taken" in run("replay", probes, "--store", "store", "--out", "o.csv", status=1, env=KEY)
    assert len(rows(Path("o.csv").read_text())) in (58, 59)
    run("erase", "--store", "store", stdin="\n".join(CARDS).encode(), env=KEY)
    assert "0 charges" in run("verify", "--store", "store")


@pytest.mark.parametrize("harm", ["list of files", "log", "footer", "index", "table gone", "list gone"])
def test_a_store_that_will_not_open_is_salvaged_from_its_files(ids, harm):
    probes = [charge(f"late {number}", 100, card=CARDS[number % 60]) for number in range(5000)]
    run("replay", write_rows("next.csv", probes), "--store", "store", "--out", "o.csv", env=KEY)
    if harm.endswith("gone"):
        largest("store", "*.sst" if harm == "table gone" else "MANIFEST*").unlink()
    else:
        places = {"list of files": ("MANIFEST*", 0.5), "log": ("*.log", 0.9), "footer": ("*.sst", 1)}
        pattern, share = places.get(harm, ("*.sst", 1 - 2000 / largest("store").stat().st_size))
        flip(largest("store", pattern), share)
    assert "is not sound" in run("verify", "--store", "store", status=1)
    run("salvage", "--store", "store", "--out", "salvaged")
    assert "is sound" in run("verify", "--store", "salvaged")
    kept, late = exported("salvaged"), {probe["id"] for probe in probes}
    assert {"table gone": kept >= late, "log": kept > ids}.get(harm, kept == ids | late)


def test_a_damaged_backup_is_not_restored_as_if_whole(ids):
    run("backup", "--store", "store", "--out", "backup")
    flip(largest("backup"), 0.3)
    assert "is not sound" in run("verify", "--store", "backup", status=1)
    run("restore", "backup", "--store", "restored", status=1)
    assert not Path("restored").exists()
    run("salvage", "--store", "backup", "--out", "restored")
    assert len(exported("restored")) > len(ids) - 100


def test_no_flipped_byte_in_the_marker_costs_any_data():
    run("replay", write_rows("f.csv", [charge("a")]), "--store", "store", env=KEY)
    marker = Path("store/PRECEDENT")
    sound = marker.read_bytes()
    for at in range(10, len(sound), 9):
        marker.write_bytes(sound[:at] + bytes([sound[at] ^ 2]) + sound[at + 1 :])
        assert "1 were already" in run("replay", "f.csv", "--store", "store", "--out", "o.csv", env=KEY)

    shutil.copytree(ROOT / "tests/formats/v2/store", "old")
    write("old/PRECEDENT", Path("old/PRECEDENT").read_text().replace("data-1", "data-3"))
    for command in ("salvage", "erase"):
        assert "names the database data-3" in run(command, "--store", "old", status=1, env=KEY)
    assert Path("old/data-1/CURRENT").exists()


@pytest.mark.parametrize("harm", ["flipped", "cut short", "emptied"])
def test_a_lost_log_undoes_no_erasure(ids, serve, harm):
    run("backup", "--store", "store", "--out", "older")
    server = serve(env=KEY | KEYS)
    server.score_all([charge(f"late {number}", 100, card=CARDS[1]) for number in range(20)])
    log = largest("store", "*.log")
    before = log.stat().st_size
    erased = server.ok("/v1/cards/erase", {"card": CARDS[0]})["erased_charges"]
    server.kill()
    if harm == "flipped":
        flip(log, (before + 100) / log.stat().st_size)
        assert len(exported("store") & ids) == len(ids) - erased
        run("salvage", "--store", "store")
    else:
        os.truncate(log, before if harm == "cut short" else 0)
        assert "is sound" in run("verify", "--store", "store")
        run("backup", "--store", "store", "--out", "backup")
        assert "repeated 1 erasure" in run("restore", "older", "--store", "restored", "--erasures-from", "store")
        assert {len(exported(folder) & ids) for folder in ("store", "backup", "restored")} == {len(ids) - erased}

    server = serve(env=KEY | KEYS)
    assert erased > 0 and server.ok("/v1/cards/charges", {"card": CARDS[0]})["charges"] == []
    server.score(charge("after the erasure", 101, card=CARDS[0]))
    server.stop()
    run("salvage", "--store", "store")
    kept = exported("store")
    assert len(kept & ids) == len(ids) - erased and "after the erasure" in kept


def test_a_webhook_on_a_damaged_card_outlasts_a_kill_and_is_learned_after_salvage(ids, serve):
    flip(largest("store"), 0.001)
    config = write("c.toml", f"[lithic]\n{ON.replace('approve', 'decline')}")
    server = serve("--config", config, env=KEY | ENV)
    requests = {card: lithic_request() | {"token": f"to {card}", "card": {"token": card}} for card in CARDS}
    replies = {card: to_lithic(server, request).body["result"] for card, request in requests.items()}
    fell_back = [card for card, reply in replies.items() if reply != "APPROVED"]
    assert fell_back and f"\nprecedent_webhooks_unstored {len(fell_back)}\n" in server.ok("/metrics")
    server.kill()

    shutil.copytree("store", "still damaged")
    server = serve("--config", config, store="still damaged", env=KEY | ENV)
    for card in fell_back:
        server.ok("/v1/cards/erase", {"card": card})
    eventually(lambda: Path("still damaged/fallbacks").stat().st_size == 0)
    server.stop()
    server = serve("--config", config, store="still damaged", env=KEY | ENV)
    to_lithic(server, requests[fell_back[0]])
    eventually(lambda: Path("still damaged/fallbacks").stat().st_size == 0)

    run("backup", "--store", "store", "--out", "backup")
    run("restore", "backup", "--store", "restored")
    run("restore", "backup", "--store", "erased")
    run("erase", "--store", "erased", stdin="\n".join(fell_back).encode(), env=KEY)
    assert not files_hold("erased", f"to {fell_back[0]}")
    server = serve("--config", config, store="erased", env=KEY | ENV)
    eventually(lambda: Path("erased/fallbacks").stat().st_size == 0)
    server.stop()
    server = serve("--config", config, store="erased", env=KEY | ENV)
    to_lithic(server, requests[fell_back[0]])
    assert server.ok("/v1/cards/charges", {"card": fell_back[0]})["charges"] == []

    run("salvage", "--store", "store")
    for store in ("store", "restored"):
        server = serve("--config", config, store=store, env=KEY | ENV)
        eventually(lambda store=store: Path(store, "fallbacks").stat().st_size == 0)
        for card in fell_back:
            assert server.ok(f"/v1/charges/to%20{card}")["outcomes"][0]["outcome"] == "declined"
            assert to_lithic(server, requests[card]).body["result"] == replies[card]
