"""Refusals, backups, erasure, re-encoding and retention."""

import json
import os
import resource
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
    write("store/PRECEDENT", (store / "PRECEDENT").read_text().replace("format 3", "format 99"))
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


@pytest.mark.parametrize(
    "form", ['"{}"\r\n', "\ufeff{}\xa0\r", "'{}", "{}.0", "{};;", 'card\n"{}"', "Name;Card\nx, y;{}\n;\n"]
)
def test_a_list_of_cards_erases_them_however_it_was_saved(store, form):
    assert "Erased 40 charges of 1 card" in run("erase", "--store", "store", stdin=form.format(CARD).encode())


@pytest.mark.parametrize("line", ["4.11111E+15", "4,11111E+15", f'["{CARD}"]', f"{CARD},5500000000000004", f'"{CARD}'])
def test_a_list_that_would_erase_the_wrong_cards_or_none_is_refused(store, line):
    assert "standard input:2: card: " in refused("erase", "--store", "store", stdin=f"{CARD}\n{line}\n".encode())
    assert "40 charges" in run("verify", "--store", "store")


def test_a_store_remembers_its_retention_and_shortens_it_only_when_told_to():
    def stored():
        return len(rows(run("export", "--store", "store")))

    years = [charge(f"c{day}", day - 1000) for day in range(1000)]
    long, short = (write(f"{days}.toml", f'[store]\nretention = "{days}d"') for days in (2555, 100))
    run("replay", write_rows("a.csv", years[:700]), "--store", "store", "--config", long)
    run("replay", write_rows("b.csv", years[700:]), "--store", "store")
    assert stored() == 1000
    for config in (short, write("few.toml", "[memory]\nmax_charges = 50")):
        assert "precedent shorten" in refused("replay", "b.csv", "--store", "store", "--config", config)
    assert stored() == 1000
    run("shorten", "--store", "store", "--config", short)
    assert 100 <= stored() <= 107

    said = run("replay", "a.csv", "b.csv", "--store", "default", "--out", "o.csv", "--summary", "s.json")
    lost = json.loads(Path("s.json").read_text())["past_retention"]
    assert f"will not keep the {lost} charges" in said
    assert lost == 1000 - len(rows(run("export", "--store", "default")))


@pytest.mark.release_only
def test_a_sound_store_is_never_called_damaged_for_want_of_descriptors(store):
    for limit in range(5, 25):
        done = subprocess.run(
            [PROGRAM, "verify", "--store", "store"],
            capture_output=True,
            text=True,
            preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)),
        )
        assert "is sound" in done.stdout or ("open files" in done.stderr and "salvage" not in done.stderr), done
    assert done.returncode == 0


@pytest.mark.concurrent
def test_verify_and_export_are_right_while_the_service_rewrites_its_files(store, serve):
    server = serve("--config", write("c.toml", '[server]\npurge_interval = "10ms"'))

    def churn():
        for number in range(40):
            server.score_all(habits(f"card {number}", f"{number}-"))
            server.ok("/v1/cards/erase", {"card": f"card {number}"})
            time.sleep(0.03)

    with ThreadPoolExecutor(1) as pool:
        churning = pool.submit(churn)
        while not churning.done():
            assert "is sound" in run("verify", "--store", "store")
            assert len(rows(run("export", "--store", "store"))) in (40, 80)
        churning.result()
    assert server.events("purged")
