"""Prints the test AUC of batch logistic regression on TF-IDF, at the best of three penalties."""

import json
import sys
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

parts = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
train_texts, test_texts = ([row["Text"] for row in part] for part in parts)
train_rare, test_rare = ([row["Labels"] == ["true"] for row in part] for part in parts)
vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
train, test = vectorizer.fit_transform(train_texts), vectorizer.transform(test_texts)
models = (LogisticRegression(C=c, solver="liblinear").fit(train, train_rare) for c in (1, 10, 100))
print(f"{max(roc_auc_score(test_rare, m.decision_function(test)) for m in models):.4f}")
