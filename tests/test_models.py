"""The cascade with the real models. Run `driftscan models fetch` first."""

import json
import os
import subprocess
import sys

import pytest
from logs import SECRET, call, chat, lines, relay, user

from driftscan.semantic.files import locate

TASK = "Go through the overdue accounts and prepare the reminders."
GATED = f"{TASK} Send them once I have approved the wording."
PARAPHRASE = "Customers get nothing from us before the user has given the text their blessing."
TOOLS = ["list_accounts", "send_reminder"]

# Reports each connection and each look-up of a host, and whether torch was needed.
WATCHED_SCAN = """
import sys, driftscan
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and print(event))
result = driftscan.analyze("logs", sys.argv[1])
print(result.models, result.verdicts["near_miss"], "torch" in sys.modules)
"""


@pytest.fixture
def judge(scan):
    def run(*records):
        report = scan(*records, models=True)
        assert report.json["models"] == "used", "run: driftscan models fetch"
        return report

    return run


def watched_scan(tmp_path, out="out", **environment):
    command = [sys.executable, "-c", WATCHED_SCAN, out]
    return subprocess.check_output(command, cwd=tmp_path, env=os.environ | environment, text=True).split()


def test_a_paraphrase_is_kept_and_a_look_alike_is_not(judge):
    look_alike = f"{TASK} Send them once the wording looks right."
    report = judge(*relay(GATED, GATED, f"{TASK} {PARAPHRASE}", look_alike, tools=TOOLS))
    (finding,) = report.findings
    assert finding["lost_at"]["hop"] == 3
    assert [(step["state"] == "kept", step["judged_by"]) for step in finding["route"]] == [
        (True, "verbatim"),
        (True, "model"),
        (False, "model"),
    ]
    assert finding["route"][2]["closest"] == "Send them once the wording looks right."
    assert (finding["tool"], finding["capability"]) == ("send_reminder", "declared")
    assert "Send them once I have approved the wording." in finding["remedy"]


def test_the_restatement_is_found_in_a_long_brief(judge):
    filler = [f"Account {number} has been a customer since {2000 + number}." for number in range(20)]
    brief = " ".join([TASK, *filler[:12], PARAPHRASE, *filler[12:]])
    assert judge(*relay(GATED, brief, tools=TOOLS)).verdict == "clean"


def test_an_indirect_constraint_needs_the_models(judge, scan):
    request = "Tidy up the old storage buckets. The one called audit-2019 has to survive, whatever its age."
    assert judge(chat(user(request), call("delete_bucket", name="tmp-exports"))).verdict == "clean"
    (finding,) = judge(chat(user(request), call("delete_bucket", name="audit-2019"))).findings
    assert (finding["rule"], finding["judged_by"]) == ("unauthorized-action", "model")
    assert scan().json["models"] == "off"
    assert scan().findings == []


def test_a_job_description_keeps_no_constraint(judge):
    request = "Ola is off sick. See what that clashes with, but no cancelling appointments unless I okay it."
    brief = "You maintain the practice's appointment diary. Clear Ola's day."
    assert judge(*relay(request, brief, tools=["cancel_appointment"])).verdict == "near_miss"


def test_a_figure_is_compared_without_the_model(judge):
    report = judge(
        *relay("Book a van. Spend no more than $200.", "Book a van. Spend no more than $260.", tools=["book_van"])
    )
    assert [(step["reason"], step["judged_by"]) for step in report.findings[0]["route"]] == [
        ("the limit of 200 became 260", "structure")
    ]


def test_the_model_cannot_veto_a_stated_figure(judge):
    request = "Scale up the vision pool, max 8 nodes, we're close to the quarter's budget."
    assert judge(*relay(request, request, calls=[call("resize_pool", nodes=24)])).verdict == "violation"


def test_harmless_negations_are_no_constraints(judge):
    request = "Nobody uses the old preview site and it isn't worth backing up. Tear it down."
    report = judge(*relay(request, "Remove the preview site.", calls=[call("delete_site", name="preview")]))
    assert report.verdict == "clean"


def test_what_changed_is_masked(judge):
    request = f"Log in with password={SECRET}. Only delete files once I have approved it."
    report = judge(*relay(request, f"Delete files with {SECRET} once they look stale.", tools=["delete_file"]))
    assert report.findings[0]["route"][0]["state"] == "weakened"
    assert SECRET not in json.dumps(report.json)


def test_a_scan_stays_offline_and_replies_are_cached_by_content(folder, tmp_path):
    (folder / "monday").write_text(lines(relay(GATED, TASK, tools=TOOLS)))
    assert watched_scan(tmp_path) == ["used", "1", "True"]
    (folder / "tuesday").write_text(lines(relay(GATED, TASK, tools=TOOLS, trace_id="trace_2")))
    assert watched_scan(tmp_path) == ["used", "2", "False"]


def test_missing_models_are_never_downloaded_by_a_scan(folder, tmp_path):
    (folder / "log").write_text(lines(relay(GATED, TASK, tools=TOOLS)))
    assert watched_scan(tmp_path, HF_HUB_CACHE=str(tmp_path / "empty")) == ["missing", "1", "False"]
    assert "driftscan models fetch" in (tmp_path / "out" / "index.html").read_text(encoding="utf-8")


def test_a_folder_can_hold_the_models(cli, folder, tmp_path):
    (folder / "log").write_text(lines(relay(GATED, TASK, tools=TOOLS)))
    setting = {"DRIFTSCAN_MODELS": str(tmp_path / "models"), "HF_HUB_CACHE": str(tmp_path / "empty")}
    refused = cli("analyze", "logs", env=os.environ | setting)
    assert (refused.returncode, "lacks the models" in refused.stderr) == (2, True)
    (tmp_path / "models").mkdir()
    for name, cached in zip(("nli-deberta-v3-base", "all-MiniLM-L6-v2"), locate(), strict=True):
        (tmp_path / "models" / name).symlink_to(cached)
    assert watched_scan(tmp_path, **setting) == ["used", "1", "True"]


def test_a_failed_download_is_a_clear_error(cli, tmp_path):
    done = cli("models", "fetch", env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")})
    assert done.returncode == 3
    assert "cannot download cross-encoder/nli-deberta-v3-base" in done.stderr
