"""What the measurements of embeddings share. Run them from the repository's root."""

import gzip
import json
import random
import subprocess
from collections import defaultdict
from pathlib import Path

Row = dict[str, str]


class Sluice:
    def __init__(self, work: Path, *sources: str) -> None:
        binary = work / "sluice"
        subprocess.run(["go", "build", "-o", binary, "./cmd/sluice"], check=True)
        self.command = [binary, "--data", work / "data", *sources]

    def __call__(self, *args: str | Path) -> str:
        done = subprocess.run([*self.command, *args], capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(done.stderr)
        return done.stdout

    def accuracy(self, model: str, flags: list[str], train: Path, test: Path, *learning: str) -> float:
        self("create", model, *flags)
        self("learn", model, train, *learning)
        return 100 * json.loads(self("eval", model, test, "--json"))["accuracy"]


def read(path: Path) -> list[Row]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write(rows: list[Row], path: Path) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def draw(rows: list[Row], shots: int, seed: int) -> list[Row]:
    by_label = defaultdict(list)
    for row in rows:
        by_label[row["label"]].append(row)
    chance = random.Random(seed)
    return [row for own in by_label.values() for row in chance.sample(own, min(shots, len(own)))]


def table_row(*cells: object) -> None:
    print("|", " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def table_head(*headings: str) -> None:
    table_row(*headings)
    table_row(*["---"] * len(headings))
