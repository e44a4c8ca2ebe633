"""Prints the seconds that scikit-learn takes to find five neighbours of each text of a file."""

import json
import sys
import time

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors


def main(path: str) -> None:
    with open(path, encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    started = time.perf_counter()
    vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    NearestNeighbors(n_neighbors=5, metric="cosine", n_jobs=-1).fit(vectors).kneighbors()
    print(f"{time.perf_counter() - started:.6f}")


main(sys.argv[1])
