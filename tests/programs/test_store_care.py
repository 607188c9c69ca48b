"""Refusals, backups, erasure, re-encoding, and stores of every released format."""

import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import (
    CARD,
    PROGRAM,
    ROOT,
    charge,
    eventually,
    files_hold,
    habits,
    refused,
    rows,
    run,
    scores,
    write,
    write_rows,
)

KEY = {"PRECEDENT_HASH_KEY": "a hashing key that is only for tests"}
OTHER_ENCODER = '[[encoder.column]]\nname = "amount"\nkind = "magnitude"\nedges = [38, 45]\n'
PROBE = [charge("probe", 45.7, 47)]
# It has no repeats within it, so compression leaves it as it is.
MARKER = "Zq8#xV!w3Kp@7uJ$"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def store():
    write_rows("probe.csv", PROBE)
    run("replay", write_rows("habits.csv", habits()), "--store", "store")
    return Path("store")


def test_each_refusal_is_clear_and_touches_nothing(store, serve):
    def refuses(words, *flags, folder="store", **options):
        before = contents(folder)
        for command in (["replay", "probe.csv"], ["serve", "--listen", "127.0.0.1:0"]):
            assert words in refused(*command, "--store", folder, *flags, **options)
        assert contents(folder) == before

    refuses("was written with encoder", "--config", write("c.toml", OTHER_ENCODER))
    refuses("is not the one that the store", env=KEY)
    Path("papers").mkdir()
    write("papers/letter.txt", "keep me")
    refuses("is not a Precedent store", folder="papers")
    # Stopped, so that its own background work changes no file meanwhile.
    server = serve()
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)
    try:
        refuses("in use by another process")
    finally:
        server.process.send_signal(signal.SIGCONT)
    server.stop()
    shutil.move("store.secrets", "elsewhere")
    refuses("hashing key of the store store is missing")
    write("store/PRECEDENT", (store / "PRECEDENT").read_text().replace("format 2", "format 99"))
    refuses("format version 99")


def test_a_live_backup_restores_to_the_same_scores_and_holds_no_key(store, serve, index):
    server = serve(*index)
    server.score_all(habits(prefix="more"))
    with ThreadPoolExecutor(2) as pool:
        traffic = pool.map(server.score, [charge(f"t{i}", 40, card="busy", merchant="other") for i in range(300)])
        run("backup", "--store", "store", "--out", "backup")
        list(traffic)
    assert "is sound" in run("verify", "--store", "backup")
    key = Path("store.secrets/hashing.key").read_text().strip()
    assert not files_hold("backup", key) and not files_hold("store", key)
    assert "is a backup" in refused("replay", "probe.csv", "--store", "backup", env={"PRECEDENT_HASH_KEY": key})
    run("restore", "backup", "--store", "restored")
    assert "already exists" in refused("restore", "backup", "--store", "store")
    found = scores("probe.csv", "--store", "restored", *index, env={"PRECEDENT_HASH_KEY": key})
    assert found == [server.score(PROBE[0])["score"]]


@pytest.mark.parametrize("harm", ["flip", "delete"])
def test_damage_is_found_and_never_scored(store, harm):
    run("backup", "--store", "store", "--out", "backup")
    run("replay", "habits.csv", "--store", "store")
    for folder in ("store", "backup"):
        table = max(Path(folder).rglob("*.sst"), key=lambda path: path.stat().st_size)
        damaged = bytearray(table.read_bytes())
        damaged[100] ^= 1
        table.write_bytes(damaged) if harm == "flip" else table.unlink()
        assert "is not sound" in run("verify", "--store", folder, status=1)
    run("replay", "probe.csv", "--store", "store", status=1)
    run("restore", "backup", "--store", "restored", status=1)
    assert not Path("restored").exists()


@pytest.mark.concurrent
def test_erasure_is_immediate_reaches_the_files_and_reaches_a_restored_backup(serve):
    server = serve()
    stolen = charge("stolen", 40.1, 1800, merchant="jeweller", merchant_name=MARKER)
    server.score_all(habits() + habits("other", "o") + [stolen])
    server.ok("/v1/labels", {"id": "stolen", "label": "fraud", "note": MARKER})
    alike = stolen | {"id": "alike", "card": "other", "time": stolen["time"] + 60, "merchant_name": MARKER.lower()}
    assert server.score(alike)["similar_frauds"][0]["id"] == "stolen"
    server.stop()
    server = serve("--config", write("c.toml", '[server]\npurge_interval = "100ms"'))
    run("backup", "--store", "store", "--out", "backup")
    assert files_hold("store", MARKER) and files_hold("backup", MARKER)

    assert server.ok("/v1/cards/erase", {"card": CARD}) == {"erased_charges": 41}
    assert server.call("/v1/charges/stolen").status == 404
    assert server.ok("/v1/charges/alike")["similar_frauds"] == [{"erased": True}]
    assert server.dry_run(alike)["similar_frauds"] == []
    assert server.score(stolen)["precedents"] == []
    assert server.call("/v1/charges/stolen").status == 404
    assert server.ok("/v1/audit")["entries"][0]["action"] == "erase"
    eventually(lambda: server.events("purged"))
    run("restore", "backup", "--store", "restored", "--erasures-from", "store")
    server.stop()
    for folder in ("store", "restored"):
        assert not files_hold(folder, MARKER)
        assert "41 charges on 1 card" in run("verify", "--store", folder)


def test_erasing_from_the_command_line(store):
    run("replay", write_rows("f.csv", [charge("m", 41, merchant=MARKER)]), "--store", "store")
    assert files_hold("store", MARKER)
    assert "Erased 41 charges of 1 card" in run("erase", "--store", "store", stdin=f"{CARD}\r\n".encode())
    assert not files_hold("store", MARKER)


def test_re_encoding_survives_interruption_and_gives_the_new_encoders_similarities(store, history):
    run("replay", history, "--store", "store")
    flags = ["--store", "store", "--config", write("c.toml", OTHER_ENCODER)]
    for pause in (0.02, 0.05, 0.1):
        process = subprocess.Popen([PROGRAM, "reencode", *flags], stdout=subprocess.DEVNULL)
        time.sleep(pause)
        process.kill()
        process.wait()
        assert "is sound" in run("verify", "--store", "store")
    run("reencode", *flags)
    assert len(list(store.glob("data-*"))) == 1
    fresh = rows(run("replay", "habits.csv", "probe.csv", "--config", "c.toml"))[-1]
    assert rows(run("replay", "probe.csv", *flags))[0]["similarity"] == fresh["similarity"]


@pytest.mark.parametrize("fixture", sorted((ROOT / "tests/formats").glob("v*")), ids=lambda path: path.name)
def test_every_released_format_opens_whole_and_scores(fixture):
    shutil.copytree(fixture / "store", "store")
    assert "is sound" in run("verify", "--store", "store")
    assert run("export", "--store", "store") == (fixture / "export.csv").read_text()
    assert Path("store/PRECEDENT").read_text() == (fixture / "store/PRECEDENT").read_text()
    flags = ["--store", "store", "--model", fixture / "model.json", "--config", fixture / "config.toml"]
    expected = [float(row["score"]) for row in rows((fixture / "scores.csv").read_text())]
    assert scores(fixture / "next.csv", *flags, env=KEY) == pytest.approx(expected, abs=0.01)
    assert Path("store/PRECEDENT").read_text().startswith("format 2\n")
    assert "is sound" in run("verify", "--store", "store")
