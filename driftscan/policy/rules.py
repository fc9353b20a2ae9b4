"""The data that ships with driftscan: YAML rules and demo traces."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from driftscan.model.digest import digest

PACKAGE = Path(__file__).resolve().parent.parent


def bundled(name: str) -> Path:
    """Return a folder that a wheel holds inside the package and a checkout holds beside it."""
    in_checkout = (PACKAGE.parent / "pyproject.toml").exists() and not (PACKAGE / "bundled").exists()
    return PACKAGE.parent / name if in_checkout else PACKAGE / "bundled" / name


@cache
def load(name: str) -> Any:
    # The base loader keeps every scalar a string: "no", "yes" and "off" are words here.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return yaml.load((bundled("rules") / f"{name}.yaml").read_text(encoding="utf-8"), Loader=loader)


def any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)


@cache
def engine_digest() -> str:
    """Name this build's code and rules, so that stored results are redone when either changes."""
    files = sorted([*PACKAGE.rglob("*.py"), *bundled("rules").rglob("*.yaml")])
    return digest(*(path.read_text(encoding="utf-8") for path in files))
