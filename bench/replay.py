"""replay beside its peers, and on longer and lopsided files."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from harness import BUILD, DATA, PRECEDENT, ROOT, Cost, Figure, measure, quickest

COLUMNS = ["id", "card", "time", "amount", "category", "merchant", "lat", "lon", "label"]
SPARKOV = ["trans_num", "cc_num", "trans_date_trans_time", "amt", "category", "merchant", "merch_lat", "merch_long"]


def charges(scratch: Path) -> pd.DataFrame:
    if (DATA / "sparkov.csv.gz").exists():
        return pd.read_csv(DATA / "sparkov.csv.gz", dtype=str)[[*SPARKOV, "is_fraud"]].set_axis(COLUMNS, axis=1)
    print("The Sparkov file is not in PRECEDENT_DATA, so simulated charges stand in.", file=sys.stderr)
    measure(PRECEDENT, "simulate", "--cards", 1000, "--days", 650, "--out", scratch / "simulated.csv")
    return pd.read_csv(scratch / "simulated.csv", dtype=str)[COLUMNS]


def run(scratch: Path) -> Iterator[Figure]:
    table = charges(scratch)
    plain, labelled, out = scratch / "plain.csv", scratch / "labelled.csv", scratch / "out.csv"
    table.to_csv(labelled, index=False)
    table.drop(columns="label").to_csv(plain, index=False)
    for file in (plain, labelled):
        measure(PRECEDENT, "calibrate", file, "--until", table["time"][len(table) // 2], "--out", f"{file}.json")
    replay = [PRECEDENT, "replay", plain, "--model", f"{plain}.json", "--out", out]

    # Interleaved, so that a machine whose speed wanders treats both alike.
    costs: dict[str, list[Cost]] = {"0": [], "0,1": []}
    outputs = set()
    for cores in [*costs] * 5:
        costs[cores].append(measure("taskset", "--cpu-list", cores, *replay))
        outputs.add(hash(out.read_bytes()))
    if len(outputs) > 1:
        raise RuntimeError("two cores gave other output than one")
    one_core, own = (min(runs, key=lambda cost: cost.seconds) for runs in costs.values())

    def beside(name: str, seconds: float, target: float) -> Figure:
        rates = f"{len(table) / own.seconds:,.0f} against {len(table) / seconds:,.0f} charges a second"
        return Figure(f"replay, beside {name}", seconds / own.seconds, rates, at_least=target)

    def peer(script: str) -> float:
        return measure(sys.executable, ROOT / f"bench/peers/{script}_replay.py", plain, out).seconds

    numpy = peer("numpy")
    yield beside("NumPy", numpy, 20)
    counts = " ".join(map(str, table["card"].value_counts()))
    alone = min(float(subprocess.check_output(BUILD / "search_alone", input=counts, text=True)) for _ in range(3))
    detail = f"{1e6 * alone / len(table):.1f} µs a charge, shared perfectly by two cores"
    yield Figure("  finding the neighbours, and nothing else", numpy / (alone / 2), detail)
    yield beside("River's Half-Space Trees", peer("river"), 2)
    stock = measure(BUILD / "hnsw_replay", plain, out)
    yield beside("stock hnswlib in C++", stock.seconds, 3)
    sizes = f"{own.megabytes:.0f} against {stock.megabytes:.0f} MiB"
    yield Figure("replay's share of that peer's memory", own.megabytes / stock.megabytes, sizes, at_most=0.1)
    yield beside("itself on one core", one_core.seconds, 1.7)
    with_labels = quickest(PRECEDENT, "replay", labelled, "--model", f"{labelled}.json", "--out", out)
    yield Figure("replay's rate with labels, as a share", own.seconds / with_labels.seconds, at_least=0.5)
    graphs = measure(*replay, "--config", ROOT / "config/hnsw.toml")
    yield Figure("replay's rate with config/hnsw.toml, as a share", own.seconds / graphs.seconds)

    def cost_each(variant: pd.DataFrame) -> float:
        variant.drop(columns="label").to_csv(plain, index=False)
        return quickest(*replay).seconds / len(variant)

    usual = own.seconds / len(table)
    yield Figure(
        "time per charge, in a file ten times as long", usual / cost_each(table[: len(table) // 10]), at_most=1.5
    )
    by_graph = cost_each(table.assign(merchant="one"))
    yield Figure("time per charge, with one merchant on every charge", by_graph / usual)
    (scratch / "scan.toml").write_text("[store]\ngraph_from = 1000000\n")
    by_scan = quickest(*replay, "--config", scratch / "scan.toml").seconds / len(table)
    yield Figure("  the same, with a scan in place of its graph", by_scan / usual)
