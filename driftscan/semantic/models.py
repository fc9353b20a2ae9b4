"""Answers questions in batches: embeddings pick the sentences, and the cross-encoder gives the verdict."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import torch
from peft import PeftModel
from safetensors.torch import load_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers.utils import logging

from driftscan.meaning.questions import pair
from driftscan.model.question import Question, Reply
from driftscan.semantic.files import ADAPTER, MAX_TOKENS, SIEVE, ModelFiles

_CANDIDATES = 3
_CHUNK = 256  # pairs between two reports of progress
_NEUTRAL = Reply(0.0, 0.0)


class Models:
    def __init__(self, files: ModelFiles) -> None:
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        self._files = files
        self._embedder = SentenceTransformer(str(files.embedder), local_files_only=True)
        self._sieve = load_file(ADAPTER / SIEVE)

    def answer(self, questions: list[Question], progress: Callable[[int, int], None]) -> list[Reply]:
        candidates = self._candidates(questions)
        pairs = {pair(asked, asked.texts[at]) for asked, its in zip(questions, candidates, strict=True) for at in its}
        scores = self._score(sorted(pairs, key=lambda both: (len(both[0] + both[1]), both)), progress)
        return [
            _deciding([Reply(*scores[pair(asked, asked.texts[at])], at) for at in its])
            for asked, its in zip(questions, candidates, strict=True)
        ]

    @cached_property
    def _cross_encoder(self) -> Any:
        encoder = CrossEncoder(str(self._files.base), max_length=MAX_TOKENS, local_files_only=True)
        PeftModel.from_pretrained(encoder.model, str(ADAPTER)).merge_and_unload()  # in place
        has_fast_halves = encoder.device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
        return encoder.to(torch.bfloat16) if has_fast_halves else encoder

    def _candidates(self, questions: list[Question]) -> list[list[int]]:
        """Return the positions of each question's texts that are worth the cross-encoder's time."""
        sifted = [asked for asked in questions if asked.topic == "limit" or len(asked.texts) > _CANDIDATES + 1]
        texts = sorted({text for asked in sifted for text in (asked.subject, *asked.texts)})
        encoded: Any = (
            self._embedder.encode(texts, convert_to_tensor=True, show_progress_bar=False).cpu() if texts else []
        )
        vectors = dict(zip(texts, encoded, strict=True))

        def pick(asked: Question) -> list[int]:
            if asked.topic == "limit":
                return [0] if vectors[asked.texts[0]] @ self._sieve["weights"] + self._sieve["bias"] >= 0 else []
            if len(asked.texts) <= _CANDIDATES + 1:
                return list(range(len(asked.texts)))
            others = torch.stack([vectors[text] for text in asked.texts[1:]])
            # A paraphrase may share nothing with the constraint but the sound of a limit.
            closeness = others @ vectors[asked.subject] + 0.05 * (others @ self._sieve["weights"]).clamp(-3, 3)
            return [0, *(closeness.topk(_CANDIDATES).indices + 1).tolist()]  # the first is the rules' own pick

        return [pick(asked) for asked in questions]

    def _score(
        self, pairs: list[tuple[str, str]], progress: Callable[[int, int], None]
    ) -> dict[tuple[str, str], tuple[float, float]]:
        scores = {}
        for start in range(0, len(pairs), _CHUNK):
            progress(start, len(pairs))
            chunk = pairs[start : start + _CHUNK]
            logits = self._cross_encoder.predict(chunk, convert_to_tensor=True, show_progress_bar=False)
            for both, (contradiction, entailment, _) in zip(chunk, logits.float().softmax(1).tolist(), strict=True):
                scores[both] = contradiction, entailment
        return scores


def _deciding(replies: list[Reply]) -> Reply:
    """One sentence that keeps a constraint is enough. Otherwise the one that bears on it most decides."""
    keeping = max(replies, key=lambda reply: reply.entailment, default=_NEUTRAL)
    if keeping.entailment >= 0.5:
        return keeping
    return max(replies, key=lambda reply: reply.bearing, default=_NEUTRAL)


@cache
def load(files: ModelFiles) -> Models:
    return Models(files)
