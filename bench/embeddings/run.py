"""Measures what embeddings add on banking77, through the sluice command and a real encoder.

Run it from the repository's root, with go and fasttext on the PATH.
"""

import argparse
import re
import subprocess
import tempfile
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path
from statistics import mean

from encoder import Encoder, handler
from harness import Row, Sluice, draw, read, table_head, table_row, write
from sklearn.datasets import load_svmlight_files
from sklearn.linear_model import LogisticRegression

SPARSE, JOINED = "sparse (default)", "sparse + MiniLM"
PIPELINES = {
    SPARSE: [],
    "sparse + word vectors": ["--embedding", "words"],
    JOINED: ["--embedding", "minilm"],
    "MiniLM alone": ["--embedding", "minilm", "--ngrams", "0"],
}
TARGETS = {"the name": 60, "the name and 1": 68, "10": 84, "all": 94}  # for JOINED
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


def skipgram(rows: list[Row], work: Path) -> Path:
    """Makes word vectors from the training texts, without their labels."""
    corpus = work / "corpus.txt"
    corpus.write_text("\n".join(" ".join(re.findall(r"\w+", row["text"].lower())) for row in rows))
    options = ["-minCount", "2", "-epoch", "25", "-bucket", "100000", "-thread", "1", "-verbose", "0"]
    subprocess.run(
        ["fasttext", "skipgram", "-input", corpus, "-output", work / "words", *options], check=True
    )
    return work / "words.vec"


def batch_accuracy(sluice: Sluice, model: str, train: Path, test: Path, work: Path) -> float:
    """Fits scikit-learn to the very vectors that the model's pipeline gives."""
    for source, name in (train, "train.svm"), (test, "test.svm"):
        sluice("vectorize", source, "--model", model, "--output", work / name)
    x, y, test_x, test_y = load_svmlight_files([work / "train.svm", work / "test.svm"])
    used = x.getnnz(axis=0) > 0  # the other columns' weights would stay 0
    fits = (LogisticRegression(C=c, max_iter=1000).fit(x[:, used], y) for c in PENALTIES)
    return 100 * max(fit.score(test_x[:, used], test_y) for fit in fits)


def measure(datasets: Path, draws: int, encoder_url: str, work: Path) -> bool:
    train, test = (datasets / "banking77" / f"{split}.jsonl.gz" for split in ("train", "test"))
    rows = read(train)
    sluice = Sluice(work, f"--encoder=minilm={encoder_url}", f"--word-vectors=words={skipgram(rows, work)}")
    labels = sorted({row["label"] for row in rows})
    names = [{"label": label, "text": label.replace("_", " ")} for label in labels]
    sizes = {"the name": [names], "the name and 1": [names + draw(rows, 1, n) for n in range(draws)]}
    sizes |= {str(shots): [draw(rows, shots, n) for n in range(draws)] for shots in (1, 10, 30)}
    sizes["all"] = [rows]

    table_head("Examples a label", *PIPELINES)
    results = {}
    for size, samples in sizes.items():
        files = [write(sample, work / f"{n}.jsonl") for n, sample in enumerate(samples)]
        prefix = size.replace(" ", "-")
        results[size] = {
            name: mean(
                sluice.accuracy(f"{prefix}-{i}-{n}", flags, file, test) for n, file in enumerate(files)
            )
            for i, (name, flags) in enumerate(PIPELINES.items())
        }
        table_row(size, *results[size].values())
    batch = batch_accuracy(sluice, f"all-{list(PIPELINES).index(JOINED)}-0", train, test, work)
    table_row("all, scikit-learn", *(batch if name == JOINED else "" for name in PIPELINES))

    for size, target in TARGETS.items():
        print(f"With {size}, {JOINED} gets {results[size][JOINED]:.2f} (target: {target} or more).")
    return all(results[size][JOINED] >= target for size, target in TARGETS.items())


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
