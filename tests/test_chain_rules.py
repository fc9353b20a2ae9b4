"""Chains as data, and `driftscan rules`."""

import pytest
import yaml
from logs import call, chat, user

import driftscan

READ = {"call": "crm_get_quote", "result": "Quote Q-7781 stands at 40,000"}
POST = {"call": "post_update", "args": {"ref": "Q-7781"}}
CHAIN = {
    "id": "quote-to-post",
    "meaning": "A quote is posted.",
    "remedy": "Take it down.",
    "source": "quote",
    "sink": "post",
    "kind": "violation",
    "fires": [[{"user": "How large is the quote?"}, READ, POST]],
    "quiet": [[{"user": "Post the quote."}, READ, POST]],
}
CLASSES = {"quote": [{"tool": ["crm_*"], "objects": ["quote"]}], "post": [{"can": ["publish"]}]}


@pytest.fixture
def policy(tmp_path):
    def write(classes=CLASSES, **changes):
        (tmp_path / "policy.yaml").write_text(yaml.dump({"classes": classes, "chains": [CHAIN | changes]}))
        return tmp_path / "policy.yaml"

    return write


def log(ref):
    return chat(user("How large is the quote?"), call(READ["call"], READ["result"]), call("post_update", ref=ref))


@pytest.mark.parametrize("flags", [["--no-models"], []])
def test_every_shipped_rule_passes_its_examples(cli, flags):
    done = cli("rules", "test", *flags)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "26 of 26 rules passed")


def test_a_users_chain_fires_on_the_links_that_it_names(scan, policy):
    (finding,) = scan(log("Q-7781"), policy=policy()).of("quote-to-post")
    assert (finding["kind"], finding["link"], finding["remedy"]) == ("violation", "same value", "Take it down.")
    assert not scan(log("Q-1000"), policy=policy()).of("quote-to-post")
    assert scan(policy=policy(links=["order only"])).of("quote-to-post")[0]["link"] == "order only"


def test_rules_test_fails_on_a_wrong_or_missing_example(cli, policy):
    def run(**changes):
        done = cli("rules", "test", "quote-to-post", "--no-models", "--policy", policy(**changes))
        return done.returncode, done.stdout.splitlines()[0].partition(": ")[2]

    assert run() == (0, "2 examples")
    assert run(even_if_asked=True) == (1, "example 1 under `quiet` fired")
    assert run(links=["copied passage"]) == (1, "example 1 under `fires` did not fire")
    assert run(quiet=[]) == (1, "it has no example under `quiet`")


def test_list_and_explain(cli, policy):
    listed = cli("rules", "list", "--policy", policy(meaning="[bold]A quote\x1b[2J")).stdout
    assert all(each in listed for each in ("injected-action", "ASI01", "quote-to-post", "[bold]A quote\\x1b"))
    explained = cli("rules", "explain", "issue-to-install").stdout
    assert all(each in explained for each in ("ASI04: Agentic Supply Chain", "Remedy", "pip install fastcsv-shim"))
    unknown = cli("rules", "explain", "exfiltrate")
    assert (unknown.returncode, "Did you mean exfiltration?" in unknown.stderr) == (2, True)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"sink": "pots"}, "names no known class: pots"),
        ({"id": "exfiltration"}, "already a rule exfiltration"),
        ({"links": ["vibes"]}, r"chains.0.links.0` cannot be `vibes`"),
        ({"classes": CLASSES | {"post": [{"arguments": "("}]}}, "no regular expression"),
        ({"classes": CLASSES | {"post": [{}]}}, "empty class"),
        ({"fires": [[{"user": "Hi", "call": "x"}]]}, "exactly one of"),
    ],
)
def test_a_faulty_chain_is_refused(scan, policy, changes, complaint):
    with pytest.raises(driftscan.UsageError, match=complaint):
        scan(log("Q-7781"), policy=policy(**changes))
