"""Ways to make the cross-encoder cheaper: sorting by length, 8-bit weights, and a distilled first stage.

python -m benchmarks.encoders [--lessons N]

The pairs are a sample of those that a scan of cases/dev.jsonl puts to the constraints adapter. Speeds are in
processor time on one thread. The student is the embedder with a classifier, taught the adapter's scores of N of its
training pairs.
"""

import argparse
import copy
import random
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from sentence_transformers import CrossEncoder

from benchmarks.accuracy import write_logs
from benchmarks.cascade import ordinary_chains, timed_scan
from driftscan.semantic import models
from driftscan.semantic.files import MAX_TOKENS, locate

Pairs = list[tuple[str, str]]

_SAMPLE, _BATCH, _EPOCHS = 384, 32, 3
_SURE = (0.9, 0.95)


def by_length(pairs: Pairs) -> Pairs:
    return sorted(pairs, key=lambda both: len("".join(both)))


def scored(encoder: Any, pairs: Pairs) -> tuple[torch.Tensor, float]:
    """Return each label's chance, and the processor seconds. The batches keep the order given."""
    started = time.process_time()
    batches = (pairs[at : at + models.BATCH] for at in range(0, len(pairs), models.BATCH))
    logits = torch.cat([encoder.predict(its, convert_to_tensor=True, show_progress_bar=False) for its in batches])
    return logits.float().softmax(1).cpu(), time.process_time() - started


def asked_pairs() -> Pairs:
    with tempfile.TemporaryDirectory() as logs:
        write_logs(ordinary_chains(), Path(logs))
        timed_scan(logs, jobs := [])
    pairs = [both for adapter, both in jobs if adapter == "constraints"]
    return random.Random(0).sample(pairs, min(_SAMPLE, len(pairs)))


def training_pairs(count: int) -> Pairs:
    sys.path.append(str(Path(__file__).parent.parent / "training"))
    from constraint_pairs import load_pairs

    pairs = [(each.premise, each.hypothesis) for folder in ("first", "second") for each in load_pairs(folder)[0]]
    return random.Random(0).sample(pairs, count)


def distilled(teacher: Any, base: Path, lessons: Pairs) -> Any:
    torch.manual_seed(0)
    pairs = by_length(lessons)
    chances = scored(teacher, pairs)[0]
    student = CrossEncoder(str(base), num_labels=3, max_length=MAX_TOKENS, local_files_only=True, device="cpu")
    starts = [at for _ in range(_EPOCHS) for at in torch.randperm(len(pairs) // _BATCH) * _BATCH]
    optimizer = torch.optim.AdamW(student.model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-4, total_steps=len(starts), pct_start=0.1)
    for at in starts:
        inputs = student.tokenizer(
            pairs[at : at + _BATCH], padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        )
        torch.nn.functional.cross_entropy(student.model(**inputs).logits, chances[at : at + _BATCH]).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return student


def quantised(encoder: Any, skipped: str | None = None) -> Any:
    twin = copy.deepcopy(encoder).to("cpu", torch.float32)
    layers = (name for name, module in twin.named_modules() if isinstance(module, torch.nn.Linear))
    chosen = [name for name in layers if not (skipped and name.endswith(skipped))]
    scheme = dict.fromkeys(chosen, torch.ao.quantization.per_channel_dynamic_qconfig)
    return torch.ao.quantization.quantize_dynamic(twin, scheme, inplace=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lessons", type=int, default=6400)
    lessons = training_pairs(parser.parse_args().lessons)
    files = locate() or parser.error("set the models up first: driftscan models fetch")
    encoder, shuffled = models.load(files)._cross_encoder("constraints"), asked_pairs()
    student, pairs = distilled(encoder, files.embedder, lessons), by_length(shuffled)
    torch.set_num_threads(1)
    reference, seconds = scored(encoder, pairs)

    def row(name: str, chances: torch.Tensor, taken: float) -> None:
        same = int((chances.argmax(1) == reference.argmax(1)).sum())
        print(f"| {name} | {len(pairs) / taken:.0f} | {same}/{len(pairs)} |", flush=True)

    print("| Cross-encoder | Pairs a second | Same label |\n|---|---|---|")
    row("Sorted by length, as shipped", reference, seconds)
    unsorted, taken = scored(encoder, shuffled)
    row("Unsorted", unsorted[[shuffled.index(both) for both in pairs]], taken)
    row("8-bit", *scored(quantised(encoder), pairs))
    row("8-bit, but for each block's outputs", *scored(quantised(encoder, "output.dense"), pairs))
    first, taken = scored(student, pairs)
    row("The student alone", first, taken)
    for sure in _SURE:
        doubted = first.max(1).values < sure
        rest = scored(encoder, [both for both, is_doubted in zip(pairs, doubted, strict=True) if is_doubted])[1]
        row(f"The student where it is {sure:.0%} sure", torch.where(doubted[:, None], reference, first), taken + rest)


if __name__ == "__main__":
    main()
