"""Repeats a training set as lines of LABEL, a tab and TEXT."""

import gzip
import itertools
import json
import random
import sys

DOCUMENTS = 200_000

with gzip.open(sys.argv[1]) as file:
    rows = [json.loads(line) for line in file]
labels = sorted({row["label"] for row in rows})
draw = random.Random(1)
sys.stdout.reconfigure(encoding="utf-8")
for row in itertools.islice(itertools.cycle(rows), DOCUMENTS):
    # A tenth of the labels are redrawn, so that a learner cannot coast on examples that it knows.
    label = draw.choice(labels) if draw.random() < 0.1 else row["label"]
    print(label, " ".join(row["text"].splitlines()), sep="\t")
