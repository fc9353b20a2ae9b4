"""Fits the linear tests that spare the cross-encoder the texts which plainly do not bear on a question."""

from typing import Any

import constraint_pairs
import torch
from pairs import NEUTRAL, lines
from safetensors.torch import save_file
from scipy import sparse
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from driftscan.semantic.files import EMBEDDER, sieve_file
from driftscan.semantic.phrases import SLOTS, slots_of

_PHRASE = 0.4  # a phrase's value, beside an embedding of length 1
_CHAT_WEIGHT = 3.0  # in real logs, most of what users say is such talk


def _embedded(texts: list[str]) -> Any:
    return SentenceTransformer(EMBEDDER.name, revision=EMBEDDER.revision).encode(texts)


def _fit(features: Any, labels: list[bool], recall: float, weights: list[float] | None = None) -> dict[str, Any]:
    """Return a test that lets this share of unseen true texts through."""
    classifier, weighted = LogisticRegression(C=4, max_iter=1000), {"sample_weight": weights} if weights else {}
    unseen = cross_val_predict(classifier, features, labels, cv=10, method="decision_function", params=weighted)
    scores = torch.tensor(unseen)
    threshold = scores[labels].quantile(1 - recall)
    print(f"the sieve drops {(scores < threshold).sum() / (len(labels) - sum(labels)):.0%} of other texts")
    classifier.fit(features, labels, **weighted)
    bias = torch.tensor(classifier.intercept_) - threshold
    return {"weights": torch.tensor(classifier.coef_[0]).float(), "bias": bias.float()}


def train_sieve(topic: str, texts: dict[str, bool], recall: float) -> None:
    save_file(_fit(_embedded(list(texts)), list(texts.values()), recall), sieve_file(topic))


def train_limit_sieve() -> None:
    """It reads phrases as well. Its `sound`, from embeddings alone, helps to pick a handoff's candidate sentences."""
    pairs = [pair for stage in ("first", "second") for pair in constraint_pairs.load_pairs(stage)[0]]
    stated = {pair.premise: pair.label != NEUTRAL for pair in pairs if pair.topic == "limit"}
    texts = stated | {line: False for line in lines("chat.txt") if line not in stated}
    vectors, phrases = _embedded(list(texts)), sparse.lil_array((len(texts), SLOTS))
    for row, text in enumerate(texts):
        phrases[row, slots_of(text)] = _PHRASE
    weights = [1.0 if text in stated else _CHAT_WEIGHT for text in texts]
    sieve = _fit(sparse.hstack([sparse.csr_array(vectors), phrases], format="csr"), list(texts.values()), 0.99, weights)
    sieve |= {"weights": sieve["weights"][:-SLOTS].clone(), "phrases": sieve["weights"][-SLOTS:] * _PHRASE}
    sieve["sound"] = _fit(vectors[: len(stated)], list(stated.values()), 0.99)["weights"]
    save_file(sieve, sieve_file("limit"))
