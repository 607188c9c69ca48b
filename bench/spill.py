"""Whether the memory of replay --store and calibrate stays put as a file grows past it."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from harness import PRECEDENT, Figure, measure
from replay import charges

COPIES = 8


def run(scratch: Path) -> Iterator[Figure]:
    table = charges(scratch).drop(columns="label")
    times = pd.to_datetime(table["time"], utc=True)
    span = times.max() - times.min()
    file, config = scratch / "long.csv", scratch / "small.toml"
    config.write_text("[store]\ncache_mb = 32\nscratch_mb = 64\n")
    # The same history again and again, with new cards every month, so that no cache could hold them all.
    for copy in range(COPIES):
        shifted = (times - (COPIES - 1 - copy) * span).dt.tz_localize(None).astype(str)
        part = table.assign(id=table["id"] + f"-{copy}", card=table["card"] + "/" + shifted.str[:7], time=shifted)
        part.to_csv(file, mode="a", header=copy == 0, index=False)
    megabytes = file.stat().st_size / 2**20
    for name, *words in (("replay", "--store", scratch / "store"), ("calibrate",)):
        cost = measure(PRECEDENT, name, file, *words, "--config", config, "--out", scratch / "out")
        rate = COPIES * len(table) / cost.seconds
        detail = f"{cost.megabytes:.0f} MiB for {megabytes:.0f}, at {rate:,.0f} charges a second"
        yield Figure(f"{name}'s memory, as a share of a large file", cost.megabytes / megabytes, detail, at_most=1)
