"""The user's policy file."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

import msgspec
import yaml

from driftscan.model.scan import UsageError

Capability = Literal[
    "read_private", "read_untrusted", "transmit", "publish", "write", "destroy", "spend", "grant", "execute", "remember"
]


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    tools: dict[str, list[Capability]] = {}  # by name or glob
    internal_domains: list[str] = []

    def capabilities_of(self, tool: str) -> frozenset[str] | None:
        name = tool if tool in self.tools else next((glob for glob in self.tools if fnmatchcase(tool, glob)), None)
        return None if name is None else frozenset(self.tools[name])

    def is_internal(self, host: str) -> bool:
        return any(f".{host}".endswith(f".{domain.lower()}") for domain in self.internal_domains)


def load_policy(path: Path | None) -> Policy:
    if path is None:
        return Policy()
    try:
        return msgspec.convert(yaml.safe_load(path.read_bytes()) or {}, Policy)
    except OSError as error:
        raise UsageError(f"cannot read the policy {path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(f"{path}{line}: {error.problem}") from error
    except (yaml.YAMLError, msgspec.ValidationError, RecursionError, ValueError) as error:
        raise UsageError(f"{path}: {error}") from error
