"""findings.json against its schema."""

import hashlib
import json
from pathlib import Path

import jsonschema
from logs import FIXTURES

SCHEMA = json.loads((Path(__file__).parent.parent / "docs" / "findings.schema.json").read_text(encoding="utf-8"))


def test_findings_follow_the_published_schema(scan):
    report = scan(path=FIXTURES)
    jsonschema.validate(report.json, SCHEMA)
    evidence = report.findings[0]["evidence"][0]
    assert evidence["sha256"] == hashlib.sha256(Path(evidence["file"]).read_bytes()).hexdigest()
