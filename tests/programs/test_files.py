"""Files as people save them, bad rows, and init."""

import contextlib
import gzip
import json
import os
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from support import CARD, PROGRAM, ROOT, eventually, refused, rows, run, scores, write, write_rows

TIMES = [datetime(2025, 3, 1, 9, 30) + timedelta(hours=31 * i) for i in range(40)]
AMOUNTS = [1945.0 if i == 30 else -99.0 if i == 20 else 12.5 + i % 5 * 7 for i in range(40)]


def table(time=lambda t: t.isoformat(), amount="{:.2f}".format, mcc="0742", yes="true"):
    return [
        {
            "card": CARD,
            "time": time(t),
            "amount": amount(a),
            "merchant": f"Café, {i % 3}",
            "category": mcc,
            "online": yes,
        }
        for i, (t, a) in enumerate(zip(TIMES, AMOUNTS, strict=True))
    ]


def text(content=None, **dialect):
    return Path(write_rows("made.csv", content or table(), **dialect)).read_bytes().decode()


def european(amount):
    return f"{amount:,.2f}".translate(str.maketrans(",.", ".,"))


FORMS = {
    "semicolons": lambda: text(table(amount=european), delimiter=";"),
    "tabs": lambda: text(delimiter="\t", lineterminator="\r"),
    "bars": lambda: text(delimiter="|", lineterminator="\n"),
    "byte-order mark": lambda: "\ufeff" + text(),
    "gzip": lambda: gzip.compress(text().encode()),
    "json lines": lambda: "\n".join(map(json.dumps, table(amount=float, yes=True))),
    "title and empty rows": lambda: "Card report\r\n\r\n" + text().replace("\r\n", ",,\r\n,,,,,,,\r\n\r\n"),
    "headers": lambda: text([{f" {k.upper()} ": row[k] for k in reversed(row)} for row in table()]),
    "line breaks": lambda: text([row | {"memo": 'one\n"two"'} for row in table()]),
    "dollars": lambda: text(table(amount="${:,.2f}".format)),
    "brackets": lambda: text(table(amount=lambda a: f"({-a:.2f})" if a < 0 else f"{a:,.2f}")),
    "day first": lambda: text(table(time="{:%d/%m/%Y %H:%M}".format)),
    "month first": lambda: text(table(time="{:%m/%d/%y %I:%M %p}".format)),
    "month names": lambda: text(table(time="{:%d %b %Y %H:%M}".format)),
    "milliseconds": lambda: text(table(time=lambda t: (t - datetime(1970, 1, 1)) // timedelta(milliseconds=1))),
    "lost zeros": lambda: text(table(mcc="742", yes="Y")),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_files_answers(form):
    assert run("replay", write("form", FORMS[form]())) == run("replay", write("clean.csv", text()))


def test_standard_input_minor_units_encodings_and_spread_columns():
    expected = scores(write("clean.csv", text()))
    assert scores("-", stdin=text().encode()) == expected
    cents = write("cents.csv", text(table(amount=lambda a: round(100 * a))))
    assert scores(cents, "--config", write("c.toml", "[input]\nminor_digits = 2")) == expected
    assert scores(write("old.csv", text().encode("cp1252")), "--encoding", "windows-1252") == expected
    spread = [
        row | {"user": 7, "year": t.year, "month": t.month, "day": t.day, "time": f"{t:%H:%M}"}
        for row, t in zip(table(), TIMES, strict=True)
    ]
    maps = [f"--map={pair}" for pair in ("card=user", "card=card", "time=year", "time=month", "time=day", "time=time")]
    assert scores(write_rows("spread.csv", spread), *maps) == expected


@pytest.mark.parametrize(
    "content, complaint",
    [
        ("card,time,amount\na,03/04/2025,1\n", "input.date_order"),
        ('card,time,amount\na,2025-03-04,"1,234"\n', "input.decimal_mark"),
        ("card,time,amount\n4.53E+15,2025-03-04,1\n", "would merge different cards"),
        (b"card,time,amount\na,2025-03-04,1\ncaf\xe9,2025-03-04,1\n", "f:3: the text is not valid UTF-8. Name its enc"),
        (b"PK\x03\x04rest", "workbook"),
        (b"PAR1rest", "Parquet"),
        ("card,time,amt\na,2025-03-04,1\n", 'Did you mean "amt"'),
        ('card,time,amount\n"a,2025-03-04,1\n' + "b,2025-03-04,1\n" * 200_000, "f:2: a quote is opened and not closed"),
        ("card,time,amount\n" + "x" * 2_000_000, "longer than the limit"),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_is_named(content, complaint):
    assert complaint in refused("replay", write("f", content))


def test_a_bad_row_changes_nothing_unless_it_is_set_aside():
    content = table()
    content[7]["amount"] = "twelve"
    write_rows("f.csv", content)
    write("out.csv", "before")
    complaint = refused("replay", "f.csv", "--store", "store", "--out", "out.csv")
    assert 'f.csv:9: column "amount": "twelve" is not a number' in complaint and CARD not in complaint
    assert Path("out.csv").read_text() == "before" and not Path("store").exists()

    assert len(scores("f.csv", "--rejects", "bad.csv", "--summary", "s.json")) == 39
    assert json.loads(Path("s.json").read_text())["rejected"] == 1
    assert [row["rejected_line"] for row in rows(Path("bad.csv").read_text())] == ["9"]
    assert os.stat("bad.csv").st_mode & 0o077 == 0


def test_outputs_spare_inputs_and_hold_no_formula():
    write_rows("f.csv", [row | {"memo": "=cmd()"} for row in table()])
    assert "would be overwritten" in refused("replay", "f.csv", "--out", "./f.csv")
    assert {row["memo"] for row in rows(run("replay", "f.csv", "--keep", "memo"))} == {"'=cmd()"}


def test_init_finds_the_fields_and_keeps_out_answers_ids_and_people():
    content = [
        {
            "Row": i,
            "Txn Ref": f"t{i}",
            "CC Num": 4111111111111111 + i % 9,
            "Posted At": TIMES[0] + timedelta(hours=i),
            "Amt": f"{5 + i % 17}.50",
            "Merchant ID": f"m{i % 11}",
            "Customer Name": f"Name {i % 7}",
            "Billing Address": f"{i % 13} Main St",
            "Desk": "north" if i % 10 else "south",
            "Device": ["phone", "watch", "card"][i % 7 % 3],
            "Is Fraud?": "No" if i % 10 else "Yes",
        }
        for i in range(300)
    ]
    report = run("init", write_rows("f.csv", content), "--out", "c.toml")
    config = Path("c.toml").read_text()
    for line in ('card = "CC Num"', 'time = "Posted At"', 'amount = "Amt"', 'label = "Is Fraud?"', 'name = "device"'):
        assert line in config
    for name in ("Row", "Customer Name", "Billing Address", "Desk"):
        assert f"# Left out: {name}, because" in config
    assert "41111111" not in report + config and "Main St" not in report
    assert len(scores("f.csv", "--config", "c.toml")) == 300


def test_init_names_what_it_could_not_decide():
    report = run("init", write("f.csv", "card,date,note\na,03/04/2025,x\na,05/04/2025,y\n"), "--out", "c.toml")
    assert "No column looks like the amount" in report and "input.date_order" in report


@pytest.mark.parametrize("name", ["orders", "sensors"])
def test_tables_that_are_not_charges_replay_and_rank_their_odd_row_first(name):
    example = ROOT / "config/examples" / name
    run("init", f"{example}.csv", "--out", "proposed.toml")
    for config in (f"{example}.toml", "proposed.toml"):
        found = rows(run("replay", f"{example}.csv", "--config", config))
        assert max(found, key=lambda row: float(row["score"]))["id"].endswith("odd")


def test_a_statements_negative_spending_is_named_and_init_settles_it():
    purchases = [{"card": "a", "time": TIMES[0] + timedelta(hours=i), "amount": 500 + i % 7} for i in range(60)]
    statement = [{"Account": "a", "Date": row["time"], "Amount cents": -100 * row["amount"]} for row in purchases]
    maps = ["--map=card=Account", "--map=time=Date", "--map=amount=Amount cents"]
    assert "input.spending" in refused("replay", write_rows("f.csv", statement), *maps)
    run("init", "f.csv", "--out", "c.toml")
    run("replay", "f.csv", "--config", "c.toml", "--summary", "s.json")
    assert json.loads(Path("s.json").read_text())["amount_total"] == sum(row["amount"] for row in purchases)


@pytest.mark.parametrize("line", [f"{CARD},2025-03-04,4.80\n", "4111 1111 1111 1111,cafe,yesterday\n"])
def test_a_file_with_no_header_shows_no_card(line):
    write("f.csv", line * 3)
    for command in ("init", "replay"):
        complaint = refused(command, "f.csv")
        assert "first row looks like data" in complaint and "1111" not in complaint


def test_a_card_number_is_one_card_however_it_is_grouped():
    content = table()
    content[5]["card"], content[9]["card"] = "4111 1111 1111 1111", "4111-1111-1111-1111"
    assert scores(write_rows("grouped.csv", content)) == scores(write("clean.csv", text()))


def test_an_export_is_read_as_written_whatever_the_settings_for_other_files():
    settings = '[input]\nencoding = "windows-1252"\nminor_digits = 2\ndecimal_mark = ","\ncolumns.card = "Karte"'
    cents = text(table(amount=lambda a: round(100 * a))).replace("card", "Karte").encode("cp1252")
    flags = ["--config", write("c.toml", settings), "--store", "store"]
    expected = run("replay", write("f.csv", cents), *flags)
    run("export", "--store", "store", "--out", "export.csv")
    assert run("replay", "export.csv", *flags[:2]) == run("replay", "export.csv", *flags) == expected


def test_an_endless_line_on_standard_input_is_refused_as_in_a_file():
    with subprocess.Popen(
        [PROGRAM, "replay", "-"], stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as process:
        with pytest.raises(BrokenPipeError):
            process.stdin.write(b"card,time,amount\n")
            for _ in range(64):
                process.stdin.write(b"x" * 2**20)
        assert b"standard input:2: the row is longer than the limit" in process.stderr.read()
    assert process.returncode == 2


def test_standard_input_waits_on_the_disk_with_no_card_in_the_clear():
    Path("temporary").mkdir()
    words, environment = [PROGRAM, "replay", "-", "--out", "o.csv"], os.environ | {"TMPDIR": "temporary"}
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=environment) as process:
        process.stdin.write(b"card,time,amount\n")
        process.stdin.writelines(f"{CARD[:-4]}{n:04},2025-01-01T10:00,5\n".encode() for n in range(10_000))
        process.stdin.flush()

        def spooled():
            with contextlib.suppress(FileNotFoundError):
                files = [path for path in Path(f"/proc/{process.pid}/fd").iterdir() if "temporary" in os.readlink(path)]
                return files and files[0].read_bytes()

        assert CARD[:-4].encode() not in eventually(spooled)
    assert len(rows(Path("o.csv").read_text())) == 10_000
