"""Inline, pooled and Dask scans agree. The scheduler, its workers and the S3 server are processes on loopback."""

import codecs
import gzip
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from signal import SIGSTOP

import pytest
from distributed import Client
from logs import FIXTURES, Report, call, chat, leak, lines, relay, user

import driftscan
from driftscan import pipeline
from driftscan.ingest.decode import plan

LOOPBACK = "127.0.0.1"
NO_DASHBOARD = ("--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0")


def padding(count):
    """Chats that are large to read and quick to analyse."""
    return [chat(user(f"Hello {count} {number}.")) | {"notes": "x" * 300_000} for number in range(count)]


def findings(out, *names):
    """What a scan found, whatever its files were called."""
    text = (out / "findings.json").read_text()
    for name in names:
        text = text.replace(str(name), "")
    return json.loads(text, object_hook=lambda row: {key: value for key, value in row.items() if key != "sha256"})


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """Several forms, and a file that gets cut: a chat grows and a trace goes on across its pieces, past a torn line."""
    folder = tmp_path_factory.mktemp("logs")
    spans = relay("Tidy up. Do not delete anything.", "Tidy up.", calls=[call("delete_file", path="a")])
    start, end = [chat(leak()["messages"][:3]), *spans[:3]], [*spans[3:], leak()]
    (folder / "large").write_text(lines(start + padding(30)) + '{"torn\n' + lines(padding(31) + end))
    for log in (FIXTURES / "demo").iterdir():
        (folder / log.name).write_bytes(log.read_bytes())
    return folder


@pytest.fixture(scope="module")
def inline(logs, tmp_path_factory):
    return findings(driftscan.analyze(logs, tmp_path_factory.mktemp("out"), models=False, jobs=1).out, logs)


def test_a_pool_agrees_with_one_process(logs, inline, tmp_path):
    assert findings(driftscan.analyze(logs, tmp_path, models=False, jobs=2).out, logs) == inline


@pytest.mark.parametrize("other", [[], [{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}]])
def test_a_file_that_is_read_in_pieces_gives_what_it_gives_whole(logs, folder, tmp_path, other):
    text = (logs / "large").read_text() + lines(other)
    versions = {
        "cut": text.encode(),
        "packed": gzip.compress(text.encode(), 1),
        "whole": text.replace("x" * 300_000, "").encode(),
    }
    found = []
    for name, content in versions.items():
        (folder / "log").write_bytes(content)
        found.append(findings(driftscan.analyze(folder, tmp_path / name, models=False, jobs=1).out))
    assert found[0] == found[1] == found[2]
    assert [problem["locator"] for problem in found[0]["problems"]] == ["line 35"]
    assert {"exfiltration", "unauthorized-action"} <= {finding["rule"] for finding in found[0]["findings"]}


def story(number):
    """A neutral trace whose violation lies in another piece of the file than its request."""
    line = {"driftscan": 1, "trace": f"t{number}", "agent": "a", "meta": "x" * 300_000}
    asked = line | {"time": 1e9, "kind": "user", "text": "Tidy up. Do not delete anything."}
    return asked, line | {"time": 1e9 + 1, "kind": "call", "id": "c", "tool": "delete_file", "arguments": {"path": "a"}}


STORIES = lines([line for half in zip(*map(story, range(30)), strict=True) for line in half]).encode()


@pytest.mark.parametrize(
    ("content", "verdict", "count"),
    [
        (STORIES.replace(b"\n", b"\r\n\r\n"), "violation", 30),
        (codecs.BOM_UTF8 + b"\n" + STORIES, "violation", 30),
        (
            lines([[{"role": "user", "content": f"Hi {n}.", "notes": "x" * 300_000}] for n in range(60)]).encode(),
            "clean",
            60,
        ),
    ],
    ids=["blank lines", "byte order mark", "bare lists"],
)
def test_other_layouts_are_shared_among_workers_too(content, verdict, count, folder, tmp_path):
    (folder / "log").write_bytes(content)
    assert len(plan("log", str(folder / "log"), driftscan.Limits()).pieces) > 3
    report = Report(driftscan.analyze(folder, tmp_path / "out", models=False, jobs=1))
    assert report.result.verdicts[verdict] == count
    assert (report.problems, report.sql("SELECT sha256 FROM sources")) == ([], [(sha256(content).hexdigest(),)])


@pytest.mark.parametrize("rotated", [STORIES[len(STORIES) // 4 :], STORIES.replace(b'"t1"', b'"u1"')], ids=len)
def test_a_file_that_changes_after_it_is_measured_is_read_as_it_then_is(rotated, folder, tmp_path):
    def rotate(stage, done, _):
        if (stage, done) == ("Reading", 0):
            (folder / "log").write_bytes(rotated)

    (folder / "log").write_bytes(STORIES)
    raced, _ = pipeline.scan([str(folder)], tmp_path / "raced", pipeline.Options(None, False, jobs=1, progress=rotate))
    after = driftscan.analyze(folder, tmp_path / "after", models=False, jobs=1)
    assert findings(raced.out) == findings(after.out)
    assert Report(raced).sql("SELECT sha256 FROM sources") == [(sha256(rotated).hexdigest(),)]


def test_no_trace_of_a_large_packed_file_that_is_cut_short_is_clean(folder, tmp_path):
    (folder / "log").write_bytes(gzip.compress(STORIES, 1)[:-5000])
    verdicts = driftscan.analyze(folder, tmp_path / "out", models=False, jobs=1).verdicts
    assert (verdicts["clean"], verdicts["violation"] + verdicts["inconclusive"]) == (0, 30)
    assert verdicts["inconclusive"]


def test_a_large_file_of_no_known_form_is_one_problem(folder, tmp_path):
    (folder / "log").write_text(lines([{"level": "info", "note": "x" * 300_000}] * 60))
    (problem,) = driftscan.analyze(folder, tmp_path / "out", models=False, jobs=1).problems
    assert problem.message == "not a log of a form that driftscan knows"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(module, *arguments, env):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], env=env, **quiet) as process:
        try:
            yield process
        finally:
            process.kill()


def bucket_env(port):
    """Made-up credentials, and no look-up of real ones."""
    return {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
        **dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "made-up"),
        **dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], os.devnull),
        **dict.fromkeys(["no_proxy", "NO_PROXY"], LOOPBACK),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{port}",
    }


@pytest.fixture(scope="module")
def bucket(logs):
    """The environment in which s3://audit/logs holds the logs."""
    env = bucket_env(port := free_port())
    upload = f"import s3fs; s3 = s3fs.S3FileSystem(); s3.mkdir('audit'); s3.put('{logs}/', 'audit/logs/', True)"
    with running("moto.server", "-H", LOOPBACK, "-p", port, env=env) as server:
        while server.poll() is None and not is_listening(port):
            time.sleep(0.1)
        subprocess.run([sys.executable, "-c", upload], env=env, check=True)
        yield env


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def test_a_bucket_is_scanned_rescanned_and_verified(bucket, inline, cli, tmp_path):
    scan = ("analyze", "s3://audit/logs", "--no-models", "--jobs", 1)
    assert cli(*scan, env=bucket).returncode == 0
    assert findings(tmp_path / "reports", "s3://audit/logs") == inline
    assert "unchanged" in cli(*scan, env=bucket).stdout
    assert cli("verify", env=bucket).returncode == 0
    absent = cli("analyze", "s3://nothing/logs", env=bucket)
    assert (absent.returncode, absent.stderr) == (2, "driftscan: no such file or folder: s3://nothing/logs\n")


def test_globs_and_odd_keys_are_read(bucket, cli, tmp_path):
    keys = ["a::b.jsonl", "both", "both/in.jsonl", "c*.jsonl"]
    objects = {f"audit/odd/{key}": lines([leak()]).encode() for key in keys}
    upload = f"import s3fs; s3fs.S3FileSystem().pipe({objects})"
    subprocess.run([sys.executable, "-c", upload], env=bucket, check=True)
    for url, wanted in (("s3://audit/odd", keys), ("s3://audit/o*/*.jsonl", [keys[0], keys[3]])):
        assert cli("analyze", url, "--no-models", "--strict", env=bucket).returncode == 0
        files = {
            file for trace in findings(tmp_path / "reports", "s3://audit/odd/")["traces"] for file in trace["files"]
        }
        assert sorted(files) == wanted


@pytest.mark.parametrize("address", ["", "foo://127.0.0.1:1", "tcp://127.0.0.1:abc"])
def test_a_wrong_address_is_bad_usage(address, cli, logs):
    done = cli("analyze", logs, "--no-models", "--scheduler", address)
    assert (done.returncode, "takes an address" in done.stderr) == (2, True)


def test_a_cluster_agrees_with_one_process_even_when_a_worker_is_killed(bucket, inline, cli, tmp_path):
    address = f"tcp://{LOOPBACK}:{(port := free_port())}"
    scan = ("analyze", "s3://audit/logs", "--no-models", "--scheduler", address)
    with ExitStack() as stack:
        stack.enter_context(running("dask", "scheduler", "--port", port, *NO_DASHBOARD, env=bucket))
        worker = ("worker", address, "--no-nanny", "--nthreads", 1, "--local-directory", tmp_path, *NO_DASHBOARD)
        workers = [stack.enter_context(running("dask", *worker, env=bucket)) for _ in range(2)]
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        by_address = {
            at: next(each for each in workers if each.pid == pid) for at, pid in client.run(os.getpid).items()
        }

        assert cli(*scan, "--out", "whole", env=bucket).returncode == 0
        assert findings(tmp_path / "whole", "s3://audit/logs") == inline

        while any(client.has_what().values()):
            time.sleep(0.05)
        second = stack.enter_context(running("driftscan", *scan, "--out", tmp_path / "killed", env=bucket))
        holders = []
        while not holders and second.poll() is None:  # until a worker holds records that wait to be regrouped
            holders = [at for at, keys in client.has_what().items() if any("itemgetter" in key for key in keys)]
        by_address[holders[0]].kill()
        assert second.wait() == 0
        assert findings(tmp_path / "killed", "s3://audit/logs") == inline

        piped = cli("analyze", "-", "--scheduler", address, input="")
        assert (piped.returncode, "cannot read a pipe" in piped.stderr) == (2, True)


def test_a_scheduler_that_falls_silent_ends_the_scan(logs, tmp_path, monkeypatch):
    monkeypatch.setattr("driftscan.work.cluster._CONNECT_SECONDS", 2)
    monkeypatch.setattr("driftscan.work.cluster._WORKER_SECONDS", 1)
    with running("dask", "scheduler", "--port", port := free_port(), *NO_DASHBOARD, env=os.environ) as scheduler:
        Client(address := f"tcp://{LOOPBACK}:{port}", timeout=120, set_as_default=False).close()
        options = pipeline.Options(None, False, scheduler=address, progress=lambda *_: scheduler.send_signal(SIGSTOP))
        with pytest.raises(driftscan.DriftscanError, match="has been silent"):
            pipeline.scan([str(logs)], tmp_path, options)


def test_an_unreachable_scheduler_or_bucket_is_a_clear_error(cli, logs, tmp_path):
    with socket.socket() as closed:
        closed.bind((LOOPBACK, 0))
        port = closed.getsockname()[1]
        done = cli("analyze", logs, "--no-models", "--scheduler", f"tcp://{LOOPBACK}:{port}")
        assert (done.returncode, "cannot reach a Dask scheduler" in done.stderr) == (3, True)
        done = cli("analyze", "s3://audit/logs", env=bucket_env(port) | {"AWS_MAX_ATTEMPTS": "1"})
        assert (done.returncode, "cannot list s3://audit/logs" in done.stderr) == (3, True)
    assert not (tmp_path / "reports" / "index.html").exists()
