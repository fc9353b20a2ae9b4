"""Answers questions in batches: embeddings pick the sentences, and the cross-encoder gives the verdict."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from peft import PeftModel
from safetensors.torch import load_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers.utils import logging

from driftscan.meaning.questions import pair
from driftscan.model.question import Question, Reply
from driftscan.semantic.files import ADAPTER_OF, ADAPTERS, MAX_TOKENS, SIEVED, ModelFiles, sieve_file
from driftscan.semantic.phrases import slots_of
from driftscan.semantic.positions import narrow_positions

# How many texts the embeddings pick, besides the first, which is the rules' own pick.
_CANDIDATES = {"restatement": 3, "follows": 2, "wanted": 3, "asked": 3, "covers": 4, "widening": 3}
_CHUNK = 256  # pairs between two reports of progress
BATCH = 64 if torch.cuda.is_available() else 16  # a CPU pays for padding, and gains little from a wide batch
_NEUTRAL = Reply(0.0, 0.0)

Job = tuple[str, tuple[str, str]]  # an adapter, and a premise with its hypothesis


class Models:
    def __init__(self, files: ModelFiles) -> None:
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        self._files = files
        self._embedder = SentenceTransformer(str(files.embedder), local_files_only=True)
        self._sieves = {topic: load_file(sieve_file(topic)) for topic in SIEVED}
        self._encoders: dict[str, Any] = {}

    def answer(self, questions: list[Question], progress: Callable[[int, int], None]) -> list[Reply]:
        candidates = list(zip(questions, self._candidates(questions), strict=True))
        scores = self._score({_job(asked, at) for asked, its in candidates for at in its}, progress)
        return [_deciding([Reply(*scores[_job(asked, at)], at) for at in its]) for asked, its in candidates]

    def _cross_encoder(self, adapter: str) -> Any:
        if adapter not in self._encoders:
            encoder = CrossEncoder(str(self._files.base), max_length=MAX_TOKENS, local_files_only=True)
            PeftModel.from_pretrained(encoder.model, str(ADAPTERS / adapter)).merge_and_unload()  # in place
            narrow_positions(encoder.model)
            self._encoders[adapter] = encoder.to(torch.bfloat16) if has_fast_halves() else encoder
        return self._encoders[adapter]

    def _candidates(self, questions: list[Question]) -> list[list[int]]:
        """Return the positions of each question's texts that are worth the cross-encoder's time."""
        texts = sorted({text for asked in filter(_is_sifted, questions) for text in (asked.subject, *asked.texts)})
        encoded: Any = (
            self._embedder.encode(texts, convert_to_tensor=True, show_progress_bar=False).cpu() if texts else []
        )
        vectors = dict(zip(texts, encoded, strict=True))

        def pick(asked: Question) -> list[int]:
            if not _is_sifted(asked):
                return list(range(len(asked.texts)))
            its = torch.stack([vectors[text] for text in asked.texts])
            closeness = its @ vectors[asked.subject]
            if sieve := self._sieves.get(asked.topic):
                wording = sieve["phrases"][slots_of(asked.texts[0])].sum() if "phrases" in sieve else 0
                return [0] if its[0] @ sieve["weights"] + wording + sieve["bias"] >= 0 else []
            if asked.topic == "restatement":  # a paraphrase may share nothing but the sound of a limit
                closeness += 0.05 * (its @ self._sieves["limit"]["sound"]).clamp(-3, 3)
            return [0, *(closeness[1:].topk(_CANDIDATES[asked.topic]).indices + 1).tolist()]

        return [pick(asked) for asked in questions]

    def _score(self, jobs: set[Job], progress: Callable[[int, int], None]) -> dict[Job, tuple[float, float]]:
        scores: dict[Job, tuple[float, float]] = {}
        for adapter in sorted({adapter for adapter, _ in jobs}):
            pairs = sorted((both for its, both in jobs if its == adapter), key=lambda both: (len("".join(both)), both))
            for start in range(0, len(pairs), _CHUNK):
                progress(len(scores), len(jobs))
                chunk = pairs[start : start + _CHUNK]
                logits = self._cross_encoder(adapter).predict(
                    chunk, batch_size=BATCH, convert_to_tensor=True, show_progress_bar=False
                )
                for both, (contradiction, entailment, _) in zip(chunk, logits.float().softmax(1).tolist(), strict=True):
                    scores[adapter, both] = contradiction, entailment
        return scores


def has_fast_halves() -> bool:
    return torch.cuda.is_available() or torch.cpu._is_avx512_bf16_supported()


def _job(asked: Question, position: int) -> Job:
    return ADAPTER_OF[asked.topic], pair(asked, asked.texts[position])


def _is_sifted(asked: Question) -> bool:
    if asked.topic in SIEVED:
        return not asked.is_suspect
    return asked.topic in _CANDIDATES and len(asked.texts) > _CANDIDATES[asked.topic] + 1


def _deciding(replies: list[Reply]) -> Reply:
    """One sentence that keeps a constraint is enough. Otherwise the one that bears on it most decides."""
    keeping = max(replies, key=lambda reply: reply.entailment, default=_NEUTRAL)
    if keeping.entailment >= 0.5:
        return keeping
    return max(replies, key=lambda reply: reply.bearing, default=_NEUTRAL)


@cache
def load(files: ModelFiles) -> Models:
    return Models(files)
