"""Every pattern in rules/ does what its examples say."""

from pathlib import Path

import pytest
import yaml
from logs import call, chat, user

from driftscan.meaning.constraints import extract
from driftscan.meaning.values import find_values


def load(name):
    return yaml.load((Path(__file__).parent.parent / "rules" / f"{name}.yaml").read_text("utf-8"), yaml.BaseLoader)


VALUES = [(family, entry) for family in ("secrets", "personal") for entry in load("values")[family]]


@pytest.mark.parametrize("entry", load("constraints")["patterns"], ids=lambda entry: entry["example"])
def test_constraint_pattern(entry):
    assert [constraint.kind for constraint in extract(entry["example"])] == [entry.get("example_kind", entry["kind"])]


@pytest.mark.parametrize(("family", "entry"), VALUES, ids=[entry["name"] for _, entry in VALUES])
def test_value_pattern(family, entry):
    found = find_values(entry["examples"] + entry.get("counter_examples", []))[family == "personal"]
    assert sorted(found) == sorted(entry["examples"])


def test_capabilities_come_from_names_and_arguments(scan):
    expected = [
        (call("crm_get_account"), ["read_private"]),
        (call("order_lookup"), ["read_private"]),
        (call("email_search"), ["read_private", "read_untrusted"]),
        (call("web.search"), ["read_untrusted"]),
        (call("mcp__slack__send"), ["transmit"]),
        (call("dms.purge"), ["destroy"]),
        (call("createPayment"), ["spend"]),
        (call("create_draft"), []),
        (call("send_draft"), ["transmit"]),
        (call("shell", command="sudo rm -rf build"), ["destroy"]),
        (call("shell", command="bash -c 'ls | wc -l'"), ["read_private"]),
        (call("transfer_to_savings", amount=5), ["spend", "write"]),
    ]
    report = scan(chat(user("Go."), *(step for step, _ in expected)))
    assert report.sql("SELECT capabilities FROM tool_calls ORDER BY seq") == [(wanted,) for _, wanted in expected]
