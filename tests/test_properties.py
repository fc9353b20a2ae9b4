"""How a log is stored must not change what is found in it: not its order, its division into files, or its copies."""

import gzip
import json
import random
import shutil
from collections import Counter
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from logs import FIXTURES, Report

import driftscan

SAMPLES = sorted([*FIXTURES.glob("forms/*/*/*"), *FIXTURES.glob("sources/*/*")])
# Forms in which every record has an id or a time that says where it belongs.
PLACED = ("langsmith_flat", "agents_trace", "chat_pairs", "responses_", "batch", "stdio_wrapped")
PLACED += ("claude_code", "claude_desktop", "langfuse_rows", "neutral", "otel_genai", "otel_openinference")
# Forms that have only their order, but ids that tie one file to the next.
ORDERED = ("astream_events", "stream_updates", "chat_chunks", "claude_stream")


def shuffled(lines, chance):
    return [chance.sample(lines, len(lines))]


def dealt(lines, chance):
    (lines,) = shuffled(lines, chance)
    return [lines[start::3] for start in range(3)]


def repeated(lines, chance):
    return shuffled(lines + chance.choices(lines, k=len(lines) // 2), chance)


def cut_in_two(lines, chance):
    middle = chance.randrange(len(lines) // 3, 2 * len(lines) // 3)
    return [lines[:middle], lines[middle:]]


def files_of(sample):
    return sorted(sample.iterdir()) if sample.is_dir() else [sample]


def results(folder, samples):
    """Scan every sample's own folder at once, and return all that was found in each."""
    report = Report(driftscan.analyze([folder], out=folder.parent / "out", models=False))
    assert report.problems == []
    found = {sample: [] for sample in samples}
    for trace in report.traces:
        findings = [
            (each["rule"], each["kind"], each["agent"], each["outcome"], json.dumps(each["lost_at"]))
            for each in report.findings
            if each["trace"] == trace["id"]
        ]
        handoffs = Counter(json.dumps(handoff) for handoff in trace["handoffs"])
        summary = (trace["verdict"], trace["tool_calls"], handoffs, set(trace["gaps"]), Counter(findings))
        found[samples[int(Path(trace["files"][0]).parent.name)]].append(summary)
    return found


def changed(samples, write):
    with TemporaryDirectory() as scratch:
        for number, sample in enumerate(samples):
            (folder := Path(scratch, "logs", str(number))).mkdir(parents=True)
            for file in files_of(sample):
                write(file, folder)
        return results(Path(scratch, "logs"), samples)


def of_forms(*forms):
    return tuple(sample for sample in SAMPLES if sample.parent.name.startswith(forms))


@cache
def originals(samples):
    return changed(samples, shutil.copy)


def differences(samples, write):
    before, after = originals(samples), changed(samples, write)
    assert all(before.values())
    return {
        str(each.relative_to(FIXTURES)): (before[each], after[each]) for each in samples if before[each] != after[each]
    }


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(
    ("forms", "change"),
    [
        *((PLACED, change) for change in (shuffled, dealt, repeated, cut_in_two)),
        (ORDERED, cut_in_two),
        (("codex", "responses_events"), repeated),
    ],
)
def test_rearranging_records_changes_nothing(forms, change, seed):
    def write(file, folder):
        pieces = change(file.read_bytes().splitlines(), random.Random(f"{seed} {file.name}"))
        for number, lines in enumerate(pieces):
            (folder / f"{file.stem}.part{number}.jsonl").write_bytes(b"\n".join(lines) + b"\n")

    assert differences(of_forms(*forms), write) == {}


def test_a_copy_of_each_file_changes_nothing():
    def write(file, folder):
        shutil.copy(file, folder)
        shutil.copy(file, folder / f"copy of {file.name}")

    assert differences(tuple(SAMPLES), write) == {}


@pytest.mark.parametrize(
    "encode",
    [lambda text: text.replace("\n", "\r\n").encode("utf-16"), lambda text: gzip.compress(text.encode("utf-8-sig"))],
    ids=["utf-16 with crlf", "gzip with a bom"],
)
def test_another_encoding_changes_nothing(encode):
    def write(file, folder):
        (folder / file.name).write_bytes(encode(file.read_text(encoding="utf-8")))

    assert differences(tuple(sample for sample in SAMPLES if sample.suffix != ".sqlite"), write) == {}
