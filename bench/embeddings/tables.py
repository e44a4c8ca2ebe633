"""Measures what token tables add on English prose, through the sluice command."""

import argparse
import random
import tempfile
from pathlib import Path
from statistics import mean

from harness import Sluice, draw, read, table_head, table_row, write

SETS = ["banking77", "agnews", "sms", "ohsumed", "news20-clean", "github-issues", "imdb"]
SHOTS, DRAWS = 10, 3
# The order of a small set's rows moves its accuracy by more than the target allows, so several are averaged.
SMALL, ROWS_IN_ALL_ORDERS = 5000, 45_000


def measure(datasets: Path, tables: list[str], work: Path) -> bool:
    sluice = Sluice(work, *(f"--word-vectors={table}" for table in tables))
    names = [table.partition("=")[0] for table in tables]
    pipelines = {"sparse": []} | {name: ["--embedding", name] for name in names}
    few: dict[str, list[float]] = {name: [] for name in pipelines}
    full: dict[str, list[float]] = {name: [] for name in pipelines}
    table_head("set", *pipelines)
    for data in SETS:
        train, test = (datasets / data / f"{split}.jsonl.gz" for split in ("train", "test"))
        rows = read(train)
        files = [write(draw(rows, SHOTS, n), work / f"{n}.jsonl") for n in range(DRAWS)]
        orders = [
            write(random.Random(n).sample(rows, len(rows)), work / f"order-{n}.jsonl")
            for n in range(ROWS_IN_ALL_ORDERS // len(rows) if len(rows) < SMALL else 0)
        ]
        for name, flags in pipelines.items():
            model = f"{data}-{name}"
            few[name].append(mean(sluice.accuracy(f"{model}-{f.stem}", flags, f, test) for f in files))
            runs = [sluice.accuracy(f"{model}-{f.stem}", flags, f, test, "--in-order") for f in orders]
            full[name].append(mean(runs or [sluice.accuracy(model, flags, train, test)]))
        table_row(f"`{data}`", *(f"{few[name][-1]:.1f} / {full[name][-1]:.1f}" for name in pipelines))
    table_row("mean", *(f"{mean(few[name]):.1f} / {mean(full[name]):.1f}" for name in pipelines))

    first = names[0]
    gain = mean(few[first]) - mean(few["sparse"])
    worst = min(a - b for a, b in zip(full[first], full["sparse"], strict=True))
    print(f"\nWith {SHOTS} examples a label, {first} adds {gain:.2f} points (target: 7 or more).")
    print(f"With all, its worst change is {worst:+.2f} (target: -0.3 or more).")
    print(f"On {SETS[0]} it gets {full[first][0]:.2f} (target: 92 or more).")
    return gain >= 7 and worst >= -0.3 and full[first][0] >= 92


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path, help="a folder of NAME/{train,test}.jsonl.gz")
    parser.add_argument("tables", nargs="+", help="as for --word-vectors; the targets apply to the first")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        if not measure(args.datasets, args.tables, Path(work)):
            raise SystemExit("A target was missed.")


if __name__ == "__main__":
    main()
