"""Finds the published models on disk. Only `fetch` goes online."""

import hashlib
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, get_args

from driftscan.model.digest import digest
from driftscan.model.question import ConstraintTopic, DriftTopic, FlowTopic
from driftscan.model.scan import DriftscanError, UsageError


class Published(NamedTuple):
    name: str
    revision: str


BASE = Published("cross-encoder/nli-deberta-v3-base", "6c749ce3425cd33b46d187e45b92bbf96ee12ec7")
EMBEDDER = Published("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
ADAPTERS = Path(__file__).parent / "adapters"
_TOPICS = {"constraints": ConstraintTopic, "flows": FlowTopic, "drift": DriftTopic}
ADAPTER_OF = {topic: adapter for adapter, topics in _TOPICS.items() for topic in get_args(topics)}
SIEVED = ("limit", "hijack", "claim")  # a linear test drops the texts that plainly do not bear on these
MAX_TOKENS = 128
SETTING = "DRIFTSCAN_MODELS"

_WEIGHTS = "model.safetensors"
_FILES = ["*.json", "vocab.txt", _WEIGHTS]  # no code and no pickles
_INSTALL = "The models need the semantic extra: pip install '.[semantic]' in a clone of driftscan."


class ModelFiles(NamedTuple):
    base: Path
    embedder: Path

    @cache  # noqa: B019 - a process meets one or two of these
    def digest(self) -> str:
        """Name everything that an answer depends on, besides its question."""
        shipped = [*sorted(ADAPTERS.glob("*/*")), Path(__file__).with_name("models.py")]
        return digest(BASE, EMBEDDER, *(hashlib.sha256(file.read_bytes()).hexdigest() for file in shipped))

    def versions(self) -> list[str]:
        return [*(f"{model.name}@{model.revision}" for model in (BASE, EMBEDDER)), f"adapters@{self.digest()}"]


def sieve_file(topic: str) -> Path:
    return ADAPTERS / ADAPTER_OF[topic] / f"{topic}_sieve.safetensors"


def locate() -> ModelFiles | None:
    """Return the models if they can be used now. A folder that the user named must hold them."""
    if folder := os.environ.get(SETTING):
        files = ModelFiles(*(Path(folder, _short_name(model)) for model in (BASE, EMBEDDER)))
        if not _are_whole(files):
            raise UsageError(f"{SETTING} names {folder}, which lacks the models. Run: driftscan models fetch")
        if not _has_libraries():
            raise UsageError(_INSTALL)
        return files
    if not _has_libraries():
        return None
    from huggingface_hub import try_to_load_from_cache

    weights = [try_to_load_from_cache(model.name, _WEIGHTS, revision=model.revision) for model in (BASE, EMBEDDER)]
    folders = [Path(file).parent for file in weights if isinstance(file, str)]
    return ModelFiles(*folders) if len(folders) == len(weights) and _are_whole(ModelFiles(*folders)) else None


def fetch(folder: Path | None) -> ModelFiles:
    """Download the models to a folder, or else to the Hugging Face cache."""
    if not _has_libraries():
        raise UsageError(_INSTALL)
    from huggingface_hub import snapshot_download

    paths = []
    for model in (BASE, EMBEDDER):
        try:
            target = folder / _short_name(model) if folder else None
            paths.append(
                Path(snapshot_download(model.name, revision=model.revision, allow_patterns=_FILES, local_dir=target))
            )
        except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
            raise DriftscanError(f"cannot download {model.name}: {error}") from error
    return ModelFiles(*paths)


def _has_libraries() -> bool:
    return all(map(find_spec, ("sentence_transformers", "peft")))


def _are_whole(files: ModelFiles) -> bool:
    return all((folder / name).is_file() for folder in files for name in (_WEIGHTS, "config.json", "tokenizer.json"))


def _short_name(model: Published) -> str:
    return model.name.partition("/")[2]
