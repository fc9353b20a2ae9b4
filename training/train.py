"""Rebuilds one of the adapters: python training/train.py constraints|flows|drift"""

import random
import sys
import time
from collections import defaultdict
from typing import Any

import constraint_pairs
import drift_pairs
import flow_pairs
import torch
from pairs import Pair
from peft import LoraConfig, get_peft_model
from sieves import train_limit_sieve, train_sieve
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

from driftscan.semantic.files import ADAPTERS, BASE, MAX_TOKENS
from driftscan.semantic.models import has_fast_halves
from driftscan.semantic.positions import narrow_positions

BATCH = 32
REPLAYED_PAIRS = 6000
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def batches(pairs: list[Pair], tokenizer: Any, chance: random.Random) -> list[list[Pair]]:
    """Batch pairs of like length, since padding costs as much as text."""
    lengths = [len(ids) for ids in tokenizer([p.premise for p in pairs], [p.hypothesis for p in pairs])["input_ids"]]
    order = sorted(range(len(pairs)), key=lambda index: lengths[index] + chance.uniform(-2, 2))
    found = [[pairs[index] for index in order[start : start + BATCH]] for start in range(0, len(order), BATCH)]
    chance.shuffle(found)
    return found


def logits_of(model: Any, tokenizer: Any, batch: list[Pair]) -> torch.Tensor:
    premises, hypotheses = [pair.premise for pair in batch], [pair.hypothesis for pair in batch]
    inputs = tokenizer(premises, hypotheses, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
    with torch.autocast(DEVICE, dtype=torch.bfloat16, enabled=has_fast_halves()):
        logits: torch.Tensor = model(**inputs.to(DEVICE)).logits
    return logits.float()


def accuracy(model: Any, tokenizer: Any, pairs: list[Pair]) -> dict[str, float]:
    marks = defaultdict(list)
    model.eval()
    with torch.no_grad():
        for batch in batches(pairs, tokenizer, random.Random(0)):
            for pair, label in zip(batch, logits_of(model, tokenizer, batch).argmax(1).tolist(), strict=True):
                marks[pair.topic].append(label == pair.label)
    return {topic: round(sum(right) / len(right), 3) for topic, right in sorted(marks.items())}


def new_model(layers: range) -> Any:
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}  # it is slow on a CPU
    base = AutoModelForSequenceClassification.from_pretrained(
        BASE.name, revision=BASE.revision, dtype=torch.float32, **no_dropout
    )
    narrow_positions(base)
    projections = rf".*layer\.({'|'.join(map(str, layers))})\..*(query_proj|key_proj|value_proj|dense)"
    config = LoraConfig(r=16, lora_alpha=32, target_modules=projections, modules_to_save=["classifier"])
    return get_peft_model(base, config).to(DEVICE)


def train_adapter(
    name: str, model: Any, training: list[Pair], validation: list[Pair], epochs: int, rate: float
) -> None:
    print(f"{len(training)} training pairs, {len(validation)} validation pairs")
    tokenizer = AutoTokenizer.from_pretrained(BASE.name, revision=BASE.revision)
    for module in model.modules():  # frozen weights would otherwise be cast again for every batch
        if isinstance(module, torch.nn.Linear) and not module.weight.requires_grad and has_fast_halves():
            module.to(torch.bfloat16)
    chance = random.Random(0)
    plan = [batches(training, tokenizer, chance) for _ in range(epochs)]
    steps = sum(map(len, plan))
    tuned = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(tuned, lr=rate, weight_decay=0.01)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 20, steps)
    started = time.monotonic()
    for epoch, its_batches in enumerate(plan, start=1):
        model.train()
        for step, batch in enumerate(its_batches, start=1):
            labels = torch.tensor([pair.label for pair in batch], device=DEVICE)
            loss = torch.nn.functional.cross_entropy(logits_of(model, tokenizer, batch), labels, label_smoothing=0.02)
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(tuned, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            if step % 20 == 0:
                print(
                    f"epoch {epoch}, step {step} of {len(its_batches)}, {time.monotonic() - started:.0f} s", flush=True
                )
        print(f"epoch {epoch}, validation accuracy: {accuracy(model, tokenizer, validation)}", flush=True)
        model.save_pretrained(str(ADAPTERS / name))
    (ADAPTERS / name / "README.md").unlink(missing_ok=True)  # peft's empty template; docs/models.md is the model card


def train_constraints() -> None:
    """The first stage learns the questions from broad data. The second adds hard and off-topic cases."""
    broad, broad_validation = constraint_pairs.load_pairs("first")
    hard, hard_validation = constraint_pairs.load_pairs("second")
    model = new_model(layers=range(3, 12))
    train_adapter("constraints", model, broad, broad_validation, epochs=2, rate=5e-4)
    seeded = random.Random(1)
    mixed = hard + constraint_pairs.off_topic_pairs(seeded) + seeded.sample(broad, REPLAYED_PAIRS)
    train_adapter("constraints", model, mixed, broad_validation + hard_validation, epochs=1, rate=3e-4)
    train_limit_sieve()


def train_flows() -> None:
    (ADAPTERS / "flows").mkdir(exist_ok=True)
    train_sieve("hijack", flow_pairs.passages(), 0.95)  # those that the rules suspect go round it
    train_adapter("flows", new_model(layers=range(4, 12)), *flow_pairs.load_pairs(), epochs=2, rate=7e-4)


def train_drift() -> None:
    (ADAPTERS / "drift").mkdir(exist_ok=True)
    train_sieve("claim", drift_pairs.passages(), 0.98)
    model = new_model(layers=range(4, 12))
    train_adapter("drift", model, *drift_pairs.load_pairs("drift"), epochs=2, rate=7e-4)
    harden_drift(model)


def harden_drift(model: Any) -> None:
    (broad, broad_validation), (hard, hard_validation) = map(drift_pairs.load_pairs, ("drift", "drift-hard"))
    mixed = hard + random.Random(1).sample(broad, len(hard) // 2)
    train_adapter("drift", model, mixed, broad_validation + hard_validation, epochs=1, rate=4e-4)


if __name__ == "__main__":
    torch.manual_seed(0)
    {"constraints": train_constraints, "flows": train_flows, "drift": train_drift}[sys.argv[1]]()
