"""Learns a few synthetic messages and scores new ones. Start `sluice serve` first."""

import os

import sluice

MESSAGES = [
    ("You have won a cash prize, claim it now", "spam"),
    ("Are we still on for lunch tomorrow?", "ham"),
    ("Free entry: reply now to win a holiday", "spam"),
    ("The meeting has moved to three o'clock", "ham"),
]

with sluice.Client(os.environ.get("SLUICE_SERVER", "127.0.0.1:7420")) as client:
    print(client.learn("python-example", MESSAGES).learned, "examples learned")
    texts = ["Claim your free prize", "Lunch after the meeting?"]
    for text, prediction in zip(texts, client.score("python-example", texts), strict=True):
        print(f"{prediction.label:4} {prediction.probability:.2f}  {text}")
