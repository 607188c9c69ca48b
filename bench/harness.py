"""What the benchmarks share: running programs, and recording figures."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build/bench"
PRECEDENT = BUILD / "precedent"
ADMIN_KEY = "bench-admin"
DATA = Path(os.environ.get("PRECEDENT_DATA", ROOT.parent / "shared/data"))


@dataclass
class Figure:
    name: str
    value: float
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None

    def row(self) -> str:
        target, met = "", ""
        if self.at_least is not None:
            target, met = f">= {self.at_least:g}", "met" if self.value >= self.at_least else "MISSED"
        if self.at_most is not None:
            target, met = f"<= {self.at_most:g}", "met" if self.value <= self.at_most else "MISSED"
        return f"{self.name:<62} {self.value:>9.3f} {target:>8} {met:<6}  {self.detail}"


@dataclass
class Cost:
    seconds: float
    megabytes: float


def measure(*words: object) -> Cost:
    start = time.monotonic()
    # GNU time reports the program's own peak. A child of this process would start with this one's.
    done = subprocess.run(["time", "-f", "%M", *map(str, words)], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return Cost(time.monotonic() - start, int(done.stderr.split()[-1]) / 1024)


def quickest(*words: object) -> Cost:
    return min((measure(*words) for _ in range(3)), key=lambda cost: cost.seconds)


@dataclass
class Running:
    words: tuple[object, ...]
    process: subprocess.Popen[bytes]
    port: str
    start_seconds: float
    answered: int = 0

    def load(self, seconds: float, cards: int, rate: float = 0, busy_share: float = 0) -> dict[str, float]:
        words = [BUILD / "load", self.port, seconds, cards, rate, self.answered, busy_share]
        found: dict[str, float] = json.loads(subprocess.check_output(list(map(str, words))))
        if found["failures"]:
            raise RuntimeError(f"{found['failures']} requests failed")
        self.answered += int(found["answers"])
        return found

    def processor_seconds(self) -> float:
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


@contextmanager
def serving(*words: object, **variables: str) -> Iterator[Running]:
    start = time.monotonic()
    environment = os.environ | {"PRECEDENT_API_KEY": "bench", "PRECEDENT_ADMIN_KEY": ADMIN_KEY} | variables
    with subprocess.Popen(list(map(str, words)), stderr=subprocess.PIPE, env=environment) as process:
        try:
            url = next(json.loads(line)["url"] for line in process.stderr or [] if b'"listening"' in line)
            yield Running(words, process, url.rpartition(":")[2], time.monotonic() - start)
        finally:
            process.terminate()
