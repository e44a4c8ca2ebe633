"""Measures what embeddings add on banking77, through the sluice command and a real encoder.

Run it from the repository's root, with go and fasttext on the PATH.
"""

import argparse
import gzip
import json
import random
import re
import subprocess
import tempfile
import threading
from collections import defaultdict
from http.server import ThreadingHTTPServer
from pathlib import Path
from statistics import mean

from encoder import Encoder, handler
from sklearn.datasets import load_svmlight_files
from sklearn.linear_model import LogisticRegression

SPARSE, JOINED = "sparse (default)", "sparse + MiniLM"
PIPELINES = {
    SPARSE: [],
    "sparse + word vectors": ["--embedding", "words"],
    JOINED: ["--embedding", "minilm"],
    "MiniLM alone": ["--embedding", "minilm", "--ngrams", "0"],
}
SHOTS = [1, 5, 10, 30]
PENALTIES = [10, 100]  # scikit-learn's C; it is credited with its best on the test set


class CachingEncoder(Encoder):
    """Encodes each text once, as every run sends the same ones."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self.known: dict[str, list[float]] = {}

    def encode(self, texts: list[str]) -> list[list[float]]:
        if new := [text for text in texts if text not in self.known]:
            self.known.update(zip(new, super().encode(new), strict=True))
        return [self.known[text] for text in texts]


class Sluice:
    def __init__(self, work: Path, encoder_url: str, word_vectors: Path) -> None:
        binary = work / "sluice"
        subprocess.run(["go", "build", "-o", binary, "./cmd/sluice"], check=True)
        self.command = [binary, "--data", work / "data", "--encoder", f"minilm={encoder_url}"]
        self.command += ["--word-vectors", f"words={word_vectors}"]

    def __call__(self, *args: str | Path) -> str:
        done = subprocess.run([*self.command, *args], capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(done.stderr)
        return done.stdout

    def accuracy(self, model: str, flags: list[str], train: Path, test: Path) -> float:
        self("create", model, *flags)
        self("learn", model, train)
        return 100 * json.loads(self("eval", model, test, "--json"))["accuracy"]


def skipgram(rows: list[dict[str, str]], work: Path) -> Path:
    """Makes word vectors from the training texts, without their labels."""
    corpus = work / "corpus.txt"
    corpus.write_text("\n".join(" ".join(re.findall(r"\w+", row["text"].lower())) for row in rows))
    options = ["-minCount", "2", "-epoch", "25", "-bucket", "100000", "-thread", "1", "-verbose", "0"]
    subprocess.run(
        ["fasttext", "skipgram", "-input", corpus, "-output", work / "words", *options], check=True
    )
    return work / "words.vec"


def draw(rows: list[dict[str, str]], shots: int, seed: int, path: Path) -> Path:
    by_label = defaultdict(list)
    for row in rows:
        by_label[row["label"]].append(row)
    chance = random.Random(seed)
    path.write_text(
        "".join(json.dumps(row) + "\n" for own in by_label.values() for row in chance.sample(own, shots))
    )
    return path


def batch_accuracy(sluice: Sluice, model: str, train: Path, test: Path, work: Path) -> float:
    """Fits scikit-learn to the very vectors that the model's pipeline gives."""
    for source, name in (train, "train.svm"), (test, "test.svm"):
        sluice("vectorize", source, "--model", model, "--output", work / name)
    x, y, test_x, test_y = load_svmlight_files([work / "train.svm", work / "test.svm"])
    used = x.getnnz(axis=0) > 0  # the other columns' weights would stay 0
    fits = (LogisticRegression(C=c, max_iter=1000).fit(x[:, used], y) for c in PENALTIES)
    return 100 * max(fit.score(test_x[:, used], test_y) for fit in fits)


def table_row(*cells: object) -> None:
    print("|", " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def measure(datasets: Path, draws: int, encoder_url: str, work: Path) -> bool:
    train, test = (datasets / "banking77" / f"{split}.jsonl.gz" for split in ("train", "test"))
    with gzip.open(train, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    sluice = Sluice(work, encoder_url, skipgram(rows, work))

    table_row("Examples a label", *PIPELINES)
    table_row(*["---"] * (1 + len(PIPELINES)))
    results = {}
    for shots in [*SHOTS, "all"]:
        files = (
            [train] if shots == "all" else [draw(rows, shots, n, work / f"{n}.jsonl") for n in range(draws)]
        )
        results[shots] = {
            name: mean(sluice.accuracy(f"{shots}-{i}-{n}", flags, file, test) for n, file in enumerate(files))
            for i, (name, flags) in enumerate(PIPELINES.items())
        }
        table_row(shots, *results[shots].values())
    batch = batch_accuracy(sluice, f"all-{list(PIPELINES).index(JOINED)}-0", train, test, work)
    table_row("all, scikit-learn", *(batch if name == JOINED else "" for name in PIPELINES))

    gain, gap = results[10][JOINED] - results[10][SPARSE], results["all"][JOINED] - batch
    print(f"\nWith ten examples a label, MiniLM adds {gain:.1f} points (target: 10 or more).")
    print(f"With all, Sluice is {gap:+.1f} points from scikit-learn (target: -1 or more).")
    return gain >= 10 and gap >= -1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path, help="the folder that holds banking77/{train,test}.jsonl.gz")
    parser.add_argument("--draws", type=int, default=3, help="random samples to average for each size")
    parser.add_argument("--threads", type=int, default=0, help="the encoder's threads; 0 uses every core")
    args = parser.parse_args()
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler(CachingEncoder(args.threads)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as work:
        if not measure(args.datasets, args.draws, f"http://127.0.0.1:{server.server_port}", Path(work)):
            raise SystemExit("A target was missed.")


if __name__ == "__main__":
    main()
