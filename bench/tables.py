"""Direct columns against text, on the Ames houses and on generated tables."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, PRECEDENT, Figure, measure

ROWS = 1000


def generated() -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    """Each table, with the quantity that its target is a noisy reading of."""
    chance = np.random.default_rng(1)

    def normal(mean: float, spread: float, digits: int = 0) -> object:
        return chance.normal(mean, spread, ROWS).round(digits)

    def choice(*values: str) -> object:
        return chance.choice(values, ROWS)

    t = pd.DataFrame({f"x{i}": normal(0, 1, 4) for i in range(10)})
    yield "abstract", t, t.x0 - 0.8 * t.x1 + 0.6 * t.x2 + 0.5 * t.x3 * t.x4
    t = pd.DataFrame({"age": normal(52, 14), "bmi": normal(27, 4, 1), "blood pressure": normal(128, 16)})
    t = t.assign(smoker=choice("yes", "no", "no"), exercise=choice("never", "weekly", "daily"))
    yield (
        "health",
        t,
        t.age / 14 + t.bmi / 6 + t["blood pressure"] / 25 + 1.5 * (t.smoker == "yes") - (t.exercise == "daily"),
    )
    t = pd.DataFrame({"months": chance.integers(1, 72, ROWS), "bill": normal(70, 20), "calls": chance.poisson(2, ROWS)})
    t = t.assign(contract=choice("monthly", "yearly", "two years"), plan=choice("basic", "family", "premium"))
    yield "customer", t, t.bill / 30 - t.months / 25 + t.calls / 2 + 1.5 * (t.contract == "monthly")
    t = pd.DataFrame({"area": normal(1700, 450), "bedrooms": chance.integers(1, 6, ROWS), "built": normal(1980, 20)})
    t = t.assign(district=choice("centre", "suburb", "village"), condition=choice("poor", "fair", "good"))
    yield "real estate", t, t.area / 450 * (1 + (t.district == "centre") / 2) + t.built / 50 + (t.condition == "good")


def best_scores(scratch: Path, file: Path, *flags: object) -> dict[str, float]:
    """The best model's score for each encoder and embedder. PRECEDENT_EMBEDDER_URL adds the real embedder."""
    url, config, summary = os.environ.get("PRECEDENT_EMBEDDER_URL"), scratch / "config.toml", scratch / "summary.json"
    config.write_text(f'[embedder]\nurl = "{url}"\nmodel = "all-MiniLM-L6-v2"\n' if url else "")
    measure(PRECEDENT, "compare", file, "--config", config, "--summary", summary, *flags)
    best: dict[str, float] = {}
    for result in json.loads(summary.read_text())["results"]:
        name = f"{result['encoder']} {result['embedder'] or ''}".strip()
        best[name] = max(best.get(name, -np.inf), result["score"])
    return best


def listed(scores: dict[str, float], *starts: str) -> str:
    return ", ".join(f"{name} {score:.3f}" for name, score in scores.items() if name.startswith(starts))


def run(scratch: Path) -> Iterator[Figure]:
    file = scratch / "table.csv"
    for name, table, truth in generated():
        target = truth + np.random.default_rng(2).normal(0, 0.3 * truth.std(), ROWS)
        for task, values in (("regression", target.round(3)), ("classification", target > target.median())):
            table.assign(target=values).to_csv(file, index=False)
            plain = best_scores(scratch, file, "--target", "target")
            searched = best_scores(scratch, file, "--target", "target", "--search")
            detail = f"named: {listed(plain, 'text')}; searched: {listed(searched, 'text')}"
            yield Figure(f"{name}, {task}: direct", plain["direct"], detail)
    if not (DATA / "ames.csv").exists():
        return
    ames = best_scores(scratch, DATA / "ames.csv", "--target", "SalePrice", "--search")
    yield Figure("Ames: direct", ames["direct"], listed(ames, "typed"), at_least=0.91)
    yield Figure("Ames: text by search", ames["text built-in"], listed(ames, "text"), at_least=0.86)
    yield Figure(
        "Ames: hybrid less direct", ames["hybrid built-in"] - ames["direct"], listed(ames, "hybrid"), at_least=0
    )
