"""Writes the tokens that Hugging Face's library gives, for TestLibrary to compare with.

It needs huggingface_hub and tokenizers below version 1, so requirements.txt does not suit it.
"""

import argparse
import gzip
import json
import random
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODELS = ["all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"]
PARTS = [
    *"aZ9 \t\r\n.'#_-▁ÉİßΣﬁ①ｶﾞ中한ก้कि😀\u200d\u0301\u0323\u00ad\u00a0\u0085\u2028\ufffd\x00",
    *["[MASK]", "[UNK]", "<mask>", "</s>", "<unk>", "##", "\r\n", "  ", "card", "Straße", "x" * 60, "🇩🇪"],
]


def texts(datasets: Path | None, rows: int | None) -> Iterator[str]:
    chance = random.Random(1)
    for _ in range(5000):
        yield "".join(chance.choices(PARTS, k=chance.randint(1, 12)))
    for path in sorted(datasets.glob("*/t*.jsonl.gz")) if datasets else []:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            yield from (json.loads(line)["text"] for line in islice(lines, rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--datasets", type=Path, help="a folder of NAME/{train,test}.jsonl.gz")
    parser.add_argument("--rows", type=int, help="how many to take from each file; all by default")
    parser.add_argument("--also", type=Path, action="append", default=[], help="another model's folder")
    args = parser.parse_args()
    files = {name: hf_hub_download(f"sentence-transformers/{name}", "tokenizer.json") for name in MODELS}
    files |= {folder.name: str(folder / "tokenizer.json") for folder in args.also}
    for name, file in files.items():
        (args.output / name).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, args.output / name / "tokenizer.json")
        tokenizer = Tokenizer.from_file(file)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        with (args.output / name / "tokens.jsonl").open("w") as lines:
            for text in texts(args.datasets, args.rows):
                ids = tokenizer.encode(text, add_special_tokens=False).ids
                print(json.dumps({"text": text, "ids": ids}), file=lines)


if __name__ == "__main__":
    main()
