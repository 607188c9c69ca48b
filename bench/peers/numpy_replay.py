"""The textbook recipe in NumPy, with an array for each card: numpy_replay.py IN OUT."""

import sys

import numpy as np
import pandas as pd


def replay(source: str, out: str) -> None:
    charges = pd.read_csv(source)
    hours = charges["time"].str[11:13].astype(int) + charges["time"].str[14:16].astype(int) / 60
    angle = hours.to_numpy() * np.pi / 12
    buckets = np.eye(6)[np.searchsorted([15, 60, 150, 600, 2000], charges["amount"], side="right")]
    blocks = [1.3 * buckets, 0.45 * np.sin(angle), 0.45 * np.cos(angle), 0.75 * pd.get_dummies(charges["category"])]
    vectors = np.column_stack(blocks).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

    similarity = np.full(len(charges), np.nan)
    for rows in charges.groupby("card").indices.values():
        own = vectors[rows]
        for seen in range(1, len(rows)):
            cosines = own[:seen] @ own[seen]
            nearest = cosines.argpartition(-min(20, seen))[-20:]
            rebuilt = np.exp(5 * cosines[nearest]) @ own[nearest]
            similarity[rows[seen]] = rebuilt @ own[seen] / np.sqrt(rebuilt @ rebuilt)
    charges.assign(similarity=similarity)[["id", "similarity"]].to_csv(out, index=False)


if __name__ == "__main__":
    replay(sys.argv[1], sys.argv[2])
