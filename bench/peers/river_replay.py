"""River's Half-Space Trees, scoring and then learning each charge: river_replay.py IN OUT."""

import csv
import math
import sys

from river.anomaly import HalfSpaceTrees


def replay(source: str, out: str) -> None:
    trees = HalfSpaceTrees(seed=1)
    categories: dict[str, int] = {}
    with open(source, newline="") as charges, open(out, "w") as scores:
        for charge in csv.DictReader(charges):
            # The trees want each feature between 0 and 1.
            features = {
                "amount": min(math.log1p(abs(float(charge["amount"]))) / 10, 1),
                "hour": int(charge["time"][11:13]) / 24,
                "category": categories.setdefault(charge["category"], len(categories)) / 32,
            }
            scores.write(f"{charge['id']},{trees.score_one(features):.4f}\n")
            trees.learn_one(features)


if __name__ == "__main__":
    replay(sys.argv[1], sys.argv[2])
