"""Prints the seconds that HashingVectorizer takes: vectorize.py words|chars FILE.jsonl."""

import json
import sys
import time

from sklearn.feature_extraction.text import HashingVectorizer


def main(kind: str, path: str) -> None:
    with open(path, encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    if kind == "words":
        vectorizer = HashingVectorizer(ngram_range=(1, 2))
    else:
        vectorizer = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 5))
    started = time.perf_counter()
    vectorizer.transform(texts)
    print(f"{time.perf_counter() - started:.6f}")


main(*sys.argv[1:])
